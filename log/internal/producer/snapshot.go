package producer

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/protocol/record"
)

// A snapshot is a version, a CRC of the rest, a count, and one entry for each producer.
const (
	snapshotVersion = 1
	crcAt           = 2
	countAt         = 6
	entriesAt       = 10
	entryBytes      = 46
)

var errDamaged = errors.New("damaged producer snapshot")

func checksum(snapshot []byte) uint32 {
	return crc32.Checksum(snapshot[countAt:], crc32.MakeTable(crc32.Castagnoli))
}

// Snapshot encodes the state as Kafka does, which keeps only the last batch of each producer.
func (s *State) Snapshot() []byte {
	be := binary.BigEndian
	out := make([]byte, entriesAt, entriesAt+entryBytes*len(s.entries))
	be.PutUint16(out, snapshotVersion)
	be.PutUint32(out[countAt:], uint32(len(s.entries)))
	for _, id := range slices.Sorted(maps.Keys(s.entries)) {
		e := s.entries[id]
		last, ok := e.Last()
		if !ok {
			last = Written{LastSequence: record.NoSequence, BaseOffset: record.NoOffset, LastOffset: record.NoOffset}
		}
		out = be.AppendUint64(out, uint64(id))
		out = be.AppendUint16(out, uint16(e.Epoch))
		out = be.AppendUint32(out, uint32(last.LastSequence))
		out = be.AppendUint64(out, uint64(last.LastOffset))
		out = be.AppendUint32(out, uint32(last.LastOffset-last.BaseOffset))
		out = be.AppendUint64(out, uint64(e.LastTimestamp))
		out = be.AppendUint32(out, uint32(e.CoordinatorEpoch))
		out = be.AppendUint64(out, uint64(e.TransactionStart))
	}
	be.PutUint32(out[crcAt:], checksum(out))
	return out
}

// Restore reads a snapshot.
func Restore(snapshot []byte) (State, error) {
	be := binary.BigEndian
	if len(snapshot) < entriesAt || be.Uint16(snapshot) != snapshotVersion ||
		be.Uint32(snapshot[crcAt:]) != checksum(snapshot) ||
		int64(be.Uint32(snapshot[countAt:]))*entryBytes != int64(len(snapshot)-entriesAt) {
		return State{}, errDamaged
	}
	var s State
	for b := range slices.Chunk(snapshot[entriesAt:], entryBytes) {
		id := int64(be.Uint64(b))
		if s.entries[id] != nil { // Its transaction would be open twice, and end only once.
			return State{}, errDamaged
		}
		e := s.entry(id)
		e.Epoch = int16(be.Uint16(b[8:]))
		e.LastTimestamp = int64(be.Uint64(b[26:]))
		e.CoordinatorEpoch = int32(be.Uint32(b[34:]))
		e.TransactionStart = record.Offset(be.Uint64(b[38:]))
		sequence, offset, delta := be.Uint32(b[10:]), record.Offset(be.Uint64(b[14:])), be.Uint32(b[22:])
		if offset >= 0 {
			const sequenceBits = 1<<31 - 1
			e.batches[0] = Written{
				BaseSequence: int32((sequence - delta) & sequenceBits), LastSequence: int32(sequence),
				BaseOffset: offset - record.Offset(delta), LastOffset: offset, Timestamp: e.LastTimestamp,
			}
			e.count = 1
		}
		if e.TransactionStart >= 0 {
			s.open = append(s.open, e.TransactionStart)
		}
	}
	slices.Sort(s.open)
	return s, nil
}
