package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/replication"
)

const (
	// verbTimeout bounds a verb whose context does not.
	verbTimeout = time.Minute
	// longSession is the session timeout past which a verb does not wait for a silent broker to be fenced.
	// Whoever sets a longer one wants to watch the time before that.
	longSession = 3 * time.Second
)

var errClosed = errors.New("the cluster is closed")

// verb runs one change to the cluster at a time.
func (c *Cluster) verb(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, verbTimeout)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
		if c.ctx.Err() == nil {
			return do(ctx)
		}
	case <-ctx.Done():
	}
	if c.ctx.Err() != nil {
		return errClosed
	}
	return ctx.Err()
}

// wholeVerb is verb for a change that must reach every node.
func (c *Cluster) wholeVerb(ctx context.Context, name string, do func(context.Context) error) error {
	if err := c.checkWhole(name); err != nil {
		return err
	}
	return c.verb(ctx, do)
}

// whole reports whether every node of the cluster is in this process.
func (c *Cluster) whole() bool {
	settings := c.nodes[0].Config()
	return len(c.nodes) > 1 ||
		settings.IsBroker && settings.IsController && len(settings.Voters) == 1 && len(c.image().Brokers) <= 1
}

func (c *Cluster) checkWhole(verb string) error {
	if !c.whole() {
		return conflictf("%s needs all nodes in one process, but this cluster has one process per node; "+
			"start it with minikafka --brokers N", verb)
	}
	return nil
}

// image is the newest metadata that any part of this process has, or had before it was stopped.
func (c *Cluster) image() *metadata.Image {
	newest := cmp.Or(c.lastImage.Load(), &metadata.Image{})
	defer func() { c.lastImage.Store(newest) }()
	consider := func(image *metadata.Image) {
		if image.Index > newest.Index {
			newest = image
		}
	}
	for _, n := range c.nodes {
		if v := n.Voter(); v != nil {
			consider(v.Image())
		}
		if b := n.Broker(); b != nil {
			consider(b.View().Image)
		}
	}
	return newest
}

// healthy returns the node's broker if it runs and can reach the others.
func (n *node) healthy() *broker.Broker {
	if n.brokerTap.Paused() || n.brokerTap.Isolated() {
		return nil
	}
	return n.Broker()
}

func (n *node) voting() bool {
	return n.Voter() != nil && !n.voterTap.Paused() && !n.voterTap.Isolated()
}

// anyBroker returns a broker to send requests through.
func (c *Cluster) anyBroker() (*broker.Broker, error) { return c.bestInformed((*node).healthy) }

// informant returns a broker to build a report from, which may be one that is cut off.
func (c *Cluster) informant() (*broker.Broker, error) { return c.bestInformed((*node).Broker) }

func (c *Cluster) bestInformed(brokerOf func(*node) *broker.Broker) (best *broker.Broker, _ error) {
	for _, n := range c.nodes {
		if b := brokerOf(n); b != nil && (best == nil || b.View().Index > best.View().Index) {
			best = b
		}
	}
	if best == nil {
		return nil, conflictf("no broker of this process is serving; bring one back with minikafka node start ID or " +
			"node heal ID, or ask a node whose process.roles include broker")
	}
	return best, nil
}

func (c *Cluster) hasQuorum() bool {
	voting := 0
	for _, n := range c.nodes {
		if n.voting() {
			voting++
		}
	}
	return 2*voting > len(c.nodes[0].Config().Voters)
}

// until polls for a condition that no one event marks. check says what is still missing.
func until(ctx context.Context, check func() error) error {
	for wait := 100 * time.Microsecond; ; wait = min(2*wait, 5*time.Millisecond) {
		missing := check()
		if missing == nil {
			return nil
		}
		if !clock.Sleep(ctx, wait) {
			return fmt.Errorf("gave up waiting while %w: %w", missing, ctx.Err())
		}
	}
}

// settle returns once the cluster has drawn the consequences of what was done to its nodes.
// Without a quorum it can draw none.
func (c *Cluster) settle(ctx context.Context) error {
	if len(c.nodes) == 1 || !c.hasQuorum() {
		return nil
	}
	return until(ctx, func() error {
		if c.controller() == nil {
			return errors.New("the voters have no leader")
		}
		image := c.image()
		for _, n := range c.nodes {
			if err := c.checkNode(n, image); err != nil {
				return err
			}
		}
		return nil
	})
}

// controller is the node of this process whose voter leads, or nil.
func (c *Cluster) controller() *node {
	for _, n := range c.nodes {
		if v := n.Voter(); v != nil && n.voting() && v.Leader() == n.id {
			return n
		}
	}
	return nil
}

func (c *Cluster) checkNode(n *node, image *metadata.Image) error {
	b := n.healthy()
	switch {
	case b == nil && n.Broker() != nil && n.Config().Replication.SessionTimeout > longSession:
		return nil
	case (b != nil) != image.IsLive(n.id):
		return fmt.Errorf("the controller has not noticed the change to broker %d", n.id)
	case b == nil:
		return nil
	case b.View().Index < image.Index:
		return fmt.Errorf("broker %d is behind on the metadata", n.id)
	}
	for p := range b.View().Partitions() {
		if err := c.checkPartition(p, image); err != nil {
			return err
		}
	}
	return nil
}

// checkPartition asks of a leader that all replicas which can be in sync are, and that its high watermark
// has caught up.
func (c *Cluster) checkPartition(p *replication.Partition, image *metadata.Image) error {
	topic := image.TopicByID(p.Log().ID().TopicID)
	state := topic.Partition(p.Log().ID().Partition)
	if state == nil {
		return nil
	}
	if state.Orphaned() && !slices.ContainsFunc(state.Replicas, func(id int32) bool { return !image.IsLive(id) }) {
		return fmt.Errorf("%s is choosing a leader", p)
	}
	_, _, settled, err := p.Position(replication.AnyEpoch)
	if err != nil {
		return nil //nolint:nilerr // This replica does not lead.
	}
	for _, id := range state.Replicas {
		if c.fetching(id) && !slices.Contains(state.ISR, id) {
			return fmt.Errorf("broker %d is catching up on %s", id, p)
		}
	}
	stuck := len(state.ISR) < state.EffectiveMinISR(topic.MinISR) ||
		slices.ContainsFunc(state.ISR, func(id int32) bool { return id != state.Leader && !c.fetching(id) })
	if !settled && !stuck {
		return fmt.Errorf("the new leader of %s has yet to hear from its followers", p)
	}
	return nil
}

// fetching reports whether a broker is in a state to copy from its leaders.
func (c *Cluster) fetching(id int32) bool {
	n, err := c.node(id)
	return err == nil && n.healthy() != nil && !n.lagging.Load()
}

// awaitFollowers returns once each follower in sync knows what its leader has committed by now. Until then,
// retention and compaction would stop earlier on the follower.
func (c *Cluster) awaitFollowers(ctx context.Context) error {
	for _, n := range c.nodes {
		if !c.fetching(n.id) {
			continue
		}
		view := n.Broker().View()
		for p := range view.Partitions() {
			id := p.Log().ID()
			state := view.TopicByID(id.TopicID).Partition(id.Partition)
			leader := c.replica(state.Leader, id.Topic, id.Partition)
			if leader == nil || leader == p || !slices.Contains(state.ISR, n.id) {
				continue
			}
			want := leader.Log().Offsets()
			if err := until(ctx, func() error {
				got := p.Log().Offsets()
				if (got.HighWatermark < want.HighWatermark || got.Start < want.Start) && leader.Leads(replication.AnyEpoch) == nil {
					return fmt.Errorf("broker %d is behind on %s", n.id, p)
				}
				return nil
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// replica is a partition on a healthy broker of this process, or nil.
func (c *Cluster) replica(id int32, topic string, index int32) *replication.Partition {
	n, err := c.node(id)
	if err != nil {
		return nil
	}
	b := n.healthy()
	if b == nil {
		return nil
	}
	view := b.View()
	p, _ := view.Local(view.Topics[topic], index)
	return p
}
