// Package auth finds out who is at the other end of a connection, and what they may do.
//
//   - A setting that cannot be honoured is an error from [NewListener]. Nothing falls back to something weaker.
//   - A [Session] has a principal only once TLS and SASL have both succeeded, and it never changes afterwards.
//   - A node that dials another passes the same checks as any client of that listener.
//   - No error holds a password, and a failed login does not tell an unknown user from a wrong password.
package auth

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/protocol"
)

// Anonymous is the principal of a client that has shown neither a password nor a certificate.
const Anonymous = userPrefix + "ANONYMOUS"

const userPrefix = "User:"

// Use says in which ways a node uses a listener, and so which settings it needs.
type Use struct {
	Serves bool // This node binds it.
	Dials  bool // This node reaches others through it.
}

// Credentials returns the SCRAM credentials that the cluster holds for a user.
type Credentials func(user string) []metadata.Credential

// Listener is the security of one listener name, for both ends of its connections.
type Listener struct {
	MaxLoginBytes int           // The largest frame before a client has logged in.
	FailureDelay  time.Duration // How long a refused login waits for its answer.

	tls        *tlsSettings // Nil without TLS.
	mechanisms []*mechanism // Empty without SASL.
	peerLogin  sasl.Mechanism
	peerUser   string
}

// NewListener loads a listener's keys and users.
func NewListener(s config.Security, use Use) (*Listener, error) {
	l := &Listener{MaxLoginBytes: s.MaxReceiveBytes, FailureDelay: s.FailureDelay}
	var err error
	if s.Protocol.UsesTLS() {
		l.tls, err = loadTLS(s, use)
	}
	if err == nil && s.Protocol.UsesSASL() {
		err = l.loadSASL(s, use)
	}
	return l, err
}

// Accept runs the server's side of TLS, if there is any. Use the connection that it returns from then on.
func (l *Listener) Accept(ctx context.Context, conn net.Conn, stored Credentials) (net.Conn, *Session, error) {
	s := &Session{listener: l, stored: stored, ctx: ctx}
	if l.tls != nil {
		secured := tls.Server(conn, l.tls.server)
		if err := secured.HandshakeContext(ctx); err != nil {
			return nil, nil, fmt.Errorf("TLS handshake: %w", err)
		}
		conn = secured
		if chain := secured.ConnectionState().PeerCertificates; len(chain) > 0 && len(l.mechanisms) == 0 {
			name, err := l.tls.rules.userOf(chain[0])
			if err != nil {
				return nil, nil, err
			}
			s.principal = userPrefix + name
		}
	}
	if len(l.mechanisms) == 0 && s.principal == "" {
		s.principal = Anonymous
	}
	return conn, s, nil
}

// CheckDial returns an error if this node has nothing to log in with. A node that is alone needs nothing.
func (l *Listener) CheckDial() error {
	if len(l.mechanisms) > 0 && l.peerLogin == nil {
		return errors.New("this node cannot log in to the others: set sasl.mechanism.inter.broker.protocol to an " +
			"enabled mechanism whose sasl.jaas.config has a username and a password; nodes fetch no signed tokens")
	}
	return nil
}

// Greeting is an exchange that comes after TLS and before SASL.
type Greeting func(context.Context, *protocol.Client) error

// Connect runs the client's side of TLS and SASL on a connection to addr, and between them greet, which may be nil.
// On failure it closes the connection.
func (l *Listener) Connect(ctx context.Context, conn net.Conn, addr string, greet Greeting) (net.Conn, error) {
	err := asRefusal(l.CheckDial())
	if err == nil && l.tls != nil {
		secured := tls.Client(conn, l.tls.client(addr))
		conn, err = secured, network.ExplainEOF(secured.HandshakeContext(ctx), "it finished the TLS handshake")
	}
	if err == nil && greet != nil {
		err = greet(ctx, protocol.NewClient(conn, protocol.PeerClientID))
	}
	if err == nil && l.peerLogin != nil {
		err = logIn(ctx, protocol.NewClient(conn, protocol.PeerClientID), l.peerLogin, addr)
	}
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("opening a connection to %s: %w", addr, err)
	}
	return conn, nil
}

type refusalError struct{ error }

func (r refusalError) Unwrap() error { return r.error }

func asRefusal(err error) error {
	if err == nil {
		return nil
	}
	return refusalError{err}
}

// IsRefusal reports whether Connect failed over a login or a certificate, so that trying again is unlikely to help.
func IsRefusal(err error) bool {
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Op == "remote error" || errors.As(err, new(refusalError))
}

func logIn(ctx context.Context, client *protocol.Client, m sasl.Mechanism, addr string) error {
	resp, err := client.Do(ctx, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: m.Name()})
	if err != nil {
		return err
	}
	if answer := resp.(*kmsg.SASLHandshakeResponse); answer.ErrorCode != 0 {
		return refusalError{fmt.Errorf("it takes no login with %s; it offers %q", m.Name(), answer.SupportedMechanisms)}
	}
	exchange, token, err := m.Authenticate(ctx, addr)
	for done := false; err == nil && !done; {
		if resp, err = client.Do(ctx, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: token}); err != nil {
			return err
		}
		answer := resp.(*kmsg.SASLAuthenticateResponse)
		if answer.ErrorCode != 0 {
			// Not as a Kafka error, which a caller would take for the answer to its own request.
			return refusalError{errors.New(protocol.ErrorFor(answer.ErrorCode, answer.ErrorMessage).Error())}
		}
		done, token, err = exchange.Challenge(answer.SASLAuthBytes)
	}
	return err
}
