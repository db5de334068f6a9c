package broker

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/traffic/audit"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication"
)

// request is what a handler knows. It is valid until it is released, and so are the body's byte fields, which point
// into the connection's buffer.
type request struct {
	Key      kmsg.Key
	Version  int16
	ClientID string
	body     kmsg.Request
	api      *api
	caller   *caller
	ctx      context.Context // Ends with the connection.

	// The door sets these.
	door       *door
	view       *replication.View // As of the request's arrival.
	arrived    time.Duration     // The door's uptime.
	faultAdded <-chan struct{}   // Taken before the faults are looked at, so that none is missed.
	quotas     *quotas           // Nil unless some quota is set, and the request is a client's.

	refusedFetches []protocol.FetchPartition // By a fault.
	refusedShares  []partitionKey            // Likewise.
	notes          notes
	audited        *audit.Request // Nil while the audit is off.

	// What the request holds until it is released.
	permit  replyPermit
	fetched *fetchReply
}

// release gives back what the handler took for its reply.
func (r *request) release() {
	r.permit.release()
	if r.fetched != nil {
		r.fetched.release()
	}
	*r = request{} // An idle connection must not keep a frame or an old view alive.
}

// within bounds a wait by the request's own timeout. Without one, request.timeout.ms applies.
func (r *request) within(timeoutMs int32) (context.Context, context.CancelFunc) {
	if timeoutMs <= 0 {
		return context.WithTimeout(r.ctx, r.view.Config.Network.RequestTimeout)
	}
	return context.WithTimeout(r.ctx, millis(timeoutMs))
}

func millis(ms int32) time.Duration { return time.Duration(ms) * time.Millisecond }
