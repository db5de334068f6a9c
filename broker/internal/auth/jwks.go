package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/keystore"
	"github.com/minikafka/minikafka/internal/textfile"
)

const (
	keysURLKey       = "sasl.oauthbearer.jwks.endpoint.url"
	maxKeySetBytes   = 1 << 20
	keysTimeout      = 5 * time.Second
	keysRetryBackoff = time.Second // Tokens with unknown keys cause no more reads than one in this time.
)

// keySet holds the public keys of an issuer (RFC 7517). It reads them when a login needs them, so the issuer may start
// after the broker, and an idle listener does nothing.
type keySet struct {
	read    func(context.Context) (io.ReadCloser, error)
	refresh time.Duration

	mu      clock.Mutex // Held while using the fields below.
	keys    []jose.JSONWebKey
	unread  map[string]error // Why a key of the set is not among them, by its id.
	triedAt time.Time
	failure error
}

func newSignedChecker(o config.OAuth, module loginModule) (*tokenChecker, error) {
	for _, claim := range []struct {
		name string
		ok   bool
	}{{"audience", len(o.Audience) > 0 || o.AnyAudience}, {"issuer", o.Issuer != "" || o.AnyIssuer}} {
		if !claim.ok {
			return nil, fmt.Errorf("signed tokens need sasl.oauthbearer.expected.%[1]s, "+
				"or else sasl.oauthbearer.allow.unverified.%[1]s=true", claim.name)
		}
	}
	keys, err := newKeySet(o, module)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", keysURLKey, err)
	}
	return &tokenChecker{
		open: keys.verify, subjectClaim: o.SubjectClaim, skew: o.ClockSkew, audience: o.Audience, issuer: o.Issuer,
	}, nil
}

func newKeySet(o config.OAuth, module loginModule) (*keySet, error) {
	s := &keySet{refresh: o.KeysRefresh, mu: clock.NewMutex()}
	place, err := url.Parse(o.KeysURL)
	if err != nil || !slices.Contains([]string{"file", "http", "https"}, place.Scheme) {
		return nil, errors.New("expected a file:, http: or https: URL")
	}
	if place.Scheme == "file" {
		path := disk.PathInURL(place.Opaque + place.Path)
		s.read = func(context.Context) (io.ReadCloser, error) { return os.Open(path) }
		return s, s.load(context.Background())
	}
	// As in Kafka, the login module's options say whom to trust for HTTPS.
	roots, err := keystore.Authorities(config.Security{
		TruststoreType: module["ssl.truststore.type"], TruststoreLocation: module["ssl.truststore.location"],
		TruststorePassword: module["ssl.truststore.password"], TruststoreCertificates: module["ssl.truststore.certificates"],
	})
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}
	s.read = func(ctx context.Context) (io.ReadCloser, error) { return download(ctx, transport, o.KeysURL) }
	return s, err
}

func download(ctx context.Context, transport http.RoundTripper, address string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	resp, err := (&http.Client{Transport: transport}).Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // Without the URL, which may hold a secret.
	} else if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("the server answered %d", resp.StatusCode), resp.Body.Close())
	}
	return resp.Body, nil
}

// load keeps the earlier keys if it fails. It passes over keys that are not public keys for signatures.
func (s *keySet) load(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, keysTimeout)
	defer cancel()
	body, err := s.read(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	var set struct {
		Keys []keyMembers `json:"keys"`
	}
	if err := json.NewDecoder(io.LimitReader(textfile.Reader(body), maxKeySetBytes)).Decode(&set); err != nil {
		return fmt.Errorf("expected a JSON key set of at most %d MiB: %w", maxKeySetBytes>>20, err)
	}
	var keys []jose.JSONWebKey
	var firstProblem error
	unread := map[string]error{}
	for _, members := range set.Keys {
		key, err := members.parse()
		if err != nil {
			id := members.text("kid")
			unread[id] = fmt.Errorf("the key %.80q cannot be read: %w", id, err)
			firstProblem = cmp.Or(firstProblem, unread[id])
		} else if public := key.Public(); key.Use != "enc" && public.Valid() {
			keys = append(keys, public)
		}
	}
	if keys == nil {
		return cmp.Or(firstProblem, errors.New("it holds no public key for signatures"))
	}
	s.keys, s.unread = keys, unread
	return nil
}

// keyMembers are one key's, by name.
type keyMembers map[string]json.RawMessage

// text is empty for a member that is missing, or is no string.
func (m keyMembers) text(name string) (text string) {
	_ = json.Unmarshal(m[name], &text)
	return text
}

// parse takes numbers in any kind of base64, as Kafka does. The library wants them in base64url, without padding.
func (m keyMembers) parse() (key jose.JSONWebKey, _ error) {
	toURLForm := strings.NewReplacer("=", "", "+", "-", "/", "_")
	for _, name := range []string{"n", "e", "x", "y", "x5t", "x5t#S256"} {
		if text := m.text(name); text != "" {
			m[name], _ = json.Marshal(toURLForm.Replace(text)) // A string always can be.
		}
	}
	text, err := json.Marshal(m)
	if err != nil {
		return key, err
	}
	err = key.UnmarshalJSON(text)
	return key, err
}

// find returns the keys with an id, or all of them for a token that names none.
func (s *keySet) find(ctx context.Context, id string) ([]jose.JSONWebKey, error) {
	if err := s.mu.LockContext(ctx); err != nil {
		return nil, err
	}
	defer s.mu.Unlock()
	matching := func() []jose.JSONWebKey {
		return slices.DeleteFunc(slices.Clone(s.keys), func(k jose.JSONWebKey) bool { return id != "" && k.KeyID != id })
	}
	if age := time.Since(s.triedAt); age > keysRetryBackoff && (age > s.refresh || len(matching()) == 0) {
		s.failure = s.load(ctx)
		s.triedAt = time.Now()
	}
	keys := matching()
	if failure := cmp.Or(s.failure, s.unread[id]); len(keys) == 0 && failure != nil {
		return nil, fmt.Errorf("the broker cannot read %s: %w", keysURLKey, failure)
	}
	return keys, nil
}

func (s *keySet) verify(ctx context.Context, token string) ([]byte, error) {
	signed, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512,
		jose.EdDSA,
	})
	if err != nil {
		return nil, errors.New("the token is not a JWT that is signed with RSA, ECDSA or EdDSA")
	}
	keys, err := s.find(ctx, signed.Signatures[0].Header.KeyID)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if payload, err := signed.Verify(key); err == nil {
			return payload, nil
		}
	}
	return nil, errors.New("no key of " + keysURLKey + " has signed the token")
}
