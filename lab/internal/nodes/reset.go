package nodes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// Reset returns the cluster to how it started, on the same ports. It removes topics, groups, transactions, dynamic
// settings, faults and skipped time, and mends every node. Users and ACLs stay.
func (s *Set) Reset(ctx context.Context, spared Spared) error {
	return s.onAllNodes(ctx, "reset", func(ctx context.Context) error {
		if err := s.Mend(ctx); err != nil {
			return err
		}
		for _, n := range s.nodes {
			n.ResetLogLevels()
		}
		defer s.auditor.AroundReset()()
		defer s.chaos.nextRound()
		if err := s.nodes[0].Broker().Member().ResetExcept(ctx, slices.Collect(maps.Keys(spared))); err != nil {
			return err
		}
		s.activity.Forget()
		if len(s.clock.Skips()) > 0 {
			if err := s.Time().setSkips(nil); err != nil {
				return err
			}
		}
		if err := s.awaitStable(ctx); err != nil || len(spared) == 0 {
			return err
		}
		return s.abortOpenTransactions(ctx)
	})
}

// Mend clears the faults, and brings every node back.
func (s *Set) Mend(ctx context.Context) error {
	return s.onAllNodes(ctx, "reset", func(ctx context.Context) error {
		s.faults.Clear()
		for _, n := range s.nodes {
			n.heal()
			if err := n.start(); err != nil {
				return err
			}
		}
		return s.startWaitingBrokers(ctx)
	})
}

// EmptyTopics deletes every record of the users' topics, compacted ones too, and changes nothing else.
// Offsets are not rewound, so connected clients carry on.
func (s *Set) EmptyTopics(ctx context.Context, spared Spared) error {
	return s.onAllNodes(ctx, "reset", func(ctx context.Context) error {
		leaders, err := s.userLeaders(spared)
		if err != nil {
			return err
		}
		for _, p := range leaders {
			if len(p.FollowerEnds()) > 0 && !s.hasQuorum() {
				return refusal.Conflictf("without a controller, the other replicas of %s could bring its records back; "+
					"start a majority of the voters first", p)
			}
			// Records that have yet to be committed would otherwise turn up afterwards.
			if err := p.AwaitCommit(ctx, replication.AnyEpoch, p.Log().Offsets().End); err != nil {
				return refusal.Conflictf("%s has records that are not committed; mend its replicas first: %v", p, err)
			}
		}
		defer s.auditor.AroundReset()()
		starts := make([]record.Offset, len(leaders))
		for i, p := range leaders {
			if starts[i], err = p.Trim(record.NoOffset); err != nil {
				return fmt.Errorf("%s: %w", p, err)
			}
		}
		for i, p := range leaders {
			if err := p.AwaitRecordedTrim(ctx, starts[i]); err != nil {
				return fmt.Errorf("%s: %w", p, err)
			}
		}
		for _, n := range s.nodes {
			if b := n.Broker(); b != nil {
				err = errors.Join(err, b.Store().Checkpoint())
			}
		}
		return errors.Join(err, s.awaitFollowers(ctx))
	})
}

func (s *Set) userLeaders(spared Spared) (leaders []*replication.Partition, err error) {
	for _, t := range s.Metadata().SortedTopics() {
		if metadata.IsInternal(t.Name) || spared[t.Name] {
			continue
		}
		for i, state := range t.Partitions {
			p := s.replica(state.Leader, t.Name, int32(i))
			if p == nil {
				return nil, refusal.Conflictf("%s-%d has no leader; start one of the brokers %v first", t.Name, i, state.Replicas)
			}
			leaders = append(leaders, p)
		}
	}
	return leaders, nil
}
