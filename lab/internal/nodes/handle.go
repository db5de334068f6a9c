package nodes

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Handle breaks and mends one node. The verbs that break hit its broker and spare its Raft voter,
// so that the controller lives on to react. The verbs that mend restore both.
type Handle struct {
	set        *Set
	id         int32
	controller bool
}

// Node returns the handle for a node id. Its verbs fail if there is no such node.
func (s *Set) Node(id int32) Handle { return Handle{set: s, id: id} }

// WithController returns a handle whose verbs hit the node's Raft voter too, as the loss of a machine would.
func (h Handle) WithController() Handle {
	h.controller = true
	return h
}

// change runs a verb, and waits until the cluster has reacted.
func (h Handle) change(ctx context.Context, verb string, do func(context.Context, *node) error) error {
	s := h.set
	return s.onAllNodes(ctx, "node "+verb, func(ctx context.Context) error {
		n, err := s.node(h.id)
		if err != nil {
			return err
		}
		s.shareWatermarks(ctx)
		s.Metadata() // Remembers the metadata, in case this stops the last node.
		// The line is stamped now, so that it stands before all that the verb causes.
		line := slog.NewRecord(time.Now(), slog.LevelInfo, "lab: "+verb, 0)
		if err := do(ctx, n); err != nil {
			return err
		}
		line.Add("node", n.id, "controller", h.controller)
		if s.logger.Enabled(ctx, line.Level) {
			_ = s.logger.Handler().Handle(ctx, line) // As with any line of the log, there is nobody to tell.
		}
		return s.startWaitingBrokers(ctx)
	})
}

// shareWatermarks lets the followers hear what is committed before a node is broken. A new leader below
// min.insync.replicas cannot find that out, so whether the last write stays readable would be left to chance.
func (s *Set) shareWatermarks(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = s.awaitFollowers(ctx) // One that is stuck must not stop the verb.
}

// startWaitingBrokers starts the brokers that were waiting for a quorum, if there is one now, and waits until the
// cluster is stable.
func (s *Set) startWaitingBrokers(ctx context.Context) error {
	var starts errgroup.Group
	for _, n := range s.nodes {
		if s.hasQuorum() && n.starting.Swap(false) {
			starts.Go(func() error { return n.StartBroker(ctx) })
		}
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	return s.awaitStable(ctx)
}

// Kill crashes the node, with no goodbye and no clean mark. Its port refuses connections.
func (h Handle) Kill(ctx context.Context) error {
	return h.change(ctx, "kill", func(_ context.Context, n *node) error {
		n.KillBroker()
		h.afterBrokerEnds(n)
		return nil
	})
}

// Stop shuts the node down cleanly, after handing over its leaderships.
func (h Handle) Stop(ctx context.Context) error {
	return h.change(ctx, "stop", func(ctx context.Context, n *node) error {
		if n.healthy() != nil && h.set.hasQuorum() {
			n.HandOver(ctx)
		}
		defer h.afterBrokerEnds(n)
		return n.StopBroker()
	})
}

func (h Handle) afterBrokerEnds(n *node) {
	if h.controller {
		n.StopVoter()
		n.voterTap.SetPaused(false)
		n.voterTap.SetIsolated(false)
	}
	n.starting.Store(false)
	n.lagging.Store(false)
	n.brokerTap.SetPaused(false)
	n.brokerTap.SetIsolated(false)
}

// Start brings a node back on its own port, and returns once it is in sync. While too few voters run to form a
// quorum, it returns at once, and the broker follows with the verb that restores the quorum.
func (h Handle) Start(ctx context.Context) error {
	return h.change(ctx, "start", func(_ context.Context, n *node) error { return n.start() })
}

// Pause freezes the node's traffic: its connections stay open, and nothing moves on them.
// It returns once the broker is fenced, unless broker.session.timeout.ms is over 3 s.
func (h Handle) Pause(ctx context.Context) error {
	return h.change(ctx, "pause", func(_ context.Context, n *node) error { return h.hold(n, (*network.Tap).SetPaused) })
}

// Isolate cuts the node off from the other nodes, while clients still reach it. It returns as Pause does.
func (h Handle) Isolate(ctx context.Context) error {
	return h.change(ctx, "isolate", func(_ context.Context, n *node) error {
		if err := h.checkNotAlone(); err != nil {
			return err
		}
		return h.hold(n, (*network.Tap).SetIsolated)
	})
}

func (h Handle) hold(n *node, set func(*network.Tap, bool)) error {
	if err := n.checkRunning(); err != nil {
		return err
	}
	set(n.brokerTap, true)
	if h.controller {
		set(n.voterTap, true)
	}
	return nil
}

// Lag stalls the node's fetches from its leaders while its heartbeats go on. It leaves a partition's ISR
// replica.lag.time.max.ms after the next write to it.
func (h Handle) Lag(ctx context.Context) error {
	return h.change(ctx, "lag", func(_ context.Context, n *node) error {
		if err := h.checkNotAlone(); err != nil {
			return err
		}
		if err := n.checkRunning(); err != nil {
			return err
		}
		n.setLagging(true)
		return nil
	})
}

func (h Handle) checkNotAlone() error {
	if len(h.set.nodes) == 1 {
		return refusal.Conflictf("node %d has no other nodes to lose touch with; start minikafka with --brokers 3", h.id)
	}
	return nil
}

// Resume undoes Pause, and returns once the node is in sync.
func (h Handle) Resume(ctx context.Context) error {
	return h.change(ctx, "resume", func(_ context.Context, n *node) error {
		n.resume()
		return nil
	})
}

// Heal undoes Isolate, Lag and Pause, and returns once the node is in sync.
func (h Handle) Heal(ctx context.Context) error {
	return h.change(ctx, "heal", func(_ context.Context, n *node) error {
		n.heal()
		return nil
	})
}

// Apply runs the verb of a Handle that has a name, in lower case.
func (s *Set) Apply(ctx context.Context, id int32, verb string, withController bool) error {
	verbs := map[string]func(Handle, context.Context) error{
		"kill": Handle.Kill, "stop": Handle.Stop, "start": Handle.Start, "pause": Handle.Pause, "resume": Handle.Resume,
		"isolate": Handle.Isolate, "lag": Handle.Lag, "heal": Handle.Heal,
	}
	verb, err := refusal.Choose("node verb", verb, slices.Collect(maps.Keys(verbs)), func(s string) string { return s })
	if err != nil {
		return err
	}
	return verbs[verb](Handle{s, id, withController}, ctx)
}
