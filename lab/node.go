package lab

import (
	"context"

	"github.com/minikafka/minikafka/lab/internal/nodes"
)

// Node is a handle for breaking and mending one node. The verbs that break hit its broker and spare its Raft voter,
// so that the controller lives on to react. The verbs that mend restore both.
type Node struct{ handle nodes.Handle }

// Node returns the handle for a node id. Its verbs fail if there is no such node.
func (c *Cluster) Node(id int32) Node { return Node{c.nodes.Node(id)} }

// WithController returns a handle whose verbs hit the node's Raft voter too, as the loss of a machine would.
func (h Node) WithController() Node { return Node{h.handle.WithController()} }

// Kill crashes the node, with no goodbye and no clean mark. Its port refuses connections.
func (h Node) Kill(ctx context.Context) error { return h.handle.Kill(ctx) }

// Stop shuts the node down cleanly, after handing over its leaderships.
func (h Node) Stop(ctx context.Context) error { return h.handle.Stop(ctx) }

// Start brings a node back on its own port, and returns once it is in sync. While too few voters run to form a
// quorum, it returns at once, and the broker follows with the verb that restores the quorum.
func (h Node) Start(ctx context.Context) error { return h.handle.Start(ctx) }

// Pause freezes the node's traffic: its connections stay open, and nothing moves on them.
// It returns once the broker is fenced, unless broker.session.timeout.ms is over 3 s.
func (h Node) Pause(ctx context.Context) error { return h.handle.Pause(ctx) }

// Isolate cuts the node off from the other nodes, while clients still reach it. It returns as Pause does.
func (h Node) Isolate(ctx context.Context) error { return h.handle.Isolate(ctx) }

// Lag stalls the node's fetches from its leaders while its heartbeats go on. It leaves a partition's ISR
// replica.lag.time.max.ms after the next write to it.
func (h Node) Lag(ctx context.Context) error { return h.handle.Lag(ctx) }

// Resume undoes Pause, and returns once the node is in sync.
func (h Node) Resume(ctx context.Context) error { return h.handle.Resume(ctx) }

// Heal undoes Isolate, Lag and Pause, and returns once the node is in sync.
func (h Node) Heal(ctx context.Context) error { return h.handle.Heal(ctx) }

// Advertise changes the HOST:PORT that clients of a listener are given, as when a container's mapped port is known
// only after the start. An empty listener is the first for clients. The change lasts until the cluster closes.
func (h Node) Advertise(ctx context.Context, listener, addr string) error {
	return h.handle.Advertise(ctx, listener, addr)
}
