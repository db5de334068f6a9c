package broker

import (
	"sync"
	"sync/atomic"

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

	queue   chan queuedReply
	queued  atomic.Int32
	drained sync.WaitGroup
}

type queuedReply struct {
	correlationID int32
	outcome
}

// add takes the reply of an outcome, if there is one to send. An error ends the connection.
func (r *replies) add(correlationID int32, o *outcome) error {
	switch {
	case o.pending == nil && (o.withheld || o.reply == nil && o.fetched == nil):
	case o.fetched != nil: // The queue has been drained for it.
		return r.sendFetched(correlationID, o.fetched)
	case o.pending == nil && r.queued.Load() == 0:
		r.out = protocol.AppendResponse(r.out, correlationID, o.reply)
	default:
		r.enqueue(queuedReply{correlationID, *o})
	}
	return nil
}

func (r *replies) enqueue(reply queuedReply) {
	r.flush()
	if r.queue == nil {
		r.queue = make(chan queuedReply, maxWaitingWrites)
		r.conn.server.tasks.Go(r.sendQueued)
	}
	r.queued.Add(1)
	r.drained.Add(1)
	r.queue <- reply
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
		out = out[:0]
		joined = 0
		if cap(out) > 2*keptReplyBytes {
			out = nil
		}
	}
	for reply := range r.queue {
		if reply.pending != nil {
			if reply.pending.stillWait() {
				send()
			}
			r.conn.server.complete(r.conn.ctx, &reply.outcome)
		}
		if !reply.withheld {
			out = protocol.AppendResponse(out, reply.correlationID, reply.reply)
		}
		joined++
		if len(r.queue) == 0 || len(out) >= keptReplyBytes {
			send()
		}
	}
}

// drain returns when every reply so far has been sent.
func (r *replies) drain() {
	r.flush()
	r.drained.Wait()
}

func (r *replies) flushIfFull() {
	if len(r.out) >= keptReplyBytes {
		r.flush()
	}
}

func (r *replies) flush() {
	r.write(r.out)
	r.out = r.out[:0]
	if cap(r.out) > 2*keptReplyBytes {
		r.out = nil
	}
}

// write ends the connection if it fails, which the next read then finds.
func (r *replies) write(data []byte) {
	if len(data) == 0 {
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
	r.drain()
	if r.queue != nil {
		close(r.queue)
	}
}
