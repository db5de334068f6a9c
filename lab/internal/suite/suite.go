// Package suite has the rules by which the tests of a suite share one cluster. A test begins and ends by one call each,
// so a package for a language only connects its framework's hooks.
//
//   - What a test leaves is removed when the next begins, so that it can still be looked at after a failure.
//   - Nothing is removed while any test is running.
//   - Each finding of the audit fails one test, and each test has its own draw of chaos.
package suite

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/handoff"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/client"
	"github.com/minikafka/minikafka/lab/internal/inspect"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/lab/internal/seed"
)

const (
	maxRunning   = 10_000
	maxNameBytes = 4096
)

// Parts are those of the lab that a suite uses.
type Parts struct {
	Nodes     *nodes.Set
	Client    *client.Client
	Inspector *inspect.Inspector
	Seed      *seed.Seed
	Run       *handoff.Run // The `minikafka run` that the cluster belongs to, or nil.
}

// Suite is safe for concurrent use.
type Suite struct {
	Parts
	mu clock.Mutex // Held while a test begins or ends.

	lastID  int64
	running map[int64]*test
	ended   *test             // The latest. It may be ended again, for what its teardown has done.
	chaos   *api.ChaosOptions // What was on when the running tests began. Between tests, it is held.
	isolation
}

type test struct {
	id        int64
	name      string
	longLived bool // An application outlives it.
	beganAt   time.Time
	notes     []string
	earlier   []api.Finding // They came to light between the last test and this one.
	beside    string        // Names the oldest test that was running when it began. It shares its records and chaos.
}

// New returns a suite in which no test has run.
func New(parts Parts) *Suite {
	return &Suite{Parts: parts, mu: clock.NewMutex(), running: map[int64]*test{}}
}

// Begin removes what the earlier tests have left, unless one of them is still running, and starts this test's chaos.
func (s *Suite) Begin(ctx context.Context, o api.TestOptions) (api.Test, error) {
	resets := []string{api.ResetAuto, api.ResetAll, api.ResetRecords, api.ResetNothing}
	reset, err := refusal.Choose("reset", cmp.Or(o.Reset, api.ResetAuto), resets, func(name string) string { return name })
	if err != nil {
		return api.Test{}, err
	}
	if err := cmp.Or(s.Nodes.CheckOneProcess("a test"), s.mu.LockContext(ctx)); err != nil {
		return api.Test{}, err
	}
	defer s.mu.Unlock()
	if len(s.running) == maxRunning {
		return api.Test{}, refusal.Conflictf("%d tests are running; end each test that you begin", maxRunning)
	}
	t := &test{id: s.lastID + 1, name: o.Name[:min(len(o.Name), maxNameBytes)], longLived: o.LongLived}
	if len(s.running) == 0 {
		if err := s.beginAlone(ctx, t, reset); err != nil {
			return api.Test{}, err
		}
	} else {
		t.beganAt = time.Now()
		oldest := s.running[slices.Min(slices.Collect(maps.Keys(s.running)))]
		t.beside = fmt.Sprintf("%.200q, with the id %d,", oldest.name, oldest.id)
	}
	s.lastID = t.id
	s.running[t.id] = t
	return api.Test{ID: t.id}, nil
}

func (s *Suite) beginAlone(ctx context.Context, t *test, reset string) (err error) {
	s.chaos = s.Nodes.Chaos().Options()
	s.Nodes.Chaos().Hold(s.chaos)
	if t.notes, err = s.isolate(ctx, reset, t.longLived); err != nil {
		return err
	}
	t.earlier = s.takeFindings(api.AuditOptions{})
	t.beganAt = time.Now()
	if s.chaos == nil {
		return nil
	}
	_, err = s.Nodes.Chaos().StartFor(t.name, *s.chaos)
	return err
}

// End judges a test. Called again for the test that ended last, it judges only what has happened since.
func (s *Suite) End(ctx context.Context, id int64, end api.TestEnd) (*api.Verdict, error) {
	if err := s.mu.LockContext(ctx); err != nil {
		return nil, err
	}
	defer s.mu.Unlock()
	t := s.running[id]
	if t == nil && s.ended != nil && s.ended.id == id {
		t = s.ended
	}
	if t == nil {
		return nil, refusal.NotFoundf("no test with the id %d is running", id)
	}
	wasRunning := s.running[id] != nil
	delete(s.running, id)
	s.ended = t
	if wasRunning && len(s.running) == 0 {
		s.Nodes.Chaos().Hold(s.chaos)
	}
	if len(s.running) == 0 {
		t.notes = append(t.notes, s.noteEnd(ctx, end.Failed)...)
	}
	if wasRunning && s.wasUnshaken(t) {
		t.notes = append(t.notes, api.NotShaken+": no client met a fault, so chaos has tested nothing here")
	}
	verdict := s.judge(ctx, t, end)
	t.notes, t.earlier = nil, nil
	result := handoff.Result{Test: t.name, Failed: !verdict.Passed, Findings: verdict.Findings}
	if wasRunning && s.chaos != nil {
		result.Chaos = s.Nodes.Chaos().Report()
	}
	if err := s.Run.Report(result); err != nil {
		return nil, err
	}
	return verdict, nil
}
