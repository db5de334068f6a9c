package lab

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
)

// node is a broker.Node with the switches that break it.
type node struct {
	*broker.Node
	id                  int32
	brokerTap, voterTap *network.Tap
	lagging             atomic.Bool
	starting            atomic.Bool // Its broker is to start as soon as there is a quorum to register with.
}

func (c *Cluster) node(id int32) (*node, error) {
	for _, n := range c.nodes {
		if n.id == id {
			return n, nil
		}
	}
	return nil, c.noSuchNode(strconv.Itoa(int(id)))
}

func (c *Cluster) noSuchNode(name string) error {
	var ids []string
	for _, n := range c.nodes {
		ids = append(ids, strconv.Itoa(int(n.id)))
	}
	return notFoundf("there is no node %s in this process; choose from %s", name, strings.Join(ids, ", "))
}

// Node is a handle for breaking and mending one node. The verbs that break hit its broker and spare its Raft voter,
// so that the controller lives on to react. The verbs that mend restore both.
type Node struct {
	cluster    *Cluster
	id         int32
	controller bool
}

// Node returns the handle for a node id. Its verbs fail if there is no such node.
func (c *Cluster) Node(id int32) Node { return Node{cluster: c, id: id} }

// WithController returns a handle whose verbs hit the node's Raft voter too, as the loss of a machine would.
func (h Node) WithController() Node {
	h.controller = true
	return h
}

// change runs a verb, and waits until the cluster has reacted.
func (h Node) change(ctx context.Context, verb string, do func(context.Context, *node) error) error {
	c := h.cluster
	return c.wholeVerb(ctx, "node "+verb, func(ctx context.Context) error {
		n, err := c.node(h.id)
		if err != nil {
			return err
		}
		c.shareWatermarks(ctx)
		c.image() // Remembers the metadata, in case this stops the last node.
		if err := do(ctx, n); err != nil {
			return err
		}
		c.logger.Info("lab: "+verb, "node", n.id, "controller", h.controller)
		return c.converge(ctx)
	})
}

// shareWatermarks lets the followers hear what is committed before a node is broken. A new leader below
// min.insync.replicas cannot find that out, so whether the last write stays readable would be left to chance.
func (c *Cluster) shareWatermarks(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = c.awaitFollowers(ctx) // One that is stuck must not stop the verb.
}

// converge starts the brokers that were waiting for a quorum, if there is one now, and lets the cluster settle.
func (c *Cluster) converge(ctx context.Context) error {
	var starts errgroup.Group
	for _, n := range c.nodes {
		if c.hasQuorum() && n.starting.Swap(false) {
			starts.Go(func() error { return n.StartBroker(ctx) })
		}
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	return c.settle(ctx)
}

// Kill crashes the node, with no goodbye and no clean mark. Its port refuses connections.
func (h Node) Kill(ctx context.Context) error {
	return h.change(ctx, "kill", func(_ context.Context, n *node) error {
		n.KillBroker()
		h.afterBrokerEnds(n)
		return nil
	})
}

// Stop shuts the node down cleanly, after handing over its leaderships.
func (h Node) Stop(ctx context.Context) error {
	return h.change(ctx, "stop", func(ctx context.Context, n *node) error {
		if n.healthy() != nil && h.cluster.hasQuorum() {
			n.HandOver(ctx)
		}
		defer h.afterBrokerEnds(n)
		return n.StopBroker()
	})
}

func (h Node) afterBrokerEnds(n *node) {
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
func (h Node) Start(ctx context.Context) error {
	return h.change(ctx, "start", func(_ context.Context, n *node) error { return n.start() })
}

func (n *node) start() error {
	n.starting.Store(n.Broker() == nil)
	return n.StartVoter()
}

// Pause freezes the node's traffic: its connections stay open, and nothing moves on them.
// It returns once the broker is fenced, unless broker.session.timeout.ms is over 3 s.
func (h Node) Pause(ctx context.Context) error {
	return h.change(ctx, "pause", func(_ context.Context, n *node) error { return h.hold(n, (*network.Tap).SetPaused) })
}

// Isolate cuts the node off from the other nodes, while clients still reach it. It returns as Pause does.
func (h Node) Isolate(ctx context.Context) error {
	return h.change(ctx, "isolate", func(_ context.Context, n *node) error {
		if err := h.checkNotAlone(); err != nil {
			return err
		}
		return h.hold(n, (*network.Tap).SetIsolated)
	})
}

func (h Node) hold(n *node, set func(*network.Tap, bool)) error {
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
func (h Node) Lag(ctx context.Context) error {
	return h.change(ctx, "lag", func(_ context.Context, n *node) error {
		if err := h.checkNotAlone(); err != nil {
			return err
		}
		if err := n.checkRunning(); err != nil {
			return err
		}
		n.lagging.Store(true)
		n.Broker().Member().StallFetches(true)
		return nil
	})
}

func (h Node) checkNotAlone() error {
	if len(h.cluster.nodes) == 1 {
		return conflictf("node %d has no other nodes to lose touch with; start minikafka with --brokers 3", h.id)
	}
	return nil
}

func (n *node) checkRunning() error {
	if n.Broker() == nil {
		return conflictf("broker %d is not running; start it with minikafka node start %d", n.id, n.id)
	}
	return nil
}

// Resume undoes Pause, and returns once the node is in sync.
func (h Node) Resume(ctx context.Context) error {
	return h.change(ctx, "resume", func(_ context.Context, n *node) error {
		n.resume()
		return nil
	})
}

func (n *node) resume() {
	n.brokerTap.SetPaused(false)
	n.voterTap.SetPaused(false)
}

// Heal undoes Isolate, Lag and Pause, and returns once the node is in sync.
func (h Node) Heal(ctx context.Context) error {
	return h.change(ctx, "heal", func(_ context.Context, n *node) error {
		n.heal()
		return nil
	})
}

func (n *node) heal() {
	n.resume()
	n.brokerTap.SetIsolated(false)
	n.voterTap.SetIsolated(false)
	if n.lagging.Swap(false) {
		n.Broker().Member().StallFetches(false)
	}
}

// Advertise changes the HOST:PORT that clients of a listener are given, as when a container's mapped port is known
// only after the start. An empty listener is the first for clients. The change lasts until the cluster closes.
func (h Node) Advertise(ctx context.Context, listener, addr string) error {
	host, portText, err := net.SplitHostPort(addr)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || port == 0 || !dialable(host) {
		return invalidf("%q is not an address that a client could dial; write HOST:PORT, such as localhost:32768", addr)
	}
	return h.cluster.verb(ctx, func(ctx context.Context) error {
		n, err := h.cluster.node(h.id)
		if err != nil {
			return err
		}
		if listener == "" {
			listener = n.clientListener().Name
		}
		var names []string
		for _, l := range slices.DeleteFunc(n.Listeners(), func(l config.Listener) bool { return l.Controller }) {
			names = append(names, l.Name)
		}
		if !slices.Contains(names, strings.ToUpper(listener)) {
			return notFoundf("node %d has no listener %q for clients; choose from %v", n.id, listener, names)
		}
		if err := n.Advertise(ctx, strings.ToUpper(listener), host, int(port)); err != nil {
			return err
		}
		return h.cluster.settle(ctx)
	})
}

func dialable(host string) bool {
	const maxBytes = 255
	return host != "" && len(host) <= maxBytes && !net.ParseIP(host).IsUnspecified() &&
		!strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r == '/' })
}
