// Package record reads, checks and builds Kafka's record batches (magic 2, KIP-98).
//
// A batch has the same bytes in a Produce request, in a segment file and in a Fetch response, so this package works
// on those bytes in place. Nothing here trusts a length that it reads, and memory stays bounded however far a
// compressed batch expands.
//
// Programs that embed a broker use package lab. This one is exported to be read.
package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"math"
)

// Offset is a record's place in its partition.
type Offset int64

// LeaderEpoch counts the leaderships of a partition.
type LeaderEpoch int32

// What Kafka writes where there is no value.
const (
	NoOffset      Offset      = -1
	NoLeaderEpoch LeaderEpoch = -1
	NoTimestamp   int64       = -1
	NoProducerID  int64       = -1
	NoSequence    int32       = -1
)

// The ways in which a batch can be refused. Each is named after the Kafka error that a client gets for it.
var (
	ErrCorrupt          = errors.New("corrupt record batch")      // CORRUPT_MESSAGE
	ErrInvalid          = errors.New("invalid record")            // INVALID_RECORD
	ErrInvalidTimestamp = errors.New("invalid timestamp")         // INVALID_TIMESTAMP
	ErrTooLarge         = errors.New("record batch is too large") // MESSAGE_TOO_LARGE
)

// Where each field of the header begins.
const (
	atBaseOffset      = 0
	atLength          = 8
	atLeaderEpoch     = 12
	atMagic           = 16
	atCRC             = 17
	atAttributes      = 21 // The CRC covers everything from here on.
	atLastOffsetDelta = 23
	atBaseTimestamp   = 27
	atMaxTimestamp    = 35
	atProducerID      = 43
	atProducerEpoch   = 51
	atBaseSequence    = 53
	atCount           = 57

	// HeaderBytes is the size of a batch without records.
	HeaderBytes = 61

	lengthEnd = atLeaderEpoch // The length counts the bytes after itself.
	magic     = 2
)

// Bits of the attributes.
const (
	codecBits        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
	deleteHorizonBit = 0x40
)

// Batch is a view of one batch's bytes. The header's accessors need only the first HeaderBytes of it.
type Batch []byte

func (b Batch) int32At(at int) int32 { return int32(binary.BigEndian.Uint32(b[at:])) }
func (b Batch) int64At(at int) int64 { return int64(binary.BigEndian.Uint64(b[at:])) }

func (b Batch) putInt32(at int, v int32) { binary.BigEndian.PutUint32(b[at:], uint32(v)) }
func (b Batch) putInt64(at int, v int64) { binary.BigEndian.PutUint64(b[at:], uint64(v)) }

// flags is the low byte of the attributes. The high one is unused.
func (b Batch) flags() *byte { return &b[atAttributes+1] }

// SizeBytes is the size of the whole batch, as its header states it.
func (b Batch) SizeBytes() int64 { return lengthEnd + int64(b.int32At(atLength)) }

// BaseOffset is the offset of the first record that the batch was written with.
func (b Batch) BaseOffset() Offset { return Offset(b.int64At(atBaseOffset)) }

// LastOffset is the offset of the last record that the batch was written with. Compaction does not change it.
func (b Batch) LastOffset() Offset { return b.BaseOffset() + Offset(b.int32At(atLastOffsetDelta)) }

// NextOffset is the offset that follows the batch.
func (b Batch) NextOffset() Offset { return b.LastOffset() + 1 }

// LeaderEpoch is the epoch of the leader that appended the batch.
func (b Batch) LeaderEpoch() LeaderEpoch { return LeaderEpoch(b.int32At(atLeaderEpoch)) }

// Codec is how the records are compressed.
func (b Batch) Codec() Codec { return Codec(*b.flags() & codecBits) }

// IsLogAppendTime reports whether every record has the broker's time, which MaxTimestamp holds.
func (b Batch) IsLogAppendTime() bool { return *b.flags()&logAppendTimeBit != 0 }

// IsTransactional reports whether the batch is part of a transaction, or its marker.
func (b Batch) IsTransactional() bool { return *b.flags()&transactionalBit != 0 }

// IsControl reports whether the batch holds a marker instead of data.
func (b Batch) IsControl() bool { return *b.flags()&controlBit != 0 }

// DeleteHorizon is the time from which the cleaner may drop the batch's tombstones or marker (KIP-534).
func (b Batch) DeleteHorizon() (unixMs int64, ok bool) {
	return b.int64At(atBaseTimestamp), *b.flags()&deleteHorizonBit != 0
}

// MaxTimestamp is the newest timestamp in the batch, in Unix milliseconds.
func (b Batch) MaxTimestamp() int64 { return b.int64At(atMaxTimestamp) }

// ProducerID names the idempotent producer that sent the batch. It is negative if there is none.
func (b Batch) ProducerID() int64 { return b.int64At(atProducerID) }

// ProducerEpoch is the epoch of that producer.
func (b Batch) ProducerEpoch() int16 { return int16(binary.BigEndian.Uint16(b[atProducerEpoch:])) }

// BaseSequence is the producer's number for the first record.
func (b Batch) BaseSequence() int32 { return b.int32At(atBaseSequence) }

// LastSequence is the producer's number for the last record. Sequences wrap to 0 after the largest int32.
func (b Batch) LastSequence() int32 {
	if b.BaseSequence() == NoSequence {
		return NoSequence
	}
	return (b.BaseSequence() + b.int32At(atLastOffsetDelta)) & math.MaxInt32
}

// Count is the number of records in the batch.
func (b Batch) Count() int32 { return b.int32At(atCount) }

// SetBaseOffset moves the batch to an offset. The CRC does not cover it.
func (b Batch) SetBaseOffset(o Offset) { b.putInt64(atBaseOffset, int64(o)) }

// SetProducer makes the batch an idempotent producer's, in its first epoch, and works out the CRC again.
func (b Batch) SetProducer(id int64, baseSequence int32) {
	b.putInt64(atProducerID, id)
	binary.BigEndian.PutUint16(b[atProducerEpoch:], 0)
	b.putInt32(atBaseSequence, baseSequence)
	b.seal()
}

// SetLeaderEpoch stamps the batch with the epoch of its leader. The CRC does not cover it.
func (b Batch) SetLeaderEpoch(e LeaderEpoch) { b.putInt32(atLeaderEpoch, int32(e)) }

// setLogAppendTime gives every record the broker's time, and redoes the CRC.
func (b Batch) setLogAppendTime(unixMs int64) {
	*b.flags() |= logAppendTimeBit
	b.putInt64(atMaxTimestamp, unixMs)
	b.seal()
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (b Batch) checksum() int32 { return int32(crc32.Checksum(b[atAttributes:], castagnoli)) }

func (b Batch) seal() { b.putInt32(atCRC, b.checksum()) }

// CheckCRC returns ErrCorrupt if the batch does not match its checksum.
func (b Batch) CheckCRC() error {
	if stored, computed := b.int32At(atCRC), b.checksum(); stored != computed {
		return fmt.Errorf("%w: its CRC is %d, but its bytes give %d", ErrCorrupt, uint32(stored), uint32(computed))
	}
	return nil
}

// CheckHeader returns ErrCorrupt unless b begins with something that can be a batch's header.
func (b Batch) CheckHeader() error {
	switch {
	case len(b) < HeaderBytes:
		return fmt.Errorf("%w: %d bytes are too few for a header", ErrCorrupt, len(b))
	case b[atMagic] != magic:
		return fmt.Errorf("%w: its magic byte is %d, not %d", ErrCorrupt, int8(b[atMagic]), magic)
	case b.SizeBytes() < HeaderBytes:
		return fmt.Errorf("%w: its size of %d bytes is less than a header's", ErrCorrupt, b.SizeBytes())
	}
	return nil
}

// Cut takes the first batch off a run of batches. If the run ends inside that batch, as a Fetch response may,
// the batch is nil and there is no error. It does not check the CRC.
func Cut(run []byte) (first Batch, rest []byte, err error) {
	if len(run) < HeaderBytes {
		return nil, run, nil
	}
	if err := Batch(run).CheckHeader(); err != nil {
		return nil, run, err
	}
	size := Batch(run).SizeBytes()
	if size > int64(len(run)) {
		return nil, run, nil
	}
	return run[:size:size], run[size:], nil
}

// Batches yields the whole batches at the front of a run, and an error if it meets bytes that are no batch.
func Batches(run []byte) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		for {
			b, rest, err := Cut(run)
			if b == nil && err == nil || !yield(b, err) || err != nil {
				return
			}
			run = rest
		}
	}
}
