package broker

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

const (
	// keptReplyBytes is the largest reply buffer that a connection keeps, and the most that it gathers before a write.
	keptReplyBytes = 32 << 10
	// maxWaitingWrites is how many of a connection's writes may wait for the ISR before it is no longer read.
	maxWaitingWrites = 64
)

// replies sends a connection's replies in the order of its requests.
//
// The reading goroutine owns the socket, except while writes wait for the ISR. Then their replies, and those of any
// writes behind them, pass through a queue to a second goroutine, and the first goes on appending.
type replies struct {
	conn    *conn
	out     []byte
	writing atomic.Bool // A client that does not read holds this true.
	muted   bool        // A fault drops the response.

	queue   chan queuedReply
	queued  atomic.Int32
	drained sync.WaitGroup
}

type queuedReply struct {
	correlationID int32
	resp          kmsg.Response
	await         func(context.Context) // Completes resp. It may be nil.
	waiting       []uncommitted         // What await waits for.
	watch         stopwatch             // Runs on through await.
}

// add replies with resp, once await has returned if there is one.
func (r *replies) add(correlationID int32, resp kmsg.Response, await func(context.Context)) {
	if await == nil && r.queued.Load() == 0 {
		r.out = protocol.AppendResponse(r.out, correlationID, resp)
		if r.conn.turn.end(); len(r.out) >= keptReplyBytes {
			r.flush()
		}
		return
	}
	r.flush()
	if r.queue == nil {
		r.queue = make(chan queuedReply, maxWaitingWrites)
		r.conn.server.tasks.Go(r.sendQueued)
	}
	r.queued.Add(1)
	r.drained.Add(1)
	r.queue <- queuedReply{correlationID, resp, await, r.conn.request.waiting, r.conn.request.watch}
}

// sendQueued joins the replies that are ready together, as one fetch by the followers often commits several writes.
func (r *replies) sendQueued() {
	var out []byte
	joined := 0
	send := func() {
		if joined == 0 {
			return
		}
		r.write(out)
		r.queued.Add(int32(-joined))
		r.drained.Add(-joined)
		if out, joined = out[:0], 0; cap(out) > 2*keptReplyBytes {
			out = nil
		}
	}
	for reply := range r.queue {
		if slices.ContainsFunc(reply.waiting, uncommitted.stillWaits) {
			send()
		}
		if reply.await != nil {
			reply.await(r.conn.ctx)
			r.conn.server.stopWatch(reply.watch)
		}
		out = protocol.AppendResponse(out, reply.correlationID, reply.resp)
		if joined++; len(r.queue) == 0 || len(out) >= keptReplyBytes {
			send()
		}
	}
}

// settle sends every reply so far. It comes before any request that might wait or write to the socket itself.
func (r *replies) settle() {
	r.flush()
	r.drained.Wait()
}

func (r *replies) flush() {
	if len(r.out) > 0 {
		r.write(r.out)
	}
	if r.out = r.out[:0]; cap(r.out) > 2*keptReplyBytes {
		r.out = nil
	}
}

// write ends the connection if it fails, which the next read then finds.
func (r *replies) write(data []byte) {
	if r.muted {
		return
	}
	if len(data) > chunkBytes {
		defer r.conn.server.unsent.add(cap(data), r.conn.cancel)()
	}
	r.writing.Store(true)
	defer r.writing.Store(false)
	if _, err := r.conn.socket.Write(data); err != nil {
		r.conn.cancel(err)
	}
}

// finish sends what is owed to a client that has stopped sending.
func (r *replies) finish() {
	r.settle()
	if r.queue != nil {
		close(r.queue)
	}
}
