package simulation

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
)

// sighting is a value at an offset, as a client was told or as a replica holds it.
type sighting struct {
	partition int32
	offset    int64
	value     string
}

type transaction struct {
	values      []string
	commitAsked bool
	committed   bool // The commit was acknowledged.
}

type consumerName struct {
	partition     int32
	committedOnly bool
}

// history is all that the clients saw.
type history struct {
	mu                                sync.Mutex
	acknowledged, read, readCommitted []sighting
	transactions, tableChanges        []*transaction
	positions                         map[consumerName]int64
	lastCommit                        int64
	unknownCommits                    map[int64]bool
	holds                             []hold
	failures                          []error
}

func newHistory() *history {
	return &history{positions: map[consumerName]int64{}, lastCommit: -1, unknownCommits: map[int64]bool{}}
}

func (h *history) locked(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

func (h *history) note(list *[]sighting, s ...sighting) {
	h.locked(func() { *list = append(*list, s...) })
}
func (h *history) begin(t *transaction) {
	h.locked(func() { h.transactions = append(h.transactions, t) })
}
func (h *history) advance(c consumerName, to int64) { h.locked(func() { h.positions[c] = to }) }
func (h *history) fail(err error)                   { h.locked(func() { h.failures = append(h.failures, err) }) }

func (h *history) noteCommit(offset int64, acknowledged bool) {
	h.locked(func() {
		h.unknownCommits[offset] = !acknowledged
		if acknowledged {
			h.lastCommit = offset
		}
	})
}

// violation begins the message of everything that the checker finds, as opposed to a fault in the simulation.
const violation = "VIOLATION"

// check compares the history with the records that are stored in the end, and with the group's offset.
func (h *history) check(stored []sighting, groupOffset int64) error {
	err := errors.Join(append(h.failures,
		checkOnceInOrder(stored),
		checkStored("acknowledged", h.acknowledged, stored),
		checkStored("read", h.read, stored),
		checkStored("read", h.readCommitted, stored),
		checkRead(stored, h.read),
		h.checkTransactions(),
	)...)
	if groupOffset != h.lastCommit && !h.unknownCommits[groupOffset] {
		err = errors.Join(err, fmt.Errorf("the group's offset is %d, but %d was acknowledged", groupOffset, h.lastCommit))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", violation, err)
	}
	return nil
}

// checkOnceInOrder relies on the values of each producer rising, and beginning with its name and a dash.
func checkOnceInOrder(stored []sighting) error {
	last := map[string]string{}
	for _, s := range stored {
		name, _, _ := strings.Cut(s.value, "-")
		name = fmt.Sprint(name, "@", s.partition)
		if s.value <= last[name] {
			return fmt.Errorf("duplicated or reordered: %+v follows %s", s, last[name])
		}
		last[name] = s.value
	}
	return nil
}

// checkStored finds a record that was lost, and an offset that has had two values.
func checkStored(how string, seen, stored []sighting) error {
	have := setOf(stored)
	for _, s := range seen {
		if !have[s] {
			return fmt.Errorf("lost or replaced: %+v was %s, and is not stored there", s, how)
		}
	}
	return nil
}

func checkRead(stored, read []sighting) error {
	have := setOf(read)
	for _, s := range stored {
		if !have[s] {
			return fmt.Errorf("never readable: %+v", s)
		}
	}
	return nil
}

func setOf(sightings []sighting) map[sighting]bool {
	set := map[sighting]bool{}
	for _, s := range sightings {
		set[s] = true
	}
	return set
}

// checkTransactions also catches a late EndTxn: it would commit the next transaction early, or abort a part of it.
func (h *history) checkTransactions() error {
	visible := map[string]bool{}
	for _, s := range h.readCommitted {
		visible[s.value] = true
	}
	for _, t := range h.transactions {
		seen := 0
		for _, value := range t.values {
			if visible[value] {
				seen++
			}
		}
		switch {
		case seen > 0 && !t.commitAsked:
			return fmt.Errorf("aborted read: %v was never committed", t.values)
		case seen < len(t.values) && (seen > 0 || t.committed):
			return fmt.Errorf("torn or lost transaction: %d of %v were read", seen, t.values)
		}
	}
	return nil
}

func TestTheCheckerNamesEachKindOfViolation(t *testing.T) {
	a, b, inTxn := sighting{0, 0, "p0-1"}, sighting{0, 1, "p0-2"}, sighting{1, 0, "t-1-1"}
	all := []sighting{a, b, inTxn}
	for want, spoil := range map[string]func(h *history, stored *[]sighting, offset *int64){
		"":                 func(*history, *[]sighting, *int64) {},
		"was acknowledged": func(h *history, _ *[]sighting, _ *int64) { h.note(&h.acknowledged, sighting{0, 2, "p0-3"}) },
		"was read":         func(h *history, _ *[]sighting, _ *int64) { h.note(&h.read, sighting{0, 1, "other"}) },
		"duplicated":       func(_ *history, s *[]sighting, _ *int64) { *s = append(*s, sighting{0, 2, b.value}) },
		"never readable":   func(h *history, _ *[]sighting, _ *int64) { h.read = all[:1] },
		"aborted read": func(h *history, _ *[]sighting, _ *int64) {
			*h.transactions[0] = transaction{values: []string{inTxn.value}}
		},
		"lost transaction": func(h *history, _ *[]sighting, _ *int64) { h.readCommitted = all[:2] },
		"group's offset":   func(_ *history, _ *[]sighting, offset *int64) { *offset = 6 },
	} {
		h, stored, offset := newHistory(), []sighting{a, b, inTxn}, int64(7)
		h.note(&h.acknowledged, all...)
		h.note(&h.read, all...)
		h.note(&h.readCommitted, all...)
		h.begin(&transaction{values: []string{inTxn.value}, commitAsked: true, committed: true})
		h.noteCommit(7, true)
		spoil(h, &stored, &offset)
		if err := h.check(stored, offset); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
