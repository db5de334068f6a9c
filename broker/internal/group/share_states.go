package group

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/protocol"
)

// This file makes, resets and deletes the states of share groups, which other coordinators keep. Each change is one
// event that plans it, calls to those coordinators, and one event that notes the outcome.

const (
	stateRetryInterval = time.Second
	stateCallsAtOnce   = 16
	stateCallsTimeout  = 10 * time.Second
)

// ShareStates is the share coordinators, wherever they are.
type ShareStates interface {
	Initialize(ctx context.Context, k sharestate.Key, stateEpoch int32, start int64) error
	Delete(ctx context.Context, k sharestate.Key) error
}

// groupLocks lets one change of a group's states run at a time.
type groupLocks struct {
	mu    sync.Mutex
	taken map[string]chan struct{} // Each is closed when its lock is released.
}

func (t *groupLocks) alone(ctx context.Context, groupID string, change func() error) error {
	t.mu.Lock()
	for t.taken[groupID] != nil {
		other := t.taken[groupID]
		t.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return kerr.CoordinatorNotAvailable
		}
		t.mu.Lock()
	}
	if t.taken == nil {
		t.taken = map[string]chan struct{}{}
	}
	t.taken[groupID] = make(chan struct{})
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		close(t.taken[groupID])
		delete(t.taken, groupID)
	}()
	return change()
}

// callEach makes a call for each partition, and returns the errors.
func callEach(
	ctx context.Context, groupID string, partitions []partition, call func(context.Context, sharestate.Key) error,
) map[partition]error {
	ctx, cancel := context.WithTimeout(ctx, stateCallsTimeout)
	defer cancel()
	outcomes := make([]error, len(partitions))
	var calls sync.WaitGroup
	for worker := range min(len(partitions), stateCallsAtOnce) {
		calls.Go(func() {
			for i := worker; i < len(partitions); i += stateCallsAtOnce {
				p := partitions[i]
				outcomes[i] = call(ctx, sharestate.Key{Group: groupID, TopicID: p.topicID, Partition: p.index})
			}
		})
	}
	calls.Wait()
	failures := map[partition]error{}
	for i, err := range outcomes {
		if err != nil {
			failures[partitions[i]] = err
		}
	}
	return failures
}

func unknownStarts(partitions partitionSet) map[partition]int64 {
	starts := map[partition]int64{}
	for p := range partitions {
		starts[p] = sharestate.NoOffset
	}
	return starts
}

// initialize gives partitions new states. Each attempt has an epoch of its own, so one that arrives late is refused.
func (c *Coordinator) initialize(
	ctx context.Context, groupID string, plan func(*machine) (*shareGroup, map[partition]int64, error),
) (failures map[partition]error, err error) {
	var starts map[partition]int64
	var epoch int32
	if err := c.shards.Do(ctx, groupID, func(m *machine) error {
		g, planned, err := plan(m)
		if err != nil {
			return err
		}
		for p := range planned {
			if !g.initialized.has(p) {
				g.initializing[p] = 0
			}
		}
		g.bumpEpoch()
		g.storeStates()
		starts, epoch = planned, g.epoch
		return nil
	}); err != nil {
		return nil, err
	}
	partitions := slices.SortedFunc(maps.Keys(starts), comparePartitions)
	failures = callEach(ctx, groupID, partitions, func(ctx context.Context, k sharestate.Key) error {
		return c.options.ShareStates.Initialize(ctx, k, epoch, starts[partition{k.TopicID, k.Partition}])
	})
	return failures, c.noteStates(ctx, groupID, func(g *shareGroup) {
		for _, p := range partitions {
			if failures[p] == nil {
				delete(g.initializing, p)
				g.initialized[p] = 0
			} else if time.Now().After(g.retryAt) {
				g.retryAt = time.Now().Add(stateRetryInterval)
				g.Logger.Warn("cannot store the state of a share group", "group", g.id, "error", failures[p])
			}
		}
	})
}

func (c *Coordinator) noteStates(ctx context.Context, groupID string, note func(*shareGroup)) error {
	return c.shards.Do(context.WithoutCancel(ctx), groupID, func(m *machine) error {
		g, err := m.shareGroup(groupID, false)
		if err == nil {
			note(g)
			g.storeStates()
			g.computeTarget()
		}
		return err
	})
}

func (m *machine) emptyShareGroup(id string, create bool) (*shareGroup, error) {
	g, err := m.shareGroup(id, create)
	if err == nil && !g.isEmpty() {
		return nil, protocol.Errorf(kerr.NonEmptyGroup, "Group %s has members; stop them first.", id)
	}
	return g, err
}

// SharedPartitions lists the partitions in which a share group has a state. Any other group has none.
func (c *Coordinator) SharedPartitions(ctx context.Context, groupID string) (shared []TopicPartition, err error) {
	err = c.shards.Do(ctx, groupID, func(m *machine) error {
		if g, ok := membershipAs[*shareGroup](m.find(groupID)); ok {
			shared = g.view().Shared
		}
		return nil
	})
	return shared, err
}

// ResetShare moves a share group that has no members, and need not exist, and forgets all deliveries in those
// partitions. It gives the outcome of each offset.
func (c *Coordinator) ResetShare(ctx context.Context, groupID string, offsets []Offset) (outcomes []error, err error) {
	if groupID == "" {
		return nil, kerr.InvalidGroupID
	}
	starts := map[partition]int64{}
	for _, o := range offsets {
		starts[partition{o.TopicID, o.Partition}] = o.Offset
	}
	err = c.stateChanges.alone(ctx, groupID, func() error {
		failures, err := c.initialize(ctx, groupID, func(m *machine) (*shareGroup, map[partition]int64, error) {
			g, err := m.emptyShareGroup(groupID, true)
			return g, starts, err
		})
		for _, o := range offsets {
			outcomes = append(outcomes, failures[partition{o.TopicID, o.Partition}])
		}
		return err
	})
	return outcomes, err
}

// DeleteShareOffsets makes a share group that has no members forget some topics. It gives the outcome of each.
func (c *Coordinator) DeleteShareOffsets(ctx context.Context, groupID string, topicIDs [][16]byte,
) (outcomes map[[16]byte]error, err error) {
	if groupID == "" {
		return nil, kerr.InvalidGroupID
	}
	outcomes = map[[16]byte]error{}
	for _, id := range topicIDs {
		outcomes[id] = protocol.Errorf(kerr.UnknownTopicOrPartition, "The group has no offsets in this topic.")
	}
	err = c.stateChanges.alone(ctx, groupID, func() error {
		failures, err := c.deleteStates(ctx, groupID, func(p partition) bool {
			_, asked := outcomes[p.topicID]
			if asked {
				outcomes[p.topicID] = nil
			}
			return asked
		})
		for p, failure := range failures {
			outcomes[p.topicID] = failure
		}
		return err
	})
	return outcomes, err
}

// deleteStates first marks the partitions as initializing. Should it stop half-way, they get new states when they are
// next needed.
func (c *Coordinator) deleteStates(ctx context.Context, groupID string, picks func(partition) bool,
) (failures map[partition]error, err error) {
	var picked []partition
	if err := c.shards.Do(ctx, groupID, func(m *machine) error {
		g, err := m.emptyShareGroup(groupID, false)
		if err != nil {
			return err
		}
		for p := range g.withState() {
			if _, exists := g.Catalog().TopicByID(p.topicID); exists && picks(p) {
				picked, g.initializing[p] = append(picked, p), 0
				delete(g.initialized, p)
			}
		}
		g.storeStates()
		return nil
	}); err != nil {
		return nil, err
	}
	failures = callEach(ctx, groupID, picked, c.options.ShareStates.Delete)
	return failures, c.noteStates(ctx, groupID, func(g *shareGroup) {
		for _, p := range picked {
			if failures[p] == nil {
				delete(g.initializing, p)
			}
		}
	})
}

// deleteShare removes a share group after its states.
func (c *Coordinator) deleteShare(ctx context.Context, groupID string) error {
	return c.stateChanges.alone(ctx, groupID, func() error {
		failures, err := c.deleteStates(ctx, groupID, func(partition) bool { return true })
		if err = cmp.Or(err, cmp.Or(slices.Collect(maps.Values(failures))...)); err != nil {
			return err
		}
		return c.shards.Do(ctx, groupID, func(m *machine) error {
			g, err := m.emptyShareGroup(groupID, false)
			if err == nil {
				g.delete()
			}
			return err
		})
	})
}
