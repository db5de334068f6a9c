package broker

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication"
)

// api is one row of a dispatch table.
type api struct {
	key        kmsg.Key
	minVersion int16
	maxVersion int16
	needs      access
	newRequest func() kmsg.Request
	handle     func(*request, kmsg.Request) kmsg.Response
	latency    *histogram // Set by the server.
}

// serve makes a row. A handler that returns nil sends no reply, or has sent its own.
func serve[Req any, Ptr interface {
	*Req
	kmsg.Request
	Default()
}](minVersion, maxVersion int16, needs access, handle func(*request, Ptr) kmsg.Response) api {
	return api{
		key: kmsg.Key(Ptr(nil).Key()), minVersion: minVersion, maxVersion: maxVersion, needs: needs,
		newRequest: func() kmsg.Request { return Ptr(new(Req)) },
		handle:     func(r *request, req kmsg.Request) kmsg.Response { return handle(r, req.(Ptr)) },
	}
}

// servePrivate makes a row for a request that only other nodes may send. An error ends the connection.
func servePrivate(key kmsg.Key, handle func(r *request, body []byte) ([]byte, error)) api {
	return api{
		key: key, needs: onCluster(kmsg.ACLOperationClusterAction),
		newRequest: func() kmsg.Request { return &protocol.Private{API: key} },
		handle: func(r *request, req kmsg.Request) kmsg.Response {
			if err := r.checkPeer(); err != nil {
				return r.hangUp(err)
			}
			body, err := handle(r, req.(*protocol.Private).Body)
			if err != nil {
				return r.hangUp(err)
			}
			return &protocol.Private{API: key, Body: body}
		},
	}
}

// request is what a handler knows beside the request's body. It is valid until the handler returns, and so are the
// body's byte fields, which point into the connection's buffer.
type request struct {
	protocol.Header
	api  *api
	conn *conn
	ctx  context.Context   // Ends with the connection.
	view *replication.View // As of the request's arrival.

	await   func(context.Context) // Set by a handler whose reply must wait without holding up the next request.
	waiting []uncommitted         // The writes that await waits for.
	fatal   error
	watch   stopwatch

	refusedFetches []protocol.FetchPartition // By a fault.
	faultAdded     <-chan struct{}           // Taken before the faults are looked at, so that none is missed.
}

// hangUp ends the connection, once the replies to earlier requests have left.
func (r *request) hangUp(cause error) kmsg.Response {
	r.fatal = cause
	return nil
}

// within bounds a wait by the request's own timeout. Without one, request.timeout.ms applies.
func (r *request) within(timeoutMs int32) (context.Context, context.CancelFunc) {
	if timeoutMs <= 0 {
		return context.WithTimeout(r.ctx, r.view.Config.Network.RequestTimeout)
	}
	return context.WithTimeout(r.ctx, millis(timeoutMs))
}

func millis(ms int32) time.Duration { return time.Duration(ms) * time.Millisecond }

// dispatch handles one frame. An error ends the connection.
func (c *conn) dispatch(reader *protocol.Reader, frame []byte) error {
	header, body, err := protocol.ParseHeader(frame)
	if err != nil {
		return err
	}
	a := c.server.apis[header.Key]
	if a == nil {
		return fmt.Errorf("API key %d (%s) is not served here", header.Key, header.Key.Name())
	}
	if err := c.identity.admit(header.Key); err != nil {
		return err
	}
	if header.Key == kmsg.ApiVersions && header.Version > a.maxVersion {
		c.replies.add(header.CorrelationID, apiVersionsTooNew(a), nil)
		return nil
	}
	req, err := a.decode(c.ctx, reader, header.Version, body)
	if err != nil {
		return fmt.Errorf("%s version %d: %w", header.Key.Name(), header.Version, err)
	}
	if header.Key != kmsg.Produce {
		c.replies.settle()
	}
	if c.activity.Load() == 1 && !c.listener.Controller { // Its first request.
		c.awaitReady(header.ClientID)
	}
	r := &c.request
	*r = request{Header: header, api: a, conn: c, ctx: c.ctx, view: c.server.view(), watch: c.server.startWatch(a)}
	if resp := r.handle(req); resp != nil {
		c.replies.add(header.CorrelationID, resp, r.await)
	}
	if r.await == nil {
		c.server.stopWatch(r.watch)
	}
	err = r.fatal
	*r = request{} // An idle connection must not keep a frame or an old view alive.
	return err
}

// awaitReady keeps a client from seeing the cluster before its declared topics exist.
func (c *conn) awaitReady(clientID []byte) {
	if ready := c.server.node.options.Ready; ready != nil && string(clientID) != protocol.PeerClientID {
		select {
		case <-ready:
		case <-c.ctx.Done():
		}
	}
}

func (r *request) handle(req kmsg.Request) kmsg.Response {
	faults := r.conn.server.node.options.Faults
	r.faultAdded = faults.Added()
	if faults.Covers(r.Key) {
		return r.handleWithFaults(faults, req)
	}
	return r.api.handle(r, req)
}

func (a *api) decode(
	ctx context.Context, from *protocol.Reader, version int16, body []byte,
) (req kmsg.Request, err error) {
	if version < a.minVersion || version > a.maxVersion {
		return nil, fmt.Errorf("only versions %d to %d are served", a.minVersion, a.maxVersion)
	}
	req = a.newRequest()
	if req.SetVersion(version); req.IsFlexible() {
		if body, err = protocol.SkipTags(body); err != nil {
			return nil, err
		}
	}
	if err := from.Decode(ctx, req, body); err != nil {
		return nil, err
	}
	return req, checkRepeats(req)
}
