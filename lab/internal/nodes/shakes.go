package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/traffic/chaos"
)

// A shake breaks something, leaves it so for a moment, and heals it. One that the cluster cannot afford is left out.
const (
	shakeTime = 200 * time.Millisecond
	// followerDelay is how far the followers are behind when a node is killed, as they would be across a network.
	followerDelay = 50 * time.Millisecond
)

// shake carries out a plan's shakes, one at a time, until ctx ends.
func (s *Set) shake(ctx context.Context, plan *chaos.Plan) {
	for {
		select {
		case <-ctx.Done():
			return
		case f := <-plan.Shakes():
			err := s.Exclusively(s.ctx, func(locked context.Context) error {
				if ctx.Err() != nil || !s.whole() {
					return nil
				}
				return s.shakeOnce(locked, plan, f)
			})
			if err != nil && s.ctx.Err() == nil {
				s.logger.Warn(fmt.Sprintf("chaos could not finish a %s: %v", f.Kind, err))
			}
		}
	}
}

// whole reports that nobody has broken a node, so that healing cannot undo what a test has done.
func (s *Set) whole() bool {
	return !slices.ContainsFunc(s.nodes, func(n *node) bool { return n.healthy() == nil || n.lagging.Load() }) &&
		s.hasQuorum()
}

func (s *Set) shakeOnce(ctx context.Context, plan *chaos.Plan, f chaos.Fault) error {
	image := s.Metadata()
	topic, index := image.Topics[f.Topic], f.Partition
	if f.Group != "" || f.TransactionalID != "" {
		name, key := metadata.OffsetsTopic, f.Group
		if key == "" {
			name, key = metadata.TransactionsTopic, f.TransactionalID
		}
		topic = image.Topics[name]
		if topic != nil {
			index = metadata.PartitionFor(key, int32(len(topic.Partitions)))
		}
	}
	switch p := topic.Partition(index); {
	case f.Kind == chaos.KillNode:
		return s.killForAMoment(ctx, plan, f)
	case p == nil:
	case f.Kind == chaos.Rebalance:
		if b, _ := s.Broker(p.Leader); b != nil && b.RebalanceGroup(ctx, f.Group) == nil {
			s.announce(plan, plan.Begin(f), fmt.Sprintf("rebalanced group %.200q", f.Group))
		}
	case len(p.ISR) > 1 && !p.Reassigning():
		return s.moveForAMoment(ctx, plan, f, topic, index)
	}
	return nil
}

// announce follows a shake that is known to have happened.
func (s *Set) announce(plan *chaos.Plan, f *chaos.Fault, text string) {
	plan.Record(f, text)
	logger := s.logger
	if f.Kind == chaos.MoveLeader {
		logger = logger.With("partition", fmt.Sprintf("%s-%d", f.Topic, f.Partition))
	}
	logger.Info("lab: chaos " + text)
}

func (s *Set) moveForAMoment(ctx context.Context, plan *chaos.Plan, f chaos.Fault, t *metadata.Topic, index int32,
) error {
	before := t.Partition(index)
	to := before.ISR[(slices.Index(before.ISR, before.Leader)+1)%len(before.ISR)]
	others := slices.DeleteFunc(slices.Clone(before.Replicas), func(id int32) bool { return id == to })
	begun := plan.Begin(f)
	err := s.preferLeader(ctx, t.Name, index, append([]int32{to}, others...))
	if now := s.Metadata().TopicByID(t.ID).Partition(index); now != nil && now.Leader == to {
		what := fmt.Sprintf("leader of %s-%d", t.Name, index)
		if f.Kind == chaos.MoveCoordinator {
			what = fmt.Sprintf("coordinator of %.200q", f.Group+f.TransactionalID)
		}
		s.announce(plan, begun, fmt.Sprintf("moved the %s from node %d to node %d, and back", what, before.Leader, to))
		clock.Sleep(ctx, shakeTime)
	}
	return errors.Join(err, s.preferLeader(ctx, t.Name, index, before.Replicas))
}

// preferLeader puts a partition's replicas in another order, and elects the first, as an operator would.
func (s *Set) preferLeader(ctx context.Context, topic string, index int32, replicas []int32) error {
	for _, req := range []kmsg.Request{
		&kmsg.AlterPartitionAssignmentsRequest{Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{{
			Topic:      topic,
			Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Partition: index, Replicas: replicas}},
		}}},
		&kmsg.ElectLeadersRequest{Topics: []kmsg.ElectLeadersRequestTopic{{Topic: topic, Partitions: []int32{index}}}},
	} {
		if _, err := s.Gateway().Send(ctx, -1, req); err != nil {
			return err
		}
	}
	return s.awaitStable(ctx)
}

// canSpare reports that every partition keeps its min.insync.replicas without a node.
func (s *Set) canSpare(id int32) bool {
	for _, t := range s.Metadata().Topics {
		for _, p := range t.Partitions {
			if slices.Contains(p.ISR, id) && len(p.ISR) <= p.EffectiveMinISR(t.MinISR) {
				return false
			}
		}
	}
	return len(s.nodes) > 1
}

func (s *Set) killForAMoment(ctx context.Context, plan *chaos.Plan, f chaos.Fault) error {
	victim, err := s.node(f.Node)
	if err != nil || !s.canSpare(f.Node) {
		return err
	}
	holdFollowers := func(held bool) {
		for _, n := range s.nodes {
			if n != victim {
				n.Broker().Member().StallFetches(held)
			}
		}
	}
	holdFollowers(true)
	clock.Sleep(ctx, followerDelay)
	begun := plan.Begin(f)
	victim.KillBroker()
	s.announce(plan, begun, fmt.Sprintf("killed node %d, and started it again", f.Node))
	holdFollowers(false)
	err = s.awaitStable(ctx)
	clock.Sleep(ctx, shakeTime)
	return errors.Join(err, victim.start(), s.startWaitingBrokers(ctx), s.RestoreLeaders(ctx))
}
