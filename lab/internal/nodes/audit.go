package nodes

import (
	"iter"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/traffic/audit"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// Audit reports what the application got wrong.
type Audit struct{ set *Set }

// Audit returns the verbs of the audit.
func (s *Set) Audit() Audit { return Audit{s} }

// On reports that the brokers are watching.
func (a Audit) On() bool { return a.set.auditor != nil }

// Waives reports whether a code was waived from the start.
func (a Audit) Waives(code string) bool { return slices.Contains(a.set.options.Waive, code) }

func (a Audit) checkOn() error {
	if !a.On() {
		return refusal.Conflictf("the audit is off; start minikafka with --audit")
	}
	return a.set.CheckOneProcess("the audit")
}

func checkCodes(codes []string) ([]string, error) {
	return chooseEach("code", codes, append(audit.Codes(), api.NotShaken))
}

func chooseEach[T ~string](what string, names []string, choices []T) (chosen []T, _ error) {
	for _, name := range names {
		choice, err := refusal.Choose(what, name, choices, func(c T) string { return string(c) })
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, choice)
	}
	return chosen, nil
}

// Report gives all that was found since the start, or since Clear.
func (a Audit) Report(o api.AuditOptions) (*api.Audit, error) {
	waived, err := checkCodes(slices.Concat(a.set.options.Waive, o.Waive))
	if err != nil {
		return nil, err
	}
	if err := a.checkOn(); err != nil {
		return nil, err
	}
	found := a.set.auditor.Report(o.Final)
	out := &api.Audit{Waived: []api.Finding{}, BlindSpots: append([]string{}, found.BlindSpots...)}
	sift := func(all []audit.Finding) []api.Finding {
		kept := []api.Finding{}
		for _, f := range all {
			list := &kept
			if slices.Contains(waived, f.Code) {
				list = &out.Waived
			}
			*list = append(*list, api.Finding{Code: f.Code, ClientID: f.Client, Text: f.Text, Count: f.Count})
		}
		return kept
	}
	out.Findings, out.Notes = sift(found.Findings), sift(found.Notes)
	return out, nil
}

// Clear drops the findings, and the evidence for further ones.
func (a Audit) Clear() error {
	err := a.checkOn()
	if err == nil {
		a.set.auditor.Clear()
	}
	return err
}

// leaderLogs implements audit.Cluster.
type leaderLogs struct{ set *Set }

func (l leaderLogs) of(p audit.Partition) *log.Log {
	if state := l.set.Metadata().TopicByID(p.TopicID).Partition(p.Index); state != nil {
		if replica := l.set.replica(state.Leader, p.Topic, p.Index); replica != nil {
			return replica.Log()
		}
	}
	return nil
}

func (l leaderLogs) Since(t time.Time) time.Duration { return l.set.clock.Since(t) }

func (l leaderLogs) Start(p audit.Partition) int64 {
	if leader := l.of(p); leader != nil {
		return int64(leader.Offsets().Start)
	}
	return 0
}

func (l leaderLogs) End(p audit.Partition) int64 {
	if leader := l.of(p); leader != nil {
		return int64(leader.Offsets().End)
	}
	return 0
}

func (l leaderLogs) EpochEnd(p audit.Partition, epoch int32) (end int64, known bool) {
	leader := l.of(p)
	if leader == nil {
		return 0, false
	}
	_, offset := leader.EndOfEpoch(record.LeaderEpoch(epoch))
	return int64(offset), offset != record.NoOffset
}

func (l leaderLogs) Offsets(p audit.Partition, from, to int64) iter.Seq[int64] {
	const chunkBytes = 64 << 10
	return func(yield func(int64) bool) {
		leader := l.of(p)
		for leader != nil && from < to {
			found, err := leader.Read(record.Offset(from), chunkBytes, true, log.ToLastStable)
			if err != nil {
				return
			}
			data, err := found.AppendTo(nil)
			found.Release()
			if err != nil || int64(found.Next) <= from {
				return
			}
			for offset := range committedOffsets(data, found.Aborted) {
				if offset >= from && offset < to && !yield(offset) {
					return
				}
			}
			from = int64(found.Next)
		}
		if from >= to {
			yield(to)
		}
	}
}

func committedOffsets(batches []byte, uncommitted log.Transactions) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for b, err := range record.Batches(batches) {
			if err != nil {
				return
			}
			aborted, _ := uncommitted.Fate(b)
			if !aborted && !b.IsControl() && !yieldOffsets(b, yield) {
				return
			}
		}
	}
}

func yieldOffsets(b record.Batch, yield func(int64) bool) bool {
	s := b.Skim()
	defer s.Close()
	for s.Next() {
		if !yield(int64(s.Record.Offset)) {
			return false
		}
	}
	return true
}
