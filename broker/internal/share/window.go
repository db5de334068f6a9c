package share

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/protocol"
)

// This file has the rules of delivery. They do no I/O and read no clock.

// lock is a member's hold on records.
type lock struct {
	member   string
	since    time.Time
	duration time.Duration
}

// run is offsets that have fared alike. Only an acquired one has a lock.
type run struct {
	sharestate.Run
	lock
	rejected bool // Of one that is archiving. It is not stored.
}

func (r run) isLike(other run) bool {
	return r.Status == other.Status && r.Deliveries == other.Deliveries && r.lock == other.lock &&
		r.rejected == other.rejected
}

// window is the part of a partition that a group is working on. All before start is finished, and nothing after the
// last run has been delivered.
type window struct {
	start int64
	runs  []run // Without gaps, from start on.

	// These say what has happened since the window was last stored.
	changed   bool
	exhausted []sharestate.Run
}

func restore(s sharestate.State) window {
	w := window{start: s.Start}
	for _, r := range s.Runs {
		w.extendTo(r.First - 1)
		if r.Status == sharestate.Acquired {
			r.Status = sharestate.Available
		}
		w.runs = append(w.runs, run{Run: r})
	}
	w.tidy()
	return w
}

// state leaves the locks out, and with them the deliveries that are under way.
func (w *window) state() sharestate.State {
	s := sharestate.State{Start: w.start, Exhausted: w.exhausted}
	for _, r := range w.runs {
		if r.Status == sharestate.Acquired {
			r.Status, r.Deliveries = sharestate.Available, r.Deliveries-1
		}
		if r.Status.IsFinished() {
			s.Finished += int32(r.Len())
		}
		if r.Status.IsFinished() || r.Deliveries > 0 {
			s.Runs = sharestate.AppendRun(s.Runs, r.Run)
		}
	}
	return s
}

func (w *window) clone() window {
	return window{w.start, slices.Clone(w.runs), w.changed, slices.Clone(w.exhausted)}
}

// end is the offset after the window.
func (w *window) end() int64 {
	if len(w.runs) == 0 {
		return w.start
	}
	return w.runs[len(w.runs)-1].Last + 1
}

func (w *window) extendTo(last int64) {
	if end := w.end(); last >= end {
		w.runs = append(w.runs, run{Run: sharestate.Run{First: end, Last: last}})
	}
}

// find gives the index of the run that holds an offset, or else of the next.
func (w *window) find(offset int64) int {
	i, _ := slices.BinarySearchFunc(w.runs, offset, func(r run, offset int64) int {
		if r.Last < offset {
			return -1
		}
		return 1
	})
	return i
}

// splitAt makes a run begin at an offset, and gives its index.
func (w *window) splitAt(offset int64) int {
	i := w.find(offset)
	if i == len(w.runs) || w.runs[i].First >= offset {
		return i
	}
	w.runs = slices.Insert(w.runs, i, w.runs[i])
	w.runs[i].Last, w.runs[i+1].First = offset-1, offset
	return i + 1
}

// between gives the runs from first to last, for the caller to change.
func (w *window) between(first, last int64) []run {
	from, to := w.splitAt(first), w.splitAt(last+1)
	return w.runs[from:to]
}

// tidy joins neighbours that are alike, and moves the start past what is finished.
func (w *window) tidy() {
	kept := w.runs[:0]
	for _, r := range w.runs {
		n := len(kept) - 1
		switch {
		case n < 0 && r.Status.IsFinished():
			w.start = r.Last + 1
		case n >= 0 && kept[n].isLike(r):
			kept[n].Last = r.Last
		default:
			kept = append(kept, r)
		}
	}
	w.runs = kept
}

// nextAvailable is the first offset from one on that may be delivered, unless the window is full.
func (w *window) nextAvailable(from int64, maxLocks int) (offset int64, ok bool) {
	for _, r := range w.runs[w.find(from):] {
		if r.Status == sharestate.Available {
			return max(r.First, from), true
		}
	}
	return max(w.end(), from), w.end()-w.start < int64(maxLocks)
}

// skip finishes offsets at which there is nothing to deliver: markers, aborted records, and what retention or
// compaction has removed. Locked records are left to their holders.
func (w *window) skip(first, last int64) {
	if first > last {
		return
	}
	w.extendTo(last)
	runs := w.between(first, last)
	for i := range runs {
		if runs[i].Status == sharestate.Available {
			runs[i].Status, w.changed = sharestate.Archived, true
		}
	}
	w.tidy()
}

// take locks offsets that are all available and have been delivered equally often.
func (w *window) take(first, last int64, l lock) sharestate.Run {
	w.extendTo(last)
	runs := w.between(first, last)
	for i := range runs {
		runs[i].Status, runs[i].lock = sharestate.Acquired, l
		runs[i].Deliveries++
	}
	return sharestate.Run{First: first, Last: last, Status: sharestate.Acquired, Deliveries: runs[0].Deliveries}
}

// release gives back the records whose locks are picked.
func (w *window) release(settings config.ShareGroup, picks func(lock) bool) {
	for i := range w.runs {
		if r := &w.runs[i]; r.Status == sharestate.Acquired && picks(r.lock) {
			w.giveBack(r, settings)
		}
	}
	w.tidy()
}

func (w *window) giveBack(r *run, settings config.ShareGroup) {
	w.unlock(r, sharestate.Available)
	if r.Deliveries >= settings.DeliveryLimit {
		exhausted := r.Run
		exhausted.Status = sharestate.Archived
		w.exhausted = sharestate.AppendRun(w.exhausted, exhausted)
		r.Status = givenUp(settings)
	}
}

// givenUp is the status of a record that is rejected or out of deliveries.
func givenUp(settings config.ShareGroup) sharestate.Status {
	if settings.DeadLetters.Topic != "" {
		return sharestate.Archiving
	}
	return sharestate.Archived
}

func (w *window) unlock(r *run, to sharestate.Status) { r.Status, r.lock, w.changed = to, lock{}, true }

// acknowledge applies a member's verdicts. After an error the window is half changed, and must be thrown away.
func (w *window) acknowledge(acks []Ack, renewed lock, settings config.ShareGroup) error {
	for _, ack := range acks {
		switch {
		case ack.Last < w.start: // The start has passed them, so nothing is known of them any more.
			continue
		case w.start == w.end():
			return protocol.Errorf(kerr.InvalidRecordState, "Offset %d has not been delivered.", ack.First)
		case ack.Last >= w.end():
			return protocol.Errorf(kerr.InvalidRequest, "Offset %d has not been delivered.", ack.Last)
		}
		runs := w.between(ack.First, ack.Last)
		for i := range runs {
			if err := w.judge(&runs[i], ack.Verdict, renewed, settings); err != nil {
				return err
			}
		}
	}
	w.tidy()
	return nil
}

func (w *window) judge(r *run, verdict Verdict, renewed lock, settings config.ShareGroup) error {
	switch {
	case r.Status.IsFinished() || r.Status == sharestate.Archiving:
		return protocol.Errorf(kerr.InvalidRecordState, "Offset %d is finished already.", r.First)
	case r.Status != sharestate.Acquired:
		return protocol.Errorf(kerr.InvalidRecordState, "Offset %d is not locked: its lock may have expired.", r.First)
	case r.member != renewed.member:
		return protocol.Errorf(kerr.InvalidRecordState, "Offset %d is locked by another member.", r.First)
	case verdict == Accept:
		w.unlock(r, sharestate.Acknowledged)
	case verdict == Release:
		w.giveBack(r, settings)
	case verdict == Renew:
		r.lock = renewed
	case verdict == Reject:
		w.unlock(r, givenUp(settings))
		r.rejected = r.Status == sharestate.Archiving
	default:
		w.unlock(r, sharestate.Archived)
	}
	return nil
}
