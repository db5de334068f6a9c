package shard

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/internal/clock"
)

// A load that fails is tried again, ever more slowly: its cause may be a passing one, such as a lack of open files.
const (
	minLoadBackoff = 100 * time.Millisecond
	maxLoadBackoff = 30 * time.Second
)

// shard is one led partition. It outlives its machines, of which it has one at a time.
type shard[M Machine] struct {
	runtime *Runtime[M]
	lease   Lease
	journal Journal
	ctx     context.Context // Ends with the lease.
	resign  context.CancelFunc
	current atomic.Pointer[incarnation[M]]
}

// incarnation is one machine, from its load until the lease ends or a write fails.
type incarnation[M Machine] struct {
	loaded  chan struct{} // Closed once the other fields are set.
	env     *Env
	machine M
}

func newShard[M Machine](r *Runtime[M], lease Lease, journal Journal) *shard[M] {
	s := &shard[M]{runtime: r, lease: lease, journal: journal}
	s.ctx, s.resign = context.WithCancel(context.Background())
	s.reload(0)
	return s
}

// reload replaces the machine, after a pause.
func (s *shard[M]) reload(pause time.Duration) {
	next := &incarnation[M]{loaded: make(chan struct{})}
	s.current.Store(next)
	s.runtime.tasks.start(func() {
		for clock.Sleep(s.ctx, pause) {
			err := s.load(next)
			if err == nil || s.ctx.Err() != nil {
				return
			}
			pause = min(max(2*pause, minLoadBackoff), maxLoadBackoff)
			s.runtime.options.Logger.Error("cannot load the coordinator's state",
				"partition", s.lease.Partition, "error", err, "retry_in", pause)
		}
	})
}

func (s *shard[M]) load(next *incarnation[M]) error {
	options := s.runtime.options
	env := &Env{
		lease: s.lease, journal: s.journal, tasks: &s.runtime.tasks, logger: options.Logger,
		commitTimeout: options.CommitTimeout, eventMu: clock.NewMutex(),
	}
	machine := options.New(env)
	end, err := s.journal.Replay(s.ctx, machine.Replay)
	if err != nil {
		return err
	}
	ctx, retire := context.WithCancel(s.ctx)
	env.ctx, env.end = ctx, end
	env.discard = func() {
		s.reload(minLoadBackoff) // The pause keeps a journal that refuses every write from spinning us.
		retire()
	}
	if _, err := env.run(machine.Start); err == nil {
		next.env, next.machine = env, machine
		close(next.loaded)
	}
	return nil
}

// run waits briefly for a machine and gives it an event. It returns the journal's end after the event.
func (s *shard[M]) run(ctx context.Context, event func(M)) (*Env, int64, error) {
	current := s.current.Load()
	select {
	case <-current.loaded:
	default:
		select {
		case <-current.loaded:
		case <-s.ctx.Done():
			return nil, 0, kerr.NotCoordinator
		case <-ctx.Done():
			return nil, 0, kerr.CoordinatorLoadInProgress
		case <-time.After(loadPatience):
			return nil, 0, kerr.CoordinatorLoadInProgress
		}
	}
	end, err := current.env.run(func() { event(current.machine) })
	return current.env, end, err
}
