package sharestate

import (
	"cmp"
	"math"
	"slices"
)

// Numbers that stand for "none".
const (
	NoOffset     = -1
	AnyEpoch     = -1
	unknownCount = -1
)

// maxExhaustedKept is how many runs that ran out of deliveries a state remembers.
const maxExhaustedKept = 20

// Status is where a record stands. The numbers are those of Kafka's records.
type Status int8

// A record is Available until it is Acquired, and returns there until it is Acknowledged or Archived.
const (
	Available    Status = 0
	Acquired     Status = 1
	Acknowledged Status = 2
	Archiving    Status = 3 // Given up on, and on its way to a dead-letter queue.
	Archived     Status = 4 // Rejected, out of deliveries, or no record at all.
)

// IsFinished reports that nothing more is to be done with the record.
func (s Status) IsFinished() bool { return s == Acknowledged || s >= Archived }

// Run is the offsets from First to Last, which have fared alike.
type Run struct {
	First, Last int64
	Status      Status
	Deliveries  int16
}

// Len counts the run's offsets.
func (r Run) Len() int64 { return r.Last - r.First + 1 }

// State is a group's progress in one partition. Its lists are never changed in place.
type State struct {
	StateEpoch, LeaderEpoch int32
	// Start is the first offset that is not finished. It is NoOffset until the group has read here.
	Start    int64
	Runs     []Run // From Start on, in order. An offset in none of them is still to be delivered for the first time.
	Finished int32 // How many offsets from Start on are.
	// Exhausted are the latest runs that ran out of deliveries. They are for people, and Kafka does not keep them.
	Exhausted []Run
	// IsFirst says that Start is where a leader has begun, and nothing has happened since. It is not stored.
	IsFirst bool
}

func (s State) merge(change State) State {
	s.LeaderEpoch, s.StateEpoch = max(s.LeaderEpoch, change.LeaderEpoch), max(s.StateEpoch, change.StateEpoch)
	s.IsFirst = s.Start == NoOffset
	if change.Start == NoOffset || change.Start >= s.Start { // Otherwise a later write has overtaken this one.
		s.Start, s.Finished = max(s.Start, change.Start), change.Finished
	}
	s.Runs = combine(slices.Concat(s.Runs, change.Runs), s.Start)
	for _, r := range change.Exhausted {
		if !slices.Contains(s.Exhausted, r) {
			s.Exhausted = append(slices.Clip(s.Exhausted), r)
		}
	}
	s.Exhausted = s.Exhausted[max(len(s.Exhausted)-maxExhaustedKept, 0):]
	return s
}

// combine sorts runs and cuts them off at start. Where they overlap, the one that has come furthest counts, so the
// order in which writes arrive does not matter.
func combine(runs []Run, start int64) (combined []Run) {
	runs = slices.DeleteFunc(runs, func(r Run) bool { return r.First > r.Last || r.Last == math.MaxInt64 })
	var edges []int64
	for _, r := range runs {
		edges = append(edges, max(r.First, start, 0), max(r.Last+1, start, 0))
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	// The runs claim the pieces between the edges, the strongest first. free leads past the pieces that are taken.
	slices.SortFunc(runs, func(a, b Run) int {
		return cmp.Or(cmp.Compare(b.Deliveries, a.Deliveries), cmp.Compare(b.Status, a.Status))
	})
	owners, free := make([]*Run, len(edges)), make([]int, len(edges))
	for i, r := range runs {
		from, _ := slices.BinarySearch(edges, r.First)
		to, _ := slices.BinarySearch(edges, r.Last+1)
		for piece := from; piece < to; {
			if owners[piece] == nil {
				owners[piece], free[piece] = &runs[i], piece+1
			}
			piece, free[piece] = free[piece], max(free[piece], to)
		}
	}
	for piece, owner := range owners {
		if owner != nil {
			combined = AppendRun(combined, Run{edges[piece], edges[piece+1] - 1, owner.Status, owner.Deliveries})
		}
	}
	return combined
}

// AppendRun adds a run to a list, or extends the last one if the new one continues it.
func AppendRun(runs []Run, r Run) []Run {
	if n := len(runs) - 1; n >= 0 && runs[n] == (Run{runs[n].First, r.First - 1, r.Status, r.Deliveries}) {
		runs[n].Last = r.Last
		return runs
	}
	return append(runs, r)
}
