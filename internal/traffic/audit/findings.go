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

// The codes of notes, which do not. KeyInTwoPartitions is a note too, if the lab itself placed the key.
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
	note               bool
}

// Report is sorted by code and text.
type Report struct {
	Findings, Notes []Finding
	BlindSpots      []string
}

// subject is what repeats of a finding have in common.
type subject struct{ code, client, about string }

type kind struct {
	code string
	note bool
}

type findings struct {
	all    map[subject]Finding
	counts map[kind]int
	blind  map[string]bool
	spots  []string
}

// add takes the text with the client left out: it follows `client "NAME" `.
func (f *findings) add(s subject, format string, args ...any) {
	f.count(s, newFinding(s, format, args...))
}

func newFinding(s subject, format string, args ...any) Finding {
	text := fmt.Sprintf("client %q ", s.client) + fmt.Sprintf(format, args...)
	return Finding{Code: s.code, Client: s.client, Text: text, Count: 1, note: slices.Contains(noteCodes, s.code)}
}

// count keeps the text of the first finding about a subject.
func (f *findings) count(s subject, found Finding) {
	if f.all == nil {
		f.all, f.counts = map[subject]Finding{}, map[kind]int{}
	}
	if known, repeated := f.all[s]; repeated {
		known.Count += found.Count
		f.all[s] = known
		return
	}
	k := kind{s.code, found.note}
	if f.counts[k] == maxFindingsPerCode {
		f.loseSight(s.code, fmt.Sprintf("Only the first %d of %s are listed.", maxFindingsPerCode, s.code))
		return
	}
	f.counts[k]++
	f.all[s] = found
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
	r := Report{BlindSpots: slices.Sorted(slices.Values(f.spots))}
	for _, found := range slices.SortedFunc(maps.Values(f.all), func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Code, b.Code), cmp.Compare(a.Text, b.Text))
	}) {
		if found.note {
			r.Notes = append(r.Notes, found)
		} else {
			r.Findings = append(r.Findings, found)
		}
	}
	return r
}
