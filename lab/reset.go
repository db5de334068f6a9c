package lab

import (
	"context"
	"errors"
	"fmt"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// Reset returns the cluster to how it started, on the same ports. It removes topics, groups, transactions, dynamic
// settings, faults and skipped time, mends every node, and leaves the declared topics empty at offset 0.
// Users and ACLs stay.
func (c *Cluster) Reset(ctx context.Context) error {
	return c.wholeVerb(ctx, "reset", func(ctx context.Context) error {
		c.faults.Clear()
		c.keyless.Store(0)
		for _, n := range c.nodes {
			n.heal()
			n.ResetLogLevels()
			if err := n.start(); err != nil {
				return err
			}
		}
		if err := c.converge(ctx); err != nil {
			return err
		}
		if err := c.nodes[0].Broker().Member().Reset(ctx); err != nil {
			return err
		}
		if len(c.clock.Skips()) > 0 {
			if err := c.setSkips(nil); err != nil {
				return err
			}
		}
		return c.declareTopics(ctx)
	})
}

// EmptyTopics deletes every record of the users' topics, compacted ones too, and changes nothing else.
// Offsets are not rewound, so connected clients carry on.
func (c *Cluster) EmptyTopics(ctx context.Context) error {
	return c.wholeVerb(ctx, "reset", func(ctx context.Context) error {
		leaders, err := c.userLeaders()
		if err != nil {
			return err
		}
		for _, p := range leaders {
			// Records that have yet to be committed would otherwise turn up afterwards.
			if err := p.AwaitCommit(ctx, replication.AnyEpoch, p.Log().Offsets().End); err != nil {
				return conflictf("%s has records that are not committed; mend its replicas first: %v", p, err)
			}
		}
		starts := make([]record.Offset, len(leaders))
		for i, p := range leaders {
			if starts[i], err = p.Trim(record.NoOffset); err != nil {
				return fmt.Errorf("%s: %w", p, err)
			}
		}
		for _, n := range c.nodes {
			if b := n.Broker(); b != nil {
				err = errors.Join(err, b.Store().Checkpoint())
			}
		}
		return errors.Join(err, c.awaitFollowers(ctx))
	})
}

func (c *Cluster) userLeaders() (leaders []*replication.Partition, err error) {
	for _, t := range c.image().SortedTopics() {
		if metadata.IsInternal(t.Name) {
			continue
		}
		for i, state := range t.Partitions {
			p := c.replica(state.Leader, t.Name, int32(i))
			if p == nil {
				return nil, conflictf("%s-%d has no leader; start one of the brokers %v first", t.Name, i, state.Replicas)
			}
			leaders = append(leaders, p)
		}
	}
	return leaders, nil
}
