package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/protocol"
)

// conn is one client's connection. A single goroutine reads a request, handles it and writes the reply, because a
// hand-off to another would cost more than an append. Only a write that waits for the ISR is answered by a second.
type conn struct {
	server *server
	socket net.Conn
	caller caller
	login  login

	ctx    context.Context // Ends with the connection.
	cancel context.CancelCauseFunc

	request  request // The one in hand.
	clientID string  // Of the last request. It seldom changes, so a request need not allocate its own.
	replies  replies
	activity atomic.Uint64 // Odd while a request is in hand.

	successor func(net.Conn) // Takes over the socket after the reply.
}

func newConn(s *server, raw net.Conn, l config.Listener) *conn {
	c := &conn{server: s, socket: raw}
	c.caller = caller{listener: l, host: hostOf(raw.RemoteAddr()), reached: raw.LocalAddr(), sendEarlier: c.replies.drain}
	c.caller.activity = s.recorder.NewConn(activity.Origin{
		Node: s.node.Config().NodeID, Listener: l.Name, Host: c.caller.host, Logger: s.logger,
	})
	c.ctx, c.cancel = context.WithCancelCause(s.ctx)
	context.AfterFunc(c.ctx, func() { _ = raw.Close() })
	c.replies.conn = c
	return c
}

func (c *conn) run() {
	if err := c.secure(); err != nil {
		c.cancel(err)
		c.noteEnd(context.Cause(c.ctx))
		return
	}
	reader := protocol.NewReader(c.socket, c.server.budget, c.maxFrameBytes, c.cancel)
	c.watchIdle()
	err := c.serve(reader)
	reader.Release()
	c.replies.finish()
	if err == nil {
		c.successor(c.socket)
	}
	c.cancel(err)
	c.noteEnd(cmp.Or(c.caller.session.RefusedToken(), context.Cause(c.ctx)))
}

// serve returns nil only to hand the connection to its successor.
func (c *conn) serve(reader *protocol.Reader) (err error) {
	defer func() {
		if bug := recover(); bug != nil { // It takes down this connection, not the program that embeds us.
			err = fmt.Errorf("a bug in minikafka: %v", bug)
			c.server.logger.Error(err.Error(), "stack", string(debug.Stack()))
		}
	}()
	for c.successor == nil {
		if !reader.Ready() { // Until then, the replies to pipelined requests gather for one write.
			reader.Release()
			c.replies.flush()
		}
		frame, err := reader.Next(c.ctx)
		if err != nil {
			return err
		}
		c.activity.Add(1)
		if err := c.dispatch(reader, frame); err != nil {
			return err
		}
		if c.successor == nil {
			c.activity.Add(1)
		}
	}
	return nil
}

// dispatch takes one frame through the door, and sends the reply. An error ends the connection.
func (c *conn) dispatch(reader *protocol.Reader, frame []byte) error {
	header, rest, err := protocol.ParseHeader(frame)
	if err != nil {
		return err
	}
	if string(header.ClientID) != c.clientID {
		c.clientID = string(header.ClientID)
	}
	a := c.server.apis[header.Key]
	if a == nil {
		return fmt.Errorf("API key %d (%s) is not served here", header.Key, header.Key.Name())
	}
	if err := c.caller.session.Admit(header.Key); err != nil {
		return err
	}
	body, err := a.decode(c.ctx, reader, header.Version, rest)
	if err != nil {
		return fmt.Errorf("%s version %d: %w", header.Key.Name(), header.Version, err)
	}
	if header.Key != kmsg.Produce { // Any other request may wait, and earlier replies must not wait with it.
		c.replies.drain()
	}
	r := &c.request
	r.Key, r.Version, r.ClientID, r.body = header.Key, header.Version, c.clientID, body
	r.api, r.caller, r.ctx = a, &c.caller, c.ctx
	defer r.release()
	o := c.server.enter(r)
	if o.hangUp == nil && (header.Key == kmsg.SASLHandshake || header.Key == kmsg.SASLAuthenticate) {
		return c.replyToLogin(header.CorrelationID, &o)
	}
	if err := c.replies.add(header.CorrelationID, &o); err != nil {
		return err
	}
	// The reply is encoded. A slow reader must not keep its larger, decoded form alive, nor others from building theirs.
	o.reply = nil
	r.permit.release()
	c.replies.flushIfFull()
	c.successor = o.successor
	return o.hangUp
}

func (c *conn) maxFrameBytes(key kmsg.Key) int {
	limit := c.server.node.Config().Network.RequestMaxBytes
	if key != kmsg.Produce {
		limit = min(limit, protocol.MaxPlainBytes)
	}
	if c.caller.session.Principal() == "" {
		limit = min(limit, c.login.listener.MaxLoginBytes)
	}
	return limit
}

var errIdle = errors.New("it was idle for connections.max.idle.ms")

// watchIdle looks a few times per idle period, so that a request need not touch a timer.
func (c *conn) watchIdle() {
	const looks = 4
	limit := c.server.node.Config().Network.MaxIdle
	if limit < 0 {
		return
	}
	quiet, seen := 0, uint64(0)
	var timer atomic.Pointer[time.Timer]
	look := func() {
		now := c.activity.Load()
		quiet++
		if now != seen || now%2 == 1 && !c.replies.writing.Load() {
			seen, quiet = now, 0
		}
		if quiet == looks {
			c.cancel(errIdle)
		} else if c.ctx.Err() == nil {
			timer.Load().Reset(limit / looks)
		}
	}
	timer.Store(time.AfterFunc(config.Forever, look))
	timer.Load().Reset(limit / looks)
	context.AfterFunc(c.ctx, func() { timer.Load().Stop() })
}

// noteEnd warns only if the client did wrong. Connections come and go all the time.
func (c *conn) noteEnd(cause error) {
	level, errorName := slog.LevelDebug, ""
	broken, _ := errors.AsType[*net.OpError](cause)
	switch {
	case broken != nil && broken.Op != "remote error": // That one is a TLS alert, as from a client that distrusts us.
	case errors.Is(cause, io.EOF), errors.Is(cause, io.ErrUnexpectedEOF), errors.Is(cause, context.Canceled),
		errors.Is(cause, errIdle), errors.Is(cause, errInjected):
	case c.caller.claimsNode || c.caller.listener.Controller:
		level = slog.LevelWarn
	default:
		errorName = c.closingError(cause)
		if errorName == activity.ConnectionClosed {
			level = slog.LevelWarn // The recorder logs the others, once and with their remedy.
		}
	}
	c.caller.activity.Close(errorName, cause)
	c.server.logger.Log(c.ctx, level, "closed a connection", "client", c.socket.RemoteAddr(), "cause", cause)
}
