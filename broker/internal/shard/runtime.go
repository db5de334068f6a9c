// Package shard runs the state machines of a coordinator, one for each partition of its internal topic that this node
// leads. A machine sees one event at a time and does no I/O: it asks its Env for writes and timers. At all times:
//   - No reply leaves before everything that its shard had written by then is replicated.
//   - A machine's state is never ahead of its journal between events. If a write fails, the machine is built anew.
//   - An empty shard has no goroutine and no timer, and no shard wakes unless its machine has set a timer.
package shard

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// How long a request waits for its shard to load, and for the topic to be created. Both mostly take far less than the
// back-off that an error costs a client.
const (
	loadPatience     = 500 * time.Millisecond
	creationPatience = 50 * time.Millisecond
)

// Machine is the state of one shard.
type Machine interface {
	// Replay applies a batch that was written earlier.
	Replay(Batch) error
	// Start is the first event after the last Replay.
	Start()
}

// Options configure a Runtime.
type Options[M Machine] struct {
	New           func(*Env) M
	CommitTimeout time.Duration
	Logger        *slog.Logger
}

// Runtime holds the shards of one internal topic.
type Runtime[M Machine] struct {
	options Options[M]
	tasks   tasks

	mu         sync.Mutex
	partitions int32
	created    chan struct{} // Closed when the topic appears, and nil while it exists.
	shards     map[int32]*shard[M]
}

// New returns a runtime that leads nothing yet.
func New[M Machine](options Options[M]) *Runtime[M] {
	return &Runtime[M]{options: options, created: make(chan struct{}), shards: map[int32]*shard[M]{}}
}

// Lead says how many partitions the topic has and which of them this node leads. It starts to load the new ones and
// drops all others, and never blocks.
func (r *Runtime[M]) Lead(partitions int32, led map[Lease]Journal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.partitions = partitions
	if partitions > 0 && r.created != nil {
		close(r.created)
		r.created = nil
	} else if partitions == 0 && r.created == nil {
		r.created = make(chan struct{})
	}
	for partition, s := range r.shards {
		if led[s.lease] == nil {
			s.resign()
			delete(r.shards, partition)
		}
	}
	for lease, journal := range led {
		if r.shards[lease.Partition] == nil {
			r.shards[lease.Partition] = newShard(r, lease, journal)
		}
	}
}

// Close drops every shard, answers the requests that wait, and waits for its goroutines.
func (r *Runtime[M]) Close() {
	r.Lead(0, nil)
	r.tasks.close()
}

// Do runs an event on the shard that holds key, and returns once its outcome is replicated. Its error, or else the
// event's, is a *kerr.Error or wraps one.
func (r *Runtime[M]) Do(ctx context.Context, key string, event func(M) error) error {
	return r.DoIn(ctx, r.partitionFor(ctx, key), event)
}

// DoIn is Do for the shard of a given partition.
func (r *Runtime[M]) DoIn(ctx context.Context, partition int32, event func(M) error) error {
	s, err := r.shard(partition)
	if err != nil {
		return err
	}
	var refusal error
	env, end, err := s.run(ctx, func(m M) { refusal = event(m) })
	if err != nil {
		return err
	}
	if err := env.awaitCommitted(ctx, end); err != nil {
		return err
	}
	return refusal
}

// Ask is Do for a request that the machine may hold, and answer during a later event. The machine sends one reply on
// the channel, which never blocks it.
func Ask[M Machine, Reply any](
	ctx context.Context, r *Runtime[M], key string, event func(M, chan<- Reply) error,
) (Reply, error) {
	var none Reply
	s, err := r.shard(r.partitionFor(ctx, key))
	if err != nil {
		return none, err
	}
	var refusal error
	replies := make(chan Reply, 1)
	env, _, err := s.run(ctx, func(m M) { refusal = event(m, replies) })
	if err != nil {
		return none, err
	}
	if refusal != nil {
		return none, refusal
	}
	select {
	case reply := <-replies:
		return reply, env.AwaitReplicated(ctx) // The event that replied may still be writing.
	case <-env.ctx.Done():
		return none, kerr.NotCoordinator
	case <-ctx.Done():
		return none, kerr.NotCoordinator
	}
}

// Peek runs an event on the shard that holds key without waiting for replication, so that operators can look at a
// shard whose replicas are in trouble.
func (r *Runtime[M]) Peek(ctx context.Context, key string, event func(M) error) error {
	s, err := r.shard(r.partitionFor(ctx, key))
	if err != nil {
		return err
	}
	var refusal error
	if _, _, err := s.run(ctx, func(m M) { refusal = event(m) }); err != nil {
		return err
	}
	return refusal
}

// Each is Peek for every shard, in order. It reports a shard that it had to skip, unless that one has just moved away.
func (r *Runtime[M]) Each(ctx context.Context, event func(M)) error {
	r.mu.Lock()
	shards := maps.Clone(r.shards)
	r.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, loadPatience) // For all of them together.
	defer cancel()
	var skipped error
	for _, partition := range slices.Sorted(maps.Keys(shards)) {
		if _, _, err := shards[partition].run(ctx, event); err != nil && !errors.Is(err, kerr.NotCoordinator) {
			skipped = err
		}
	}
	return skipped
}

// partitionFor waits a moment for a topic that is not there: the broker that named us may have heard of it first.
func (r *Runtime[M]) partitionFor(ctx context.Context, key string) int32 {
	r.mu.Lock()
	created := r.created
	r.mu.Unlock()
	if created != nil {
		select {
		case <-created:
		case <-ctx.Done():
		case <-time.After(creationPatience):
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return PartitionFor(key, max(r.partitions, 1))
}

func (r *Runtime[M]) shard(partition int32) (*shard[M], error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.shards[partition]; s != nil {
		return s, nil
	}
	return nil, kerr.NotCoordinator
}

// tasks counts goroutines. Unlike a bare WaitGroup, it lets a timer ask for one while close is waiting.
type tasks struct {
	mu      sync.Mutex
	closed  bool
	running sync.WaitGroup
}

func (t *tasks) start(task func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.running.Go(task)
	}
}

func (t *tasks) close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.running.Wait()
}
