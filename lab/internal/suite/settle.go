package suite

import (
	"context"
	"fmt"
	"time"

	"github.com/minikafka/minikafka/lab/internal/inspect"
)

const (
	// commitPatience outlasts the 5 s between the automatic commits of most clients.
	commitPatience = 6 * time.Second
	// settleLimit bounds the wait for groups that keep committing, and never finish.
	settleLimit = 30 * time.Second
)

// stuckGroups remembers the groups that a wait was in vain for, so that they slow no later test.
type stuckGroups struct {
	at map[string]int64 // By id, the sum of its commits then. A group whose commits have moved on gets another chance.
	// neverCommitted says that one of them had no commit at all. Tests that leave such a consumer open tend to make a new
	// group each.
	neverCommitted bool
}

// progressOf is -1 for a group that has committed nothing.
func progressOf(w *inspect.Work) int64 {
	sum := int64(-1)
	for _, p := range w.Partitions {
		if p.Committed != nil {
			sum += 1 + *p.Committed
		}
	}
	return sum
}

func (s *stuckGroups) has(w *inspect.Work) bool {
	at, listed := s.at[w.ID]
	return listed && at == progressOf(w) || s.neverCommitted && progressOf(w) < 0
}

// settle waits for the chosen groups to finish their work, and returns a note on each that did not.
func (s *Suite) settle(ctx context.Context, chosen func(*inspect.Work) bool) (notes []string) {
	waiting, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	var behind []inspect.Work
	movedAt, lastProgress := time.Now(), int64(0)
	s.Inspector.Until(waiting, "", func() bool {
		works, _ := s.Inspector.Works(ctx) // If they cannot be looked at, there is nothing to wait for.
		behind = nil
		awaited, progress := 0, int64(0)
		for _, w := range works {
			if !w.Connected || !chosen(&w) || !w.HasRecordsLeft {
				continue
			}
			behind = append(behind, w)
			if !s.stuck.has(&w) {
				awaited++
				progress += progressOf(&w)
			}
		}
		if progress != lastProgress {
			movedAt, lastProgress = time.Now(), progress
		}
		return awaited == 0 || time.Since(movedAt) > commitPatience
	})
	stuck := stuckGroups{at: map[string]int64{}, neverCommitted: s.stuck.neverCommitted}
	for id, at := range s.stuck.at {
		if s.before.groups[id] || s.after.groups[id] {
			stuck.at[id] = at
		}
	}
	for _, w := range behind {
		stuck.at[w.ID] = progressOf(&w)
		stuck.neverCommitted = stuck.neverCommitted || progressOf(&w) < 0
		notes = append(notes, fmt.Sprintf("group %q did not finish its work before the topics were emptied (%s), so its "+
			"output may land in a later test; minikafka explain --group says why", w.ID, w.Behind))
	}
	s.stuck = stuck
	return notes
}
