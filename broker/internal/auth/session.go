package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// Session is the login of one connection. It is not safe for concurrent use.
//
// A client names a mechanism in SaslHandshake, and then sends tokens until the mechanism is satisfied: in
// SaslAuthenticate requests after version 1 of the handshake, and as bare frames after version 0 (KIP-152).
// If logins expire, it does the same again in time (KIP-368).
type Session struct {
	ctx       context.Context // Ends with the connection.
	listener  *Listener
	stored    Credentials
	principal string

	mechanism    *mechanism
	exchange     exchange // Not nil while tokens are expected.
	bare         bool
	expires      time.Time // By connections.max.reauth.ms.
	tokenExpires time.Time
	refusal      error
}

// exchange is the server's side of one attempt to log in. The last step returns the user.
type exchange interface {
	step(token []byte) (reply []byte, user string, err error)
}

// Principal is who the client is, as User:NAME. It is empty until the client has logged in.
func (s *Session) Principal() string { return s.principal }

// Refusal is why the login failed. The connection must be closed once the last response is out.
func (s *Session) Refusal() error { return s.refusal }

// RefusedToken is why a token was refused, for when its client hangs up without waiting for the reason.
func (s *Session) RefusedToken() error {
	if e, ok := s.exchange.(*oauthExchange); ok && e.refusal != nil {
		return protocol.Errorf(kerr.SaslAuthenticationFailed, "Authentication failed: %v", e.refusal)
	}
	return nil
}

// WantsBareToken reports whether the next frame is a token and not a request.
func (s *Session) WantsBareToken() bool { return s.exchange != nil && s.bare }

// ErrNoLogin ends a sentence about a request.
var ErrNoLogin = errors.New("came before the SASL login; set the client's security.protocol")

// Admit returns an error if a request of this kind must end the connection.
func (s *Session) Admit(key kmsg.Key) error {
	switch {
	case s.refusal != nil:
		return s.refusal
	case key == kmsg.SASLHandshake, key == kmsg.SASLAuthenticate:
		return nil
	case s.exchange != nil, s.principal == "" && key != kmsg.ApiVersions:
		return fmt.Errorf("a %s request %w", key.Name(), ErrNoLogin)
	case !s.expires.IsZero() && time.Now().After(s.expires) && !s.isPeer():
		return errors.New("the login is older than connections.max.reauth.ms")
	case !s.tokenExpires.IsZero() && time.Now().After(s.tokenExpires):
		return errors.New("the token of its login has expired")
	default:
		return nil
	}
}

// isPeer reports whether the user is the one that nodes log in as. They do not renew their logins.
func (s *Session) isPeer() bool { return s.principal == userPrefix+s.listener.peerUser }

// Handshake answers SaslHandshake.
func (s *Session) Handshake(req *kmsg.SASLHandshakeRequest) *kmsg.SASLHandshakeResponse {
	resp := req.ResponseKind().(*kmsg.SASLHandshakeResponse)
	if s.principal != "" && s.expires.IsZero() && s.tokenExpires.IsZero() && s.exchange == nil {
		resp.ErrorCode = kerr.IllegalSaslState.Code // There is nothing to log in to, and nothing to renew.
		return resp
	}
	var chosen *mechanism
	for _, m := range s.listener.mechanisms {
		resp.SupportedMechanisms = append(resp.SupportedMechanisms, m.name)
		if m.name == req.Mechanism {
			chosen = m
		}
	}
	switch {
	case s.exchange != nil:
		s.refusal = protocol.Errorf(kerr.IllegalSaslState, "a second SaslHandshake came during the login")
	case chosen == nil, s.mechanism != nil && chosen != s.mechanism:
		s.refusal = protocol.Errorf(kerr.UnsupportedSaslMechanism, "the SASL mechanism %.40q is not enabled", req.Mechanism)
	default:
		s.mechanism, s.exchange, s.bare = chosen, s.begin(chosen), req.Version == 0
	}
	resp.ErrorCode = protocol.Code(s.refusal)
	return resp
}

func (s *Session) begin(m *mechanism) exchange {
	if m.tokens == nil {
		return m.passwords.begin(s.stored)
	}
	return &oauthExchange{check: func(token string) (string, time.Time, error) { return m.tokens.check(s.ctx, token) }}
}

// Authenticate answers SaslAuthenticate.
func (s *Session) Authenticate(req *kmsg.SASLAuthenticateRequest) *kmsg.SASLAuthenticateResponse {
	resp := req.ResponseKind().(*kmsg.SASLAuthenticateResponse)
	var err error
	resp.SASLAuthBytes, err = s.Step(req.SASLAuthBytes)
	resp.ErrorCode, resp.ErrorMessage = protocol.Code(err), protocol.Message(err)
	if err == nil && s.exchange == nil {
		resp.SessionLifetimeMillis = max(s.mechanism.lifetime.Milliseconds(), 0)
		if !s.tokenExpires.IsZero() {
			left := max(time.Until(s.tokenExpires).Milliseconds(), 1)
			resp.SessionLifetimeMillis = min(left, cmp.Or(resp.SessionLifetimeMillis, left))
		}
	}
	return resp
}

// Step takes the client's next token, and returns the server's.
func (s *Session) Step(token []byte) ([]byte, error) {
	if s.exchange == nil {
		err := protocol.Errorf(kerr.IllegalSaslState, "SaslAuthenticate must follow a SaslHandshake")
		if s.principal == "" {
			s.refusal = err
		}
		return nil, err
	}
	reply, user, err := s.exchange.step(token)
	if err == nil && user != "" && s.principal != "" && s.principal != userPrefix+user {
		err = errors.New("a connection cannot change its user")
	}
	if err != nil {
		s.refusal = protocol.Errorf(kerr.SaslAuthenticationFailed, "Authentication failed: %v", err)
		return nil, s.refusal
	}
	if user != "" {
		if e, ok := s.exchange.(*oauthExchange); ok {
			s.tokenExpires = e.expires
		}
		s.principal, s.exchange = userPrefix+user, nil
		if s.mechanism.lifetime > 0 {
			s.expires = time.Now().Add(s.mechanism.lifetime)
		}
	}
	return reply, nil
}
