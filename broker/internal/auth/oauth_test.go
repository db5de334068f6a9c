package auth

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
)

const oauthOnly = "sasl.enabled.mechanisms=OAUTHBEARER"

// present logs in with a token, and answers a refusal as Java's client does.
func present(s *Session, token string) *kmsg.SASLAuthenticateResponse {
	s.Handshake(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: oauthName})
	resp := s.Authenticate(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("n,,\x01auth=Bearer " + token + "\x01\x01")})
	if len(resp.SASLAuthBytes) > 0 {
		resp = s.Authenticate(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte{1}})
	}
	return resp
}

func open(t testing.TB, l *Listener) *Session {
	_, s, err := l.Accept(t.Context(), nil, nil)
	return must(s, err)
}

func verdict(t *testing.T, l *Listener, token string) error {
	s := open(t, l)
	present(s, token)
	return fmt.Errorf("%s %v", s.Principal(), s.Refusal()) //nolint:errorlint // It may be nil.
}

func payload(lifetime time.Duration, more string) string {
	return fmt.Sprintf(`{"sub":"ann","exp":%d.5%s}`, time.Now().Add(lifetime).Unix(), more)
}

func unsecured(payload string) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(payload)) + "."
}

func (p pki) sign(id, payload string) string {
	key := jose.SigningKey{Algorithm: jose.ES256, Key: jose.JSONWebKey{Key: p.server.Key, KeyID: id}}
	return must(must(must(jose.NewSigner(key, nil)).Sign([]byte(payload))).CompactSerialize())
}

func (p pki) keySet(id string) []byte {
	key := jose.JSONWebKey{Key: p.server.Certificate.PublicKey, KeyID: id}
	return fmt.Appendf(nil, `{"keys":[{"kty":"unknown"},%s]}`, must(json.Marshal(key)))
}

func signedListener(url string) (*Listener, error) {
	return listener(config.SASLPlaintext, oauthOnly, keysURLKey+"="+url, "sasl.oauthbearer.expected.issuer=us",
		"listener.name.sasl_plaintext.oauthbearer.sasl.oauthbearer.expected.audience=a,kafka")
}

func TestASignedTokenNeedsTheKeyTheIssuerTheAudienceAndTheTime(t *testing.T) {
	const good = `,"iss":"us","aud":["x","kafka"]`
	p := newPKI(t)
	l := must(signedListener("file://" + p.file(p.keySet("k"))))
	for token, want := range map[string]string{
		p.sign("k", payload(time.Hour, good)):                          "User:ann <nil>",
		p.sign("k", payload(-10*time.Second, `,"iss":"us","aud":"a"`)): "User:ann <nil>",
		p.sign("k", payload(-40*time.Second, good)):                    "the token expired",
		p.sign("k", payload(time.Hour, good+`,"nbf":1e11`)):            "not valid yet",
		p.sign("k", payload(time.Hour, `,"iss":"them","aud":"a"`)):     "expected.issuer",
		p.sign("k", payload(time.Hour, `,"iss":"us"`)):                 "expected.audience",
		p.sign("k", `{"sub":"ann"`+good+`}`):                           "no exp claim",
		newPKI(t).sign("k", payload(time.Hour, good)):                  "has signed the token",
		unsecured(payload(time.Hour, good)):                            "not a JWT that is signed",
	} {
		mentions(t, token, verdict(t, l, token), want)
	}
	_, err := listener(config.SASLPlaintext, oauthOnly, keysURLKey+"=file:///keys")
	mentions(t, "no audience", err, "allow.unverified.audience")
}

func TestAnUnknownKeyHasTheKeySetReadAgainButNotAtOnce(t *testing.T) {
	p := newPKI(t)
	var reads atomic.Int32
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(p.keySet(fmt.Sprint(reads.Add(1))))
	}))
	defer issuer.Close()
	keys := must(newKeySet(config.OAuth{KeysURL: issuer.URL, KeysRefresh: time.Hour}, nil))
	for _, step := range []struct {
		id   string
		age  time.Duration
		want string
	}{{"1", time.Minute, "<nil>"}, {"1", time.Minute, "<nil>"}, {"2", -time.Minute, "no key"}, {"2", time.Minute, "<nil>"}} {
		keys.triedAt = time.Now().Add(-step.age)
		_, err := keys.verify(t.Context(), p.sign(step.id, "{}"))
		mentions(t, fmt.Sprint(step), err, step.want)
	}
}

func TestASessionEndsWithItsTokenUnlessItShowsANewOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := must(listener(config.SASLPlaintext, oauthOnly,
			"sasl.jaas.config="+config.OAuthModule+` required unsecuredValidatorRequiredScope="read";`))
		mentions(t, "no scope", verdict(t, l, unsecured(payload(time.Minute, ""))), "lacks a scope")
		s := open(t, l)
		for range 2 {
			if got := present(s, unsecured(payload(time.Minute, `,"scope":"write read"`))).SessionLifetimeMillis; got != 60500 {
				t.Errorf("the session lasts %d ms: %v", got, s.Refusal())
			}
			time.Sleep(50 * time.Second)
			mentions(t, "in time", s.Admit(kmsg.Fetch), "<nil>")
		}
		time.Sleep(11 * time.Second)
		mentions(t, "too late", s.Admit(kmsg.Fetch), "has expired")
	})
}

func FuzzBearerTokens(f *testing.F) {
	f.Add("n,a=ann,\x01auth=Bearer "+unsecured(payload(time.Hour, ""))+"\x01\x01", payload(time.Hour, `,"aud":[1]`))
	l := must(listener(config.SASLPlaintext, oauthOnly))
	f.Fuzz(func(t *testing.T, message, claims string) {
		s := open(t, l)
		s.Handshake(&kmsg.SASLHandshakeRequest{Mechanism: oauthName})
		_, _ = s.Step([]byte(message))
		if s.Principal() != "" && !strings.Contains(message, "auth=") {
			t.Errorf("logged in as %s", s.Principal())
		}
		s = open(t, l)
		present(s, unsecured(claims))
		if s.Principal() != "" && !json.Valid([]byte(claims)) {
			t.Errorf("logged in as %s", s.Principal())
		}
	})
}

func TestAKeySetMayBePaddedAndSaysWhyAKeyIsOfNoUse(t *testing.T) {
	p := newPKI(t)
	set := string(p.keySet("k"))
	padded := regexp.MustCompile(`"[xy]":"[^"]+`).ReplaceAllStringFunc(set, func(member string) string {
		return strings.NewReplacer("-", "+", "_", "/").Replace(member) + "="
	})
	const broken = `{"kty":"RSA","kid":"broken","n":"?","e":"AQAB"}`
	l := must(signedListener("file://" + p.file([]byte("\ufeff"+strings.Replace(padded, "[", "["+broken+",", 1)))))
	claims := payload(time.Hour, `,"iss":"us","aud":"a"`)
	mentions(t, "a padded key", verdict(t, l, p.sign("k", claims)), "User:ann <nil>")
	mentions(t, "a broken key among others", verdict(t, l, p.sign("broken", claims)), "illegal base64")
	_, err := signedListener("file://" + p.file([]byte(`{"keys":[`+broken+`]}`)))
	mentions(t, "only a broken key", err, `the key "broken" cannot be read: illegal base64`)
}
