// Package shardtest holds what the tests of the coordinators share: a journal in memory, and a runner for stories.
package shardtest

import (
	"context"
	"slices"
	"sync"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// Journal is a shard.Journal in memory, in which each batch takes one offset. The zero value works.
type Journal struct {
	mu          sync.Mutex
	batches     []shard.Batch
	refusal     error
	stalled     chan struct{} // Closed when the stall ends.
	stalledFrom int64
	leaderEpoch int32
}

// NextLease returns the argument with which a runtime leads the journal, as partition 0 of 1, in a new epoch.
func (j *Journal) NextLease() map[shard.Lease]shard.Journal {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.leaderEpoch++
	return map[shard.Lease]shard.Journal{{LeaderEpoch: j.leaderEpoch}: j}
}

// Replay visits every batch, once all are committed.
func (j *Journal) Replay(ctx context.Context, visit func(shard.Batch) error) (int64, error) {
	batches := j.Batches()
	if err := j.AwaitCommitted(ctx, int64(len(batches))); err != nil {
		return 0, err
	}
	for _, batch := range batches {
		if err := visit(batch); err != nil {
			return 0, err
		}
	}
	return int64(len(batches)), nil
}

// Append adds a batch, unless the journal has been told to refuse.
func (j *Journal) Append(batch shard.Batch) (int64, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.refusal != nil {
		return 0, j.refusal
	}
	j.batches = append(j.batches, batch)
	return int64(len(j.batches)), nil
}

// AwaitCommitted waits only for batches that were appended during a stall.
func (j *Journal) AwaitCommitted(ctx context.Context, end int64) error {
	j.mu.Lock()
	stalled, from := j.stalled, j.stalledFrom
	j.mu.Unlock()
	if stalled == nil || end <= from {
		return nil
	}
	select {
	case <-stalled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Batches returns all that has been appended.
func (j *Journal) Batches() []shard.Batch {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.batches)
}

// Refuse makes every append fail with err, or with nil work again.
func (j *Journal) Refuse(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.refusal = err
}

// Stall stops replication until resume is called.
func (j *Journal) Stall() (resume func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	stalled := make(chan struct{})
	j.stalled, j.stalledFrom = stalled, int64(len(j.batches))
	return func() { close(stalled) }
}

// Compact keeps only the last record of each key. It is for journals without transactions.
func (j *Journal) Compact() {
	j.mu.Lock()
	defer j.mu.Unlock()
	seen := map[string]bool{}
	j.batches = slices.Clone(j.batches)
	for i, batch := range slices.Backward(j.batches) {
		j.batches[i].Records = nil
		for _, r := range slices.Backward(batch.Records) {
			if !seen[string(r.Key)] {
				seen[string(r.Key)] = true
				j.batches[i].Records = slices.Insert(j.batches[i].Records, 0, r)
			}
		}
	}
}

// Forget drops the batches, so that a benchmark counts only the machine's memory. The journal is then of no more use.
func (j *Journal) Forget() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.batches = nil
}
