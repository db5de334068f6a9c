// Package sharestate is the share coordinator of KIP-932. It keeps in __share_group_state how far each share group has
// come in each partition, so that a partition's next leader can go on from there. At all times:
//   - A write from before a reset, or from a leader that has been succeeded, is refused.
//   - Each record that it writes holds a whole state, so the topic can be compacted.
//   - Locks are not stored: after a failover, the records that were locked are delivered again.
package sharestate

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

const (
	// MaxRuns keeps a state well within one record of the topic.
	MaxRuns = 25_000
	// maxStates bounds the memory of one shard.
	maxStates = 100_000
	// sweepInterval is how often a shard that holds any state drops those of deleted topics.
	sweepInterval = 5 * time.Minute
)

// Key names a partition as one group reads it.
type Key struct {
	Group     string
	TopicID   metadata.UUID
	Partition int32
}

// String is the key by which the coordinator is found.
func (k Key) String() string { return fmt.Sprintf("%s:%s:%d", k.Group, k.TopicID, k.Partition) }

// Options are what a Coordinator needs from its broker.
type Options struct {
	Exists       func(topicID metadata.UUID, partition int32) bool
	WriteTimeout time.Duration
	Clock        clock.Clock
	Logger       *slog.Logger
}

// Coordinator serves the states whose partitions of __share_group_state this node leads.
type Coordinator struct {
	shards *shard.Runtime[*machine]
}

// machine is the states of one shard.
type machine struct {
	*Options
	env    *shard.Env
	states map[Key]snapshot
	sweep  shard.Timer
}

// New returns a coordinator that leads nothing yet.
func New(options Options) *Coordinator {
	return &Coordinator{shard.New(shard.Options[*machine]{
		New:           func(env *shard.Env) *machine { return &machine{Options: &options, env: env} },
		CommitTimeout: options.WriteTimeout, Logger: options.Logger,
	})}
}

// Lead says how many partitions __share_group_state has, and which of them this node leads.
func (c *Coordinator) Lead(partitions int32, led map[shard.Lease]shard.Journal) {
	c.shards.Lead(partitions, led)
}

// Close answers the requests that wait, and waits for the coordinator's goroutines.
func (c *Coordinator) Close() { c.shards.Close() }

func (c *Coordinator) do(ctx context.Context, k Key, event func(*machine) error) error {
	return c.shards.Do(ctx, k.String(), func(m *machine) error {
		switch {
		case k.Partition < 0:
			return protocol.Errorf(kerr.InvalidRequest, "The partition cannot be negative.")
		case !m.Exists(k.TopicID, k.Partition):
			return kerr.UnknownTopicOrPartition
		}
		return event(m)
	})
}

// Initialize makes a state, or replaces it with one that begins at start, which may be NoOffset.
func (c *Coordinator) Initialize(ctx context.Context, k Key, stateEpoch int32, start int64) error {
	return c.do(ctx, k, func(m *machine) error {
		old, exists := m.states[k]
		switch {
		case k.Group == "" || len(k.Group) > maxGroupBytes:
			return kerr.InvalidGroupID
		case stateEpoch != AnyEpoch && old.StateEpoch > stateEpoch:
			return kerr.FencedStateEpoch
		case !exists && len(m.states) >= maxStates:
			return protocol.Errorf(kerr.PolicyViolation,
				"A partition of %s holds %d states; delete some share groups.", metadata.ShareStateTopic, maxStates)
		}
		fresh := State{StateEpoch: stateEpoch, LeaderEpoch: old.LeaderEpoch, Start: max(start, NoOffset)}
		if fresh.Start == NoOffset {
			fresh.Finished = unknownCount
		}
		m.store(k, fresh)
		return nil
	})
}

// Read is for a partition's leader. From then on, the writes of earlier leaders are refused.
func (c *Coordinator) Read(ctx context.Context, k Key, leaderEpoch int32) (s State, err error) {
	err = c.do(ctx, k, func(m *machine) (err error) {
		if s, err = m.stateFor(k, leaderEpoch); err == nil && leaderEpoch > s.LeaderEpoch {
			s.LeaderEpoch = leaderEpoch
			m.store(k, s)
		}
		return err
	})
	return s, err
}

// Write merges what has changed into a state.
func (c *Coordinator) Write(ctx context.Context, k Key, change State) error {
	return c.do(ctx, k, func(m *machine) error {
		s, err := m.stateFor(k, change.LeaderEpoch)
		if err != nil {
			return err
		}
		if change.StateEpoch != AnyEpoch && change.StateEpoch < s.StateEpoch {
			return kerr.FencedStateEpoch
		}
		s = s.merge(change)
		if len(s.Runs) > MaxRuns {
			return protocol.Errorf(kerr.InvalidRequest, "A state may have %d batches.", MaxRuns)
		}
		m.store(k, s)
		return nil
	})
}

func (m *machine) stateFor(k Key, leaderEpoch int32) (State, error) {
	switch s, exists := m.states[k]; {
	case !exists:
		return State{}, protocol.Errorf(kerr.InvalidRequest, "The share group has not been given this partition.")
	case leaderEpoch != AnyEpoch && leaderEpoch < s.LeaderEpoch:
		return State{}, kerr.FencedLeaderEpoch
	default:
		return s.State, nil
	}
}

// Summary reads a state and fences nobody. One that does not exist starts at NoOffset.
func (c *Coordinator) Summary(ctx context.Context, k Key) (State, error) {
	s := State{Start: NoOffset, Finished: unknownCount}
	err := c.do(ctx, k, func(m *machine) error {
		if found, exists := m.states[k]; exists {
			s = found.State
		}
		return nil
	})
	return s, err
}

// Delete removes a state, if there is one.
func (c *Coordinator) Delete(ctx context.Context, k Key) error {
	return c.do(ctx, k, func(m *machine) error {
		m.erase(k)
		return nil
	})
}

// States lists those of the wanted groups, for people. Shards that are loading are left out.
func (c *Coordinator) States(ctx context.Context, wanted func(group string) bool) map[Key]State {
	states := map[Key]State{}
	_ = c.shards.Each(ctx, func(m *machine) {
		for k, s := range m.states {
			if wanted(k.Group) {
				states[k] = s.State
			}
		}
	})
	return states
}

func (m *machine) store(k Key, s State) {
	next := snapshot{State: s, writtenAt: m.Clock.Now().UnixMilli()}
	if old, exists := m.states[k]; exists {
		next.epoch = old.epoch + 1
	}
	m.env.Propose(shard.Batch{Records: []shard.Record{{Key: k.encode(), Value: next.encode()}}}, func() {
		m.set(k, next)
		m.scheduleSweep()
	})
}

func (m *machine) set(k Key, s snapshot) {
	if m.states == nil {
		m.states = map[Key]snapshot{}
	}
	m.states[k] = s
}

func (m *machine) erase(k Key) {
	if _, exists := m.states[k]; exists {
		m.env.Propose(shard.Batch{Records: []shard.Record{{Key: k.encode()}}}, func() { delete(m.states, k) })
	}
}

func (m *machine) scheduleSweep() {
	if len(m.states) == 0 || m.sweep.IsSet() {
		return
	}
	m.env.Schedule(&m.sweep, sweepInterval, func() {
		for k := range m.states {
			if !m.Exists(k.TopicID, k.Partition) {
				m.erase(k)
			}
		}
		m.scheduleSweep()
	})
}
