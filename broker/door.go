package broker

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/auth"
	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/internal/quota"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/internal/traffic/audit"
	"github.com/minikafka/minikafka/internal/traffic/chaos"
	"github.com/minikafka/minikafka/internal/traffic/fault"
	"github.com/minikafka/minikafka/replication"
)

// door stands between the connections and the handlers. Every request passes it twice: enter gives the request to its
// handler, and leave sees it again with its final outcome, just before the reply is sent. Whatever concerns all APIs
// belongs here. Connections know no handler, and handlers know no socket.
type door struct {
	apis map[kmsg.Key]*api
	view func() *replication.View
	// release is nil unless clients are to meet an older Kafka.
	release *release
	// sharedBy lists the partitions in a member's share session. Only a broker has it.
	sharedBy func(group, member string) []sharestate.Key

	ready     <-chan struct{} // These six are the node's Options.
	faults    *fault.Set
	recorder  *activity.Recorder
	colocated bool
	chaos     *atomic.Pointer[chaos.Plan]
	auditor   *audit.Auditor

	authorizer atomic.Pointer[auth.Authorizer] // Kept for as long as the ACLs stay the same.
	denials    *slog.Logger
	permits    chan struct{} // See replyPermit.
	meters     quota.Meters
	started    time.Time
}

func newDoor(n *Node, apis []api, view func() *replication.View) *door {
	d := &door{
		apis: map[kmsg.Key]*api{}, view: view, release: olderRelease(n.Config().Release),
		ready: n.options.Ready, faults: n.options.Faults, recorder: n.options.Activity, colocated: n.options.Colocated,
		chaos: cmp.Or(n.options.Chaos, new(atomic.Pointer[chaos.Plan])), auditor: n.options.Audit,
		denials: logging.Throttle(n.named("authorizer")), permits: make(chan struct{}, maxLargeReplies), started: time.Now(),
	}
	for i := range apis {
		d.apis[apis[i].key], apis[i].latency = &apis[i], new(histogram)
	}
	return d
}

// enter handles a request. If the outcome has pending writes, the caller must pass them to complete.
// The caller releases the request once the reply is on its way.
func (d *door) enter(r *request) (o outcome) {
	r.door, r.view = d, d.view()
	first := !r.caller.admitted
	if first {
		d.admit(r)
	}
	if err := r.checkRelease(); err != nil {
		return hangUp(err)
	}
	if len(r.view.Quotas) == 0 {
		d.meters.Forget()
	} else if err := d.applyQuotas(r, first); err != nil {
		return hangUp(err)
	}
	r.arrived, r.faultAdded = d.uptime(), d.faults.Added()
	d.observeArrival(r)
	spared, plan := !r.notes.watched || r.Version > r.maxVersionOf(r.api), d.chaos.Load()
	if !spared && (plan != nil || d.faults.Covers(r.Key)) {
		o = r.handleInjecting(d.faults, plan)
	} else {
		o = r.api.handle(r)
	}
	if r.quotas != nil {
		r.quotas.charge(r, &o)
	}
	if o.pending == nil {
		d.leave(r, &o)
	}
	return o
}

// complete waits for the ISR, and fills in the reply of an outcome that had pending writes.
func (d *door) complete(ctx context.Context, o *outcome) {
	o.pending.await(ctx)
	d.leave(&o.pending.request, o)
}

// leave sees each request once, with its final outcome. The records of a Produce request may be gone by then.
func (d *door) leave(r *request, o *outcome) {
	took := d.uptime() - r.arrived
	if !r.caller.isSelf() {
		r.api.latency.observe(took)
	}
	if plan := d.chaos.Load(); plan != nil && r.notes.watched {
		r.tellChaos(plan, o)
	}
	d.observeOutcome(r, o, took)
}

// admit keeps a client from seeing the cluster before its declared topics exist.
func (d *door) admit(r *request) {
	r.caller.noteGreeting(r.body)
	if r.fromNode() {
		return
	}
	r.caller.admitted = true
	if d.ready != nil {
		select {
		case <-d.ready:
		case <-r.ctx.Done():
		}
		r.view = d.view()
	}
}

// uptime reads one clock, where time.Now reads two.
func (d *door) uptime() time.Duration { return time.Since(d.started) }
