package auth

// OAUTHBEARER (RFC 7628, KIP-255). A listener takes either signed tokens (jwks.go) or unsecured ones, never both.

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"

	"github.com/minikafka/minikafka/config"
)

const oauthName = "OAUTHBEARER"

// tokenChecker decides whom a token stands for, and until when.
type tokenChecker struct {
	open         func(ctx context.Context, token string) (payload []byte, err error)
	subjectClaim string
	skew         time.Duration
	audience     []string // Empty admits any.
	issuer       string   // Empty admits any.
	scopeClaim   string
	scopes       []string // A token needs them all.
}

// wantsSignedTokens goes by the handler's class as Kafka does. Keys without a handler also mean signed tokens, unless
// the login module has options for unsecured ones.
func wantsSignedTokens(o config.OAuth, module loginModule) bool {
	if o.Handler != "" {
		return !strings.Contains(o.Handler, "Unsecured")
	}
	unsecured := func(option string) bool { return strings.HasPrefix(option, "unsecured") }
	return o.KeysURL != "" && !slices.ContainsFunc(slices.Collect(maps.Keys(module)), unsecured)
}

func newUnsecuredChecker(module loginModule) (*tokenChecker, error) {
	const skewOption = "unsecuredValidatorAllowableClockSkewMs"
	skew, err := strconv.ParseUint(cmp.Or(module[skewOption], "0"), 10, 31)
	if err != nil {
		return nil, errors.New(skewOption + " in sasl.jaas.config must be a whole number")
	}
	return &tokenChecker{
		open: openUnsecured, skew: time.Duration(skew) * time.Millisecond,
		subjectClaim: cmp.Or(module["unsecuredValidatorPrincipalClaimName"], "sub"),
		scopeClaim:   cmp.Or(module["unsecuredValidatorScopeClaimName"], "scope"),
		scopes:       strings.Fields(module["unsecuredValidatorRequiredScope"]),
	}, nil
}

func openUnsecured(_ context.Context, token string) ([]byte, error) {
	var header struct {
		Algorithm string `json:"alg"`
	}
	if parts := strings.SplitN(token, ".", 4); len(parts) == 3 && parts[2] == "" {
		text, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[0], "="))
		if err == nil && json.Unmarshal(text, &header) == nil && header.Algorithm == "none" {
			return base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
		}
	}
	return nil, errors.New(`this listener takes only unsecured JWTs, with "alg":"none"; ` +
		"for signed ones, set sasl.oauthbearer.jwks.endpoint.url and sasl.server.callback.handler.class")
}

// unsecuredLogin is how a node logs in to others. Nodes do not renew their logins, so the token outlasts any run.
func unsecuredLogin(module loginModule) (login sasl.Mechanism, user string) {
	const century = 100 * 365 * 24 * time.Hour
	all := map[string]any{"exp": time.Now().Add(century).Unix()}
	for option, value := range module {
		if claim, ok := strings.CutPrefix(option, "unsecuredLoginStringClaim_"); ok {
			all[claim] = value
		} else if claim, ok := strings.CutPrefix(option, "unsecuredLoginListClaim_"); ok && value != "" {
			all[claim] = strings.Split(value[1:], value[:1])
		}
	}
	user, _ = all[cmp.Or(module["unsecuredLoginPrincipalClaimName"], "sub")].(string)
	payload, err := json.Marshal(all)
	if err != nil || user == "" {
		return nil, ""
	}
	encode := base64.RawURLEncoding.EncodeToString
	return oauth.Auth{Token: encode([]byte(`{"alg":"none"}`)) + "." + encode(payload) + "."}.AsMechanism(), user
}

// claims are the payload of a JWT.
type claims map[string]json.RawMessage

func (c claims) text(name string) (text string) {
	_ = json.Unmarshal(c[name], &text) // A claim of another type counts as missing.
	return text
}

// list reads a claim that is a list of strings, or a single one.
func (c claims) list(name string) (items []string) {
	if json.Unmarshal(c[name], &items) != nil {
		return []string{c.text(name)}
	}
	return items
}

// time is zero for a claim that is missing. Kafka's tokens have fractions of a second.
func (c claims) time(name string) time.Time {
	const farthest = 1e12
	seconds, err := strconv.ParseFloat(string(c[name]), 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(int64(min(max(seconds, 0), farthest) * 1000))
}

func (t *tokenChecker) check(ctx context.Context, token string) (user string, expires time.Time, _ error) {
	payload, err := t.open(ctx, token)
	if err != nil {
		return "", time.Time{}, err
	}
	var c claims
	if json.Unmarshal(payload, &c) != nil {
		return "", time.Time{}, errors.New("the token's claims are not a JSON object")
	}
	user, expires, now := c.text(t.subjectClaim), c.time("exp"), time.Now()
	granted := strings.Fields(strings.Join(c.list(t.scopeClaim), " "))
	expected := func(audience string) bool { return slices.Contains(t.audience, audience) }
	switch {
	case strings.TrimSpace(user) == "":
		err = fmt.Errorf("the token has no %s claim to name its user", t.subjectClaim)
	case expires.IsZero():
		err = errors.New("the token has no exp claim")
	case !now.Before(expires.Add(t.skew)):
		err = fmt.Errorf("the token expired %v ago", now.Sub(expires).Round(time.Second))
	case c.time("nbf").After(now.Add(t.skew)), c.time("iat").After(now.Add(t.skew)):
		err = errors.New("the token is not valid yet")
	case t.issuer != "" && c.text("iss") != t.issuer:
		err = fmt.Errorf("the token's issuer %.200q is not sasl.oauthbearer.expected.issuer", c.text("iss"))
	case len(t.audience) > 0 && !slices.ContainsFunc(c.list("aud"), expected):
		err = errors.New("the token's audience is not in sasl.oauthbearer.expected.audience")
	case slices.ContainsFunc(t.scopes, func(scope string) bool { return !slices.Contains(granted, scope) }):
		err = errors.New("the token lacks a scope of unsecuredValidatorRequiredScope")
	case expires.Before(now): // Only the skew has let it in.
		expires = expires.Add(t.skew)
	}
	return user, expires, err
}

// oauthExchange refuses in two steps, as the RFC has it: a challenge that holds the status, and then the failure.
type oauthExchange struct {
	check   func(token string) (string, time.Time, error)
	expires time.Time
	refusal error
}

// step reads "n,[a=AUTHZID],^Aauth=Bearer TOKEN^A[KEY=VALUE^A…]^A".
func (e *oauthExchange) step(message []byte) ([]byte, string, error) {
	if e.refusal != nil {
		return nil, "", e.refusal
	}
	header, pairs, _ := strings.Cut(string(message), "\x01")
	actingAs, hasHeader := strings.CutPrefix(header, "n,")
	_, value, _ := strings.Cut("\x01"+pairs, "\x01auth=")
	value, _, _ = strings.Cut(value, "\x01")
	scheme, token, _ := strings.Cut(value, " ")
	if !hasHeader || !strings.EqualFold(scheme, "Bearer") {
		return nil, "", errors.New("the token is not an OAUTHBEARER message")
	}
	user, expires, err := e.check(strings.TrimSpace(token))
	if err != nil {
		const status = `{"status":"invalid_token"}`
		e.refusal = fmt.Errorf("%w: %s", err, status)
		return []byte(status), "", nil
	}
	e.expires = expires
	return nil, user, checkActingAs(strings.TrimPrefix(strings.TrimSuffix(actingAs, ","), "a="), user)
}
