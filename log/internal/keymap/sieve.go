package keymap

import (
	"math/bits"
	"slices"

	"github.com/minikafka/minikafka/protocol/record"
)

// Sieve tells which runs of offsets hold no key's newest record. It takes a byte for each slot of its map at most.
type Sieve struct {
	base, end record.Offset
	shift     int // Each cell stands for 1 << shift offsets.
	cells     []bool
}

// Sieve sums up a map that has been given every keyed record from its base up to end.
func (m *Map) Sieve(end record.Offset) Sieve {
	offsets := max(end-m.base, 0)
	s := Sieve{base: m.base, end: end, shift: bits.Len64(uint64(offsets) / uint64(len(m.slots)))}
	s.cells = make([]bool, offsets>>s.shift+1)
	for _, slot := range m.slots {
		if slot.delta != 0 {
			s.cells[(slot.delta-1)>>s.shift] = true
		}
	}
	return s
}

// Lacks reports whether it is sure that the map has no offset from first to last.
func (s *Sieve) Lacks(first, last record.Offset) bool {
	return first >= s.base && last < s.end &&
		!slices.Contains(s.cells[(first-s.base)>>s.shift:(last-s.base)>>s.shift+1], true)
}
