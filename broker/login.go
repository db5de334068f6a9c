package broker

// SaslHandshake, versions 0 and 1, and SaslAuthenticate, versions 0 to 2.

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/auth"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
)

// loginTimeout is how long a connection has for TLS and SASL together.
const loginTimeout = 10 * time.Second

var errLoginTimeout = fmt.Errorf("it did not authenticate within %v", loginTimeout)

// sessionAPIs are served on every listener, and before authentication.
func sessionAPIs() []api {
	return []api{
		serve(0, 5, anyone, apiVersions),
		serve(0, 1, anyone, saslHandshake),
		serve(0, 2, anyone, saslAuthenticate),
	}
}

// identity is who is at the other end of a connection.
type identity struct {
	session  *auth.Session // Nil for the broker itself.
	listener *auth.Listener
	deadline *time.Timer // Ends the connection unless the client logs in first.
}

// internalIdentity is the broker itself, which may do anything.
func internalIdentity() *identity { return &identity{} }

// admit refuses an API that may not be used before authentication.
func (id *identity) admit(key kmsg.Key) error { return id.session.Admit(key) }

func (id *identity) maxFrameBytes(limit int) int {
	if id.session.Principal() == "" {
		return min(limit, id.listener.MaxLoginBytes)
	}
	return limit
}

// secure runs the TLS handshake, if the listener has one, and opens the session.
func (c *conn) secure() error {
	id := &identity{listener: c.server.node.security.listeners[c.listener.Name]}
	if p := c.listener.Protocol; p.UsesTLS() || p.UsesSASL() {
		id.deadline = time.AfterFunc(loginTimeout, func() { c.cancel(errLoginTimeout) })
		context.AfterFunc(c.ctx, func() { id.deadline.Stop() })
	}
	stored := func(user string) []metadata.Credential { return c.server.view().Users[user] }
	socket, session, err := id.listener.Accept(c.ctx, c.socket, stored)
	if err != nil {
		return err
	}
	c.socket, c.identity, id.session = socket, id, session
	return c.afterLoginStep()
}

// afterLoginStep returns the error with which a failed login ends the connection, after a delay that slows guessing.
func (c *conn) afterLoginStep() error {
	id := c.identity
	refusal := id.session.Refusal()
	if refusal != nil {
		clock.Sleep(c.ctx, id.listener.FailureDelay)
	} else if id.deadline != nil && id.session.Principal() != "" {
		id.deadline.Stop()
	}
	return refusal
}

func saslHandshake(r *request, req *kmsg.SASLHandshakeRequest) kmsg.Response {
	c := r.conn
	resp := c.identity.session.Handshake(req)
	if r.fatal = c.afterLoginStep(); !c.identity.session.WantsBareToken() || r.fatal != nil {
		return resp
	}
	c.replies.add(r.CorrelationID, resp, nil)
	c.replies.settle()
	for r.fatal == nil && c.identity.session.WantsBareToken() {
		r.fatal = c.exchangeBareToken()
	}
	return nil
}

func saslAuthenticate(r *request, req *kmsg.SASLAuthenticateRequest) kmsg.Response {
	resp := r.conn.identity.session.Authenticate(req)
	r.fatal = r.conn.afterLoginStep()
	return resp
}

// exchangeBareToken serves one round after version 0 of the handshake. Those frames have a size and no header, and
// no way to carry an error.
func (c *conn) exchangeBareToken() error {
	var size uint32
	if err := binary.Read(c.socket, binary.BigEndian, &size); err != nil {
		return err
	}
	if most := c.identity.listener.MaxLoginBytes; int64(size) > int64(most) {
		return fmt.Errorf("a SASL token of %d bytes is over sasl.server.max.receive.size=%d", size, most)
	}
	token, err := io.ReadAll(io.LimitReader(c.socket, int64(size)))
	if err != nil || len(token) < int(size) {
		return io.ErrUnexpectedEOF
	}
	reply, _ := c.identity.session.Step(token) // A failure is also the session's refusal.
	if err := c.afterLoginStep(); err != nil {
		return err
	}
	c.replies.write(append(binary.BigEndian.AppendUint32(nil, uint32(len(reply))), reply...))
	return nil
}
