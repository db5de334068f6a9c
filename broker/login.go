package broker

// SaslHandshake, versions 0 and 1, and SaslAuthenticate, versions 0 to 2.

import (
	"cmp"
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

func saslHandshake(r *request, req *kmsg.SASLHandshakeRequest) kmsg.Response {
	return r.caller.session.Handshake(req)
}

func saslAuthenticate(r *request, req *kmsg.SASLAuthenticateRequest) kmsg.Response {
	return r.caller.session.Authenticate(req)
}

// login is a connection's part in authentication. The caller's session has the rest.
type login struct {
	listener *auth.Listener
	deadline *time.Timer // Ends the connection unless the client logs in first.
	bare     bool        // It has sent a token outside a request.
}

// secure runs the TLS handshake, if the listener has one, and opens the session.
func (c *conn) secure() error {
	c.login.listener = c.server.node.security.Load().listeners[c.caller.listener.Name]
	if c.login.listener == nil {
		return fmt.Errorf("the listener %s has been removed", c.caller.listener.Name)
	}
	if p := c.caller.listener.Protocol; p.UsesTLS() || p.UsesSASL() {
		c.login.deadline = time.AfterFunc(loginTimeout, func() { c.cancel(errLoginTimeout) })
		context.AfterFunc(c.ctx, func() { c.login.deadline.Stop() })
	}
	stored := func(user string) []metadata.Credential { return c.server.view().Users[user] }
	socket, session, err := c.login.listener.Accept(c.ctx, c.socket, stored)
	if err != nil {
		return err
	}
	c.socket, c.caller.session = socket, session
	return c.afterLoginStep()
}

// afterLoginStep returns the error with which a failed login ends the connection, after a delay that slows guessing.
func (c *conn) afterLoginStep() error {
	refusal := c.caller.session.Refusal()
	if refusal != nil {
		clock.Sleep(c.ctx, c.login.listener.FailureDelay)
	} else if c.login.deadline != nil && c.caller.session.Principal() != "" {
		c.login.deadline.Stop()
	}
	return refusal
}

// replyToLogin sends the reply to a SASL request, and serves the bare tokens that may follow it.
func (c *conn) replyToLogin(correlationID int32, o *outcome) error {
	refusal := c.afterLoginStep()
	err := cmp.Or(c.replies.add(correlationID, o), refusal)
	for err == nil && c.caller.session.WantsBareToken() {
		c.replies.drain()
		c.login.bare = true
		err = c.exchangeBareToken()
	}
	return err
}

// exchangeBareToken serves one round after version 0 of the handshake. Those frames have a size and no header, and
// no way to carry an error.
func (c *conn) exchangeBareToken() error {
	var size uint32
	if err := binary.Read(c.socket, binary.BigEndian, &size); err != nil {
		return err
	}
	if most := c.login.listener.MaxLoginBytes; int64(size) > int64(most) {
		return fmt.Errorf("a SASL token of %d bytes is over sasl.server.max.receive.size=%d", size, most)
	}
	token, err := io.ReadAll(io.LimitReader(c.socket, int64(size)))
	if err != nil || len(token) < int(size) {
		return io.ErrUnexpectedEOF
	}
	reply, _ := c.caller.session.Step(token) // A failure is also the session's refusal.
	if err := c.afterLoginStep(); err != nil {
		return err
	}
	c.replies.write(append(binary.BigEndian.AppendUint32(nil, uint32(len(reply))), reply...))
	return nil
}
