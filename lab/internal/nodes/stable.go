package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/replication"
)

// longSession is the session timeout past which a verb does not wait for a silent broker to be fenced.
// Whoever sets a longer one wants to watch the time before that.
const longSession = 3 * time.Second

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

// awaitStable returns once the cluster has reacted to what was done to its nodes: the controller knows which brokers
// run, leaders are elected, and replicas have caught up. Without a quorum nothing can react, so it returns at once.
func (s *Set) awaitStable(ctx context.Context) error {
	if len(s.nodes) == 1 || !s.hasQuorum() {
		return nil
	}
	return until(ctx, func() error {
		if s.controller() == nil {
			return errors.New("the voters have no leader")
		}
		image := s.Metadata()
		for _, n := range s.nodes {
			if err := s.checkNode(n, image); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Set) checkNode(n *node, image *metadata.Image) error {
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
		if err := s.checkPartition(p, image); err != nil {
			return err
		}
	}
	return nil
}

// checkPartition asks of a leader that all replicas which can be in sync are, and that its high watermark
// has caught up.
func (s *Set) checkPartition(p *replication.Partition, image *metadata.Image) error {
	topic := image.TopicByID(p.Log().ID().TopicID)
	state := topic.Partition(p.Log().ID().Partition)
	if state == nil {
		return nil
	}
	if image.IsElecting(state) {
		return fmt.Errorf("%s is choosing a leader", p)
	}
	_, _, watermarkKnown, err := p.Position(replication.AnyEpoch)
	if err != nil {
		return nil //nolint:nilerr // This replica does not lead.
	}
	for _, id := range state.Replicas {
		if s.fetching(id) && !slices.Contains(state.ISR, id) && !slices.Contains(state.Offline, id) {
			return fmt.Errorf("broker %d is catching up on %s", id, p)
		}
	}
	if image.WantsBound(state, topic.MinISR) {
		return fmt.Errorf("the leader of %s has yet to note what the absent replicas hold", p)
	}
	stuck := state.BelowMinimum(topic.MinISR) ||
		slices.ContainsFunc(state.ISR, func(id int32) bool { return id != state.Leader && !s.fetching(id) })
	if !watermarkKnown && !stuck {
		return fmt.Errorf("the new leader of %s has yet to hear from its followers", p)
	}
	return nil
}

// fetching reports whether a broker is in a state to copy from its leaders.
func (s *Set) fetching(id int32) bool {
	n, err := s.node(id)
	return err == nil && n.healthy() != nil && !n.lagging.Load()
}

// awaitFollowers returns once each follower in sync knows what its leader has committed by now. Until then,
// retention and compaction would stop earlier on the follower.
func (s *Set) awaitFollowers(ctx context.Context) error {
	for _, n := range s.nodes {
		if !s.fetching(n.id) {
			continue
		}
		view := n.Broker().View()
		for p := range view.Partitions() {
			id := p.Log().ID()
			state := view.TopicByID(id.TopicID).Partition(id.Partition)
			leader := s.replica(state.Leader, id.Topic, id.Partition)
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
