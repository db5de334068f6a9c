// Package keymap is the cleaner's map from each key to the offset of its newest record.
//
// Like Kafka's, it holds a hash in place of each key, so its size does not depend on theirs. The hash has 96 bits and
// a random seed: among a billion keys, the odds that any two collide are below one in a hundred billion.
package keymap

import (
	"hash/maphash"
	"math"
	"math/bits"

	"github.com/minikafka/minikafka/protocol/record"
)

const (
	// bytesPerSlot is what Kafka's map spends, so a buffer holds as many keys here as there. A slot takes 16 bytes,
	// and the other 8 pay for the table of half the size that exists beside the last one while the map grows.
	bytesPerSlot = 24
	firstSlots   = 1 << 10
	// easyLoad is the load at which the map grows while it still may. Probes are short below it.
	easyLoad = 0.6
)

type slot struct {
	high  uint64
	low   uint32
	delta uint32 // The offset less the map's base, plus one. Zero marks a free slot.
}

// Map takes memory as keys arrive, up to its buffer's size.
type Map struct {
	seeds    [2]maphash.Seed
	base     record.Offset
	slots    []slot
	keys     int
	maxKeys  int
	maxSlots int
	halvings int // The table has maxSlots >> halvings slots.
	growAt   int

	prefetched uint32 // Keeps the compiler from dropping the loads of Prefetch.
}

// New returns a map for offsets from base on. It is full when loadFactor of the buffer's slots are taken.
func New(base record.Offset, bufferBytes int64, loadFactor float64) *Map {
	m := &Map{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, base: base}
	m.maxSlots = int(min(max(bufferBytes/bytesPerSlot, 2), math.MaxInt32))
	m.maxKeys = min(max(int(float64(m.maxSlots)*loadFactor), 1), m.maxSlots-1) // A free slot ends every probe.
	m.halvings = bits.Len(uint(m.maxSlots/firstSlots)) + 1
	m.grow()
	return m
}

func (m *Map) grow() {
	old := m.slots
	m.halvings--
	m.slots = make([]slot, m.maxSlots>>m.halvings)
	m.growAt = int(float64(len(m.slots)) * easyLoad)
	for _, s := range old {
		if s.delta != 0 {
			*m.find(s.high, s.low) = s
		}
	}
}

// Entry is a record's key, hashed, and its offset.
type Entry struct {
	Offset record.Offset
	high   uint64
	low    uint32
}

// Entry hashes a key for this map.
func (m *Map) Entry(key []byte, offset record.Offset) Entry {
	return Entry{offset, maphash.Bytes(m.seeds[0], key), uint32(maphash.Bytes(m.seeds[1], key))}
}

// Prefetch brings the slots of some entries into the processor's cache. Nearly every lookup in a large map misses the
// cache, and in this tight loop the misses overlap instead of coming one after another.
func (m *Map) Prefetch(entries []Entry) {
	var sum uint32
	for i := range entries {
		sum += m.slots[m.home(entries[i].high)].delta
	}
	m.prefetched = sum
}

func (m *Map) home(high uint64) uint64 {
	i, _ := bits.Mul64(high, uint64(len(m.slots)))
	return i
}

// find returns the slot that has the hash, or the free one where it belongs.
func (m *Map) find(high uint64, low uint32) *slot {
	i := m.home(high)
	for {
		if s := &m.slots[i]; s.delta == 0 || s.high == high && s.low == low {
			return s
		}
		i++
		if i == uint64(len(m.slots)) {
			i = 0
		}
	}
}

// Put notes a key's newest offset. It returns false, and changes nothing, if the map has no room for it.
func (m *Map) Put(e Entry) bool {
	if e.Offset-m.base >= math.MaxUint32 {
		return false
	}
	if m.keys >= m.growAt && m.halvings > 0 {
		m.grow()
	}
	s := m.find(e.high, e.low)
	if s.delta == 0 {
		if m.keys == m.maxKeys {
			return false
		}
		m.keys++
	}
	*s = slot{e.high, e.low, uint32(e.Offset-m.base) + 1}
	return true
}

// Superseded reports whether the map knows of a newer record with the same key.
func (m *Map) Superseded(e Entry) bool {
	s := m.find(e.high, e.low)
	return s.delta != 0 && m.base+record.Offset(s.delta-1) > e.Offset
}
