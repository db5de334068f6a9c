package chaos

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/traffic/fault"
)

// A shake follows its request by a moment, and the client may be gone by then. So the plan watches for one to meet it.

// Shakes delivers the faults that befall the cluster. Those that find the queue full are left out.
func (p *Plan) Shakes() <-chan Fault { return p.shakes }

// Begin says that clients may meet a shake from now on. Once it is known to have happened, the caller passes the
// result to Record.
func (p *Plan) Begin(f Fault) *Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unmet[f.Kind] = &f
	return &f
}

// Record adds a shake to the history.
func (p *Plan) Record(f *Fault, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.Text = text
	p.record(f)
}

// Answered sees the end of a client's request. codes gives the errors in its reply that were not injected.
func (p *Plan) Answered(from fault.Origin, req kmsg.Request, codes func() []int16) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for kind, f := range p.unmet {
		if !meets(f, from, req, codes) {
			continue
		}
		f.Met = true
		if f.recorded {
			p.met++
		}
		delete(p.unmet, kind)
	}
}

func meets(f *Fault, from fault.Origin, req kmsg.Request, codes func() []int16) bool {
	refusedWith := func(errors ...*kerr.Error) bool {
		got := codes()
		return slices.ContainsFunc(errors, func(e *kerr.Error) bool { return slices.Contains(got, e.Code) })
	}
	switch f.Kind {
	case MoveLeader:
		return refusedWith(kerr.NotLeaderForPartition, kerr.FencedLeaderEpoch, kerr.UnknownLeaderEpoch)
	case MoveCoordinator:
		return refusedWith(kerr.NotCoordinator, kerr.CoordinatorLoadInProgress)
	case Rebalance: // The newer protocols tell a member with no error.
		join, joins := req.(*kmsg.JoinGroupRequest)
		return joins && join.Group == f.Group || targetOf(from, req).Group == f.Group
	default: // The client was connected to the node that was killed.
		return from.ClientID == f.Client
	}
}
