package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// The codes of findings, which fail a run.
const (
	DuplicateWrite       = "duplicate-write"
	ReorderedWrite       = "reordered-write"
	AcknowledgedThenLost = "acknowledged-then-lost"
	SkippedByCommit      = "skipped-by-commit"
	ExpiredUnread        = "expired-unread"
	KeyInTwoPartitions   = "key-in-two-partitions"
	AbandonedTransaction = "abandoned-transaction"
)

// The codes of notes, which do not.
const (
	DeliveredAgain    = "delivered-again"
	NeverLeftGroup    = "never-left-group"
	ProducerPerRecord = "producer-per-record"
)

var noteCodes = []string{DeliveredAgain, NeverLeftGroup, ProducerPerRecord}

// Codes lists those of findings and of notes.
func Codes() []string {
	return append([]string{
		DuplicateWrite, ReorderedWrite, AcknowledgedThenLost, SkippedByCommit, ExpiredUnread, KeyInTwoPartitions,
		AbandonedTransaction,
	}, noteCodes...)
}

// maxFindingsPerCode keeps one mistake from crowding out the others.
const maxFindingsPerCode = 200

// Finding is one mistake of one client, told by the first time that it was made.
type Finding struct {
	Code, Client, Text string
	Count              int
}

// Report is sorted by code and text.
type Report struct {
	Findings, Notes []Finding
	BlindSpots      []string
}

// subject is what repeats of a finding have in common.
type subject struct{ code, client, about string }

type findings struct {
	all    map[subject]Finding
	counts map[string]int // By code.
	blind  map[string]bool
	spots  []string
}

// add takes the text with the client left out: it follows `client "NAME" `.
func (f *findings) add(s subject, format string, args ...any) {
	if f.all == nil {
		f.all, f.counts = map[subject]Finding{}, map[string]int{}
	}
	known, repeated := f.all[s]
	if !repeated {
		if f.counts[s.code] == maxFindingsPerCode {
			f.loseSight(s.code, fmt.Sprintf("Only the first %d of %s are listed.", maxFindingsPerCode, s.code))
			return
		}
		f.counts[s.code]++
		known.Code, known.Client = s.code, s.client
		known.Text = fmt.Sprintf("client %q ", s.client) + fmt.Sprintf(format, args...)
	}
	known.Count++
	f.all[s] = known
}

func (f *findings) loseSight(of, text string) {
	if f.blind == nil {
		f.blind = map[string]bool{}
	}
	if !f.blind[of] {
		f.blind[of], f.spots = true, append(f.spots, text)
	}
}

func (f *findings) clone() findings {
	return findings{maps.Clone(f.all), maps.Clone(f.counts), maps.Clone(f.blind), slices.Clone(f.spots)}
}

func (f *findings) report() Report {
	r := Report{BlindSpots: f.spots}
	for _, found := range slices.SortedFunc(maps.Values(f.all), func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Code, b.Code), cmp.Compare(a.Text, b.Text))
	}) {
		if slices.Contains(noteCodes, found.Code) {
			r.Notes = append(r.Notes, found)
		} else {
			r.Findings = append(r.Findings, found)
		}
	}
	return r
}
