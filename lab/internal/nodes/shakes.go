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
			announce := func(format string, args ...any) {
				f.Text = fmt.Sprintf(format, args...)
				plan.Record(f)
				logger := s.logger
				if f.Kind == chaos.MoveLeader {
					logger = logger.With("partition", fmt.Sprintf("%s-%d", f.Topic, f.Partition))
				}
				logger.Info("lab: chaos " + f.Text)
			}
			err := s.Exclusively(s.ctx, func(locked context.Context) error {
				if ctx.Err() != nil || !s.whole() {
					return nil
				}
				return s.shakeOnce(locked, f, announce)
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

func (s *Set) shakeOnce(ctx context.Context, f chaos.Fault, announce func(string, ...any)) error {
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
		return s.killForAMoment(ctx, f.Node, announce)
	case p == nil:
	case f.Kind == chaos.Rebalance:
		if b, _ := s.Broker(p.Leader); b != nil && b.RebalanceGroup(ctx, f.Group) == nil {
			announce("rebalanced group %.200q", f.Group)
		}
	case len(p.ISR) > 1 && !p.Reassigning():
		to := p.ISR[(slices.Index(p.ISR, p.Leader)+1)%len(p.ISR)]
		what := fmt.Sprintf("leader of %s-%d", topic.Name, index)
		if f.Kind == chaos.MoveCoordinator {
			what = fmt.Sprintf("coordinator of %.200q", f.Group+f.TransactionalID)
		}
		announce("moved the %s from node %d to node %d, and back", what, p.Leader, to)
		others := slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return id == to })
		err := s.preferLeader(ctx, topic.Name, index, append([]int32{to}, others...))
		clock.Sleep(ctx, shakeTime)
		return errors.Join(err, s.preferLeader(ctx, topic.Name, index, p.Replicas))
	}
	return nil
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

func (s *Set) killForAMoment(ctx context.Context, id int32, announce func(string, ...any)) error {
	victim, err := s.node(id)
	if err != nil || !s.canSpare(id) {
		return err
	}
	announce("killed node %d, and started it again", id)
	holdFollowers := func(held bool) {
		for _, n := range s.nodes {
			if n != victim {
				n.Broker().Member().StallFetches(held)
			}
		}
	}
	holdFollowers(true)
	clock.Sleep(ctx, followerDelay)
	victim.KillBroker()
	holdFollowers(false)
	err = s.awaitStable(ctx)
	clock.Sleep(ctx, shakeTime)
	return errors.Join(err, victim.start(), s.startWaitingBrokers(ctx), s.RestoreLeaders(ctx))
}
