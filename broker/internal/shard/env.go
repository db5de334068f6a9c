package shard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/internal/clock"
)

// Env is a machine's way out. Unless a method says otherwise, it may be called only during an event.
type Env struct {
	lease         Lease
	journal       Journal
	tasks         *tasks
	logger        *slog.Logger
	commitTimeout time.Duration
	ctx           context.Context // Ends with the machine.
	discard       func()          // Ends the machine and loads another.

	// eventMu is held during an event, whose write may wait for the disk.
	eventMu   clock.Mutex
	end       int64
	changes   []Record
	proposals []proposal
	timers    map[*time.Timer]struct{}
}

type proposal struct {
	batch Batch
	apply func()
}

// Lease is the term in which this node leads the shard. Tasks may call it too.
func (e *Env) Lease() Lease { return e.lease }

// Record notes a change that the machine has made already. The changes of one event make one batch.
func (e *Env) Record(r Record) { e.changes = append(e.changes, r) }

// Propose asks for a batch to be written after this event's changes, and for apply to be called only if that works.
// A refusal then costs nothing, where a refused Record costs a reload.
func (e *Env) Propose(batch Batch, apply func()) {
	e.proposals = append(e.proposals, proposal{batch, apply})
}

// Timer is a deadline of a machine. The zero value is not set. It must not be copied once set.
type Timer struct {
	pending *time.Timer
	due     time.Time
}

// IsSet reports whether the timer is running.
func (t *Timer) IsSet() bool { return t.pending != nil }

// Due is when the timer will fire, and zero if it is not set.
func (t *Timer) Due() time.Time { return t.due }

// Schedule sets t, in place of any earlier deadline, to run an event after d of monotonic time.
func (e *Env) Schedule(t *Timer, d time.Duration, event func()) {
	e.Cancel(t)
	if e.timers == nil {
		e.timers = map[*time.Timer]struct{}{}
		e.stopTimersAtEnd()
	}
	var timer *time.Timer
	fire := func() {
		if t.pending == timer { // Otherwise it was cancelled while it waited for the lock.
			e.Cancel(t)
			event()
		}
	}
	timer = time.AfterFunc(d, func() {
		e.tasks.start(func() { _ = e.Run(fire) }) // An error means that the machine is gone.
	})
	t.pending, t.due, e.timers[timer] = timer, time.Now().Add(d), struct{}{}
}

// Cancel stops t, if it is set.
func (e *Env) Cancel(t *Timer) {
	if t.pending != nil {
		t.pending.Stop()
		delete(e.timers, t.pending)
		*t = Timer{}
	}
}

// stopTimersAtEnd keeps distant deadlines from holding a retired machine in memory.
func (e *Env) stopTimersAtEnd() {
	e.Go(func(ctx context.Context) {
		<-ctx.Done()
		e.eventMu.Lock()
		defer e.eventMu.Unlock()
		for timer := range e.timers {
			timer.Stop()
		}
	})
}

// Go starts a task beside the machine. Its context ends with the machine, and it gets back in through Run.
func (e *Env) Go(task func(context.Context)) { e.tasks.start(func() { task(e.ctx) }) }

// Run is for tasks. It runs an event and writes its records.
func (e *Env) Run(event func()) error {
	_, err := e.run(event)
	return err
}

// AwaitReplicated is for tasks. It waits until all that the machine has written is replicated.
func (e *Env) AwaitReplicated(ctx context.Context) error {
	end, err := e.run(func() {})
	if err != nil {
		return err
	}
	return e.awaitCommitted(ctx, end)
}

func (e *Env) run(event func()) (end int64, err error) {
	e.eventMu.Lock()
	defer e.eventMu.Unlock()
	if e.ctx.Err() != nil {
		return 0, kerr.NotCoordinator
	}
	defer func() {
		if broken := recover(); broken != nil {
			e.logger.Error("a coordinator broke an invariant, and will load its state again",
				"partition", e.lease.Partition, "panic", broken, "stack", string(debug.Stack()))
			e.discard()
			err = kerr.UnknownServerError
		}
	}()
	event()
	err = e.flush()
	return e.end, err
}

func (e *Env) flush() error {
	changes, proposals := e.changes, e.proposals
	e.changes, e.proposals = nil, nil
	if len(changes) > 0 {
		if err := e.append(Batch{Records: changes}); err != nil {
			e.logger.Warn("cannot write the coordinator's state, and will load it again",
				"partition", e.lease.Partition, "error", err)
			e.discard()
			return err
		}
	}
	for _, proposed := range proposals {
		if err := e.append(proposed.batch); err != nil {
			return err
		}
		proposed.apply()
	}
	return nil
}

func (e *Env) append(batch Batch) error {
	end, err := e.journal.Append(batch)
	if err != nil {
		return forClient(err)
	}
	e.end = end
	return nil
}

func (e *Env) awaitCommitted(ctx context.Context, end int64) error {
	ctx, cancel := context.WithTimeout(ctx, e.commitTimeout)
	defer cancel()
	return forClient(e.journal.AwaitCommitted(ctx, end))
}

// forClient gives an error without a code the one that makes clients look for the coordinator and try again.
func forClient(err error) error {
	if _, coded := errors.AsType[*kerr.Error](err); err == nil || coded {
		return err
	}
	return fmt.Errorf("%w: %w", kerr.CoordinatorNotAvailable, err)
}
