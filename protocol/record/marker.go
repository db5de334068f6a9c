package record

import (
	"encoding/binary"
	"fmt"
)

// Marker ends a producer's transaction on one partition. It travels as the only record of a control batch.
type Marker struct {
	ProducerID       int64
	ProducerEpoch    int16
	CoordinatorEpoch int32
	Commit           bool
}

// A marker's key is a version and one of these types. Its value is a version and the coordinator's epoch.
const (
	abortType  = 0
	commitType = 1

	markerKeyBytes   = 4
	markerValueBytes = 6
)

// Batch returns the control batch that carries the marker.
func (m Marker) Batch(unixMs int64) Batch {
	key := [markerKeyBytes]byte{3: abortType}
	if m.Commit {
		key[3] = commitType
	}
	var b Builder
	b.SetProducer(m.ProducerID, m.ProducerEpoch, NoSequence)
	*b.header.flags() |= transactionalBit | controlBit
	b.Add(unixMs, key[:], binary.BigEndian.AppendUint32([]byte{0, 0}, uint32(m.CoordinatorEpoch)))
	return b.Build()
}

// Marker reads the marker of a control batch. It fails for one that compaction has emptied.
func (b Batch) Marker() (Marker, error) {
	s := b.Skim()
	defer s.Close()
	r := &s.Record
	if !b.IsControl() || !s.Next() || len(r.Key) < markerKeyBytes || len(r.Value) < markerValueBytes ||
		binary.BigEndian.Uint16(r.Key[2:]) > commitType {
		return Marker{}, fmt.Errorf("%w: the batch at offset %d holds no transaction marker", ErrInvalid, b.BaseOffset())
	}
	return Marker{
		ProducerID:       b.ProducerID(),
		ProducerEpoch:    b.ProducerEpoch(),
		CoordinatorEpoch: int32(binary.BigEndian.Uint32(r.Value[2:])),
		Commit:           r.Key[3] == commitType,
	}, nil
}
