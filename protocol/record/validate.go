package record

import (
	"fmt"
	"math"
)

const (
	// maxBlamed is the most records that one refusal names. The batch fails as a whole either way.
	maxBlamed = 10_000
	// maxReencodedRecordBytes bounds the one record that is held in memory while its batch changes codec.
	maxReencodedRecordBytes = 128 << 20
)

// Rules is what a topic asks of the batches that are written to it.
type Rules struct {
	NowMs          int64 // The broker's time, in Unix milliseconds.
	MaxBatchBytes  int64 // max.message.bytes
	MaxRecordBytes int64 // max.decompressed.message.bytes
	NeedKeys       bool  // The topic is compacted.
	LogAppendTime  bool  // The broker's time replaces the producer's, and the two bounds do not apply.
	MaxBeforeMs    int64 // message.timestamp.before.max.ms
	MaxAfterMs     int64 // message.timestamp.after.max.ms
	// Reencode asks that batches be stored with Compression, whatever codec they come in.
	Reencode    bool
	Compression Compression
	// Internal allows what only a coordinator may write: markers, and a producer id without sequences.
	Internal bool
}

// Blame names one record of a refused batch.
type Blame struct {
	Index   int32
	Message string
}

// RecordsError refuses a batch for the sake of some of its records (KIP-467).
// It matches ErrInvalidTimestamp if a timestamp is among the causes, and otherwise ErrInvalid.
type RecordsError struct {
	Records []Blame
	cause   error
}

func (e *RecordsError) Error() string {
	return fmt.Sprintf("%v: record %d of the batch: %s", e.cause, e.Records[0].Index, e.Records[0].Message)
}

func (e *RecordsError) Unwrap() error { return e.cause }

// Validate checks the records of one partition in a Produce request, and returns the batch to store: data itself,
// patched in place, or a new one if it had to be encoded again. Only its offset and leader epoch remain to be set.
func Validate(data []byte, rules *Rules) (Batch, error) {
	b, err := Only(data)
	if err != nil {
		return nil, err
	}
	if err := rules.checkSize(len(b)); err != nil {
		return nil, err
	}
	if err := b.CheckCRC(); err != nil {
		return nil, err
	}
	if err := rules.checkHeader(b); err != nil {
		return nil, err
	}
	maxTimestamp, numbered, err := rules.checkRecords(b)
	if err != nil {
		return nil, err
	}
	if !numbered || rules.Reencode && !b.IsControl() && rules.Compression.Codec != b.Codec() {
		if b, err = rules.reencode(b); err != nil {
			return nil, err
		}
	}
	if rules.LogAppendTime {
		b.setLogAppendTime(rules.NowMs)
	} else if b.IsLogAppendTime() || b.MaxTimestamp() != maxTimestamp {
		*b.flags() &^= logAppendTimeBit
		b.putInt64(atMaxTimestamp, maxTimestamp)
		b.seal()
	}
	return b, nil
}

// Only returns the one batch that a Produce request may hold for a partition. It does not check the CRC.
func Only(data []byte) (Batch, error) {
	if len(data) > atMagic && data[atMagic] < magic && Batch(data).SizeBytes() > atMagic {
		return nil, fmt.Errorf("%w: it is in message format %d, and only format %d is stored",
			ErrInvalid, data[atMagic], magic)
	}
	b, rest, err := Cut(data)
	if err != nil {
		return nil, err
	}
	if b == nil {
		return nil, fmt.Errorf("%w: the request holds no whole batch for the partition", ErrInvalid)
	}
	if second, _, err := Cut(rest); err != nil {
		return nil, err
	} else if second != nil {
		return nil, fmt.Errorf("%w: the request holds more than one batch for the partition", ErrInvalid)
	}
	return b, nil
}

func (r *Rules) checkSize(sizeBytes int) error {
	if int64(sizeBytes) > r.MaxBatchBytes {
		return fmt.Errorf("%w: it has %d bytes, and max.message.bytes is %d", ErrTooLarge, sizeBytes, r.MaxBatchBytes)
	}
	return nil
}

func (r *Rules) checkHeader(b Batch) error {
	switch offsets := int64(b.int32At(atLastOffsetDelta)) + 1; {
	case b.BaseOffset() != 0 && !r.Internal:
		return fmt.Errorf("%w: the batch's base offset is %d, and a producer must send 0", ErrInvalid, b.BaseOffset())
	case b.Count() <= 0 || int64(b.Count()) != offsets:
		return fmt.Errorf("%w: the batch counts %d records and spans %d offsets", ErrInvalid, b.Count(), offsets)
	case r.Internal:
		return nil
	case b.IsControl():
		return fmt.Errorf("%w: only a coordinator may write a control batch", ErrInvalid)
	case b.ProducerID() >= 0 && b.BaseSequence() < 0:
		return fmt.Errorf("%w: producer %d sent the sequence number %d", ErrInvalid, b.ProducerID(), b.BaseSequence())
	}
	return nil
}

// checkRecords walks the batch. It reports the newest timestamp, and whether the offsets run from 0 without a gap.
func (r *Rules) checkRecords(b Batch) (maxTimestamp int64, numbered bool, err error) {
	s := b.Skim()
	defer s.Close()
	s.Limit(r.MaxRecordBytes)
	earliest, latest := r.NowMs-r.MaxBeforeMs, r.NowMs+min(r.MaxAfterMs, math.MaxInt64-r.NowMs)
	needKeys, base := r.NeedKeys && !b.IsControl(), b.BaseOffset()
	maxTimestamp, numbered = NoTimestamp, true
	var blamed []Blame
	cause := ErrInvalid
	for len(blamed) < maxBlamed {
		maxTimestamp = max(maxTimestamp, s.skipOrdinary(ordinary{earliest, latest, needKeys}))
		if !s.Next() {
			break
		}
		i, timestamp := b.Count()-s.left-1, s.Record.Timestamp
		maxTimestamp = max(maxTimestamp, timestamp)
		numbered = numbered && s.Record.Offset == base+Offset(i)
		bounded := !r.LogAppendTime && timestamp != NoTimestamp
		switch {
		case needKeys && s.Record.Key == nil:
			blamed = append(blamed, Blame{i, "a compacted topic cannot accept a record without a key"})
		case bounded && (timestamp < earliest || timestamp > latest):
			cause = ErrInvalidTimestamp
			blamed = append(blamed, Blame{i, fmt.Sprintf("timestamp %d is out of range: message.timestamp.before.max.ms "+
				"and message.timestamp.after.max.ms allow [%d, %d]", timestamp, earliest, latest)})
		case !bounded && b.IsLogAppendTime():
			cause = ErrInvalidTimestamp
			blamed = append(blamed, Blame{i, "a producer must not set the timestamp type to LogAppendTime"})
		}
	}
	if s.Err() == nil && blamed != nil {
		return 0, false, &RecordsError{Records: blamed, cause: cause}
	}
	return maxTimestamp, numbered, s.Err()
}

// Reencode returns the batch as a topic with this compression would store it, or ErrTooLarge past maxBytes.
func (b Batch) Reencode(c Compression, maxBytes int64) (Batch, error) {
	return (&Rules{Reencode: true, Compression: c, MaxBatchBytes: maxBytes}).reencode(b)
}

// reencode copies the records into a new batch, numbered from 0 and in the topic's codec.
func (r *Rules) reencode(b Batch) (Batch, error) {
	compression := Compression{Codec: b.Codec()}
	if r.Reencode {
		compression = r.Compression
	}
	var w writer
	w.begin(make([]byte, 0, len(b)), b, compression)
	s := b.Scan()
	defer s.Close()
	s.maxRecordBytes = max(maxReencodedRecordBytes, r.MaxBatchBytes)
	if compression.Codec == None {
		s.maxRecordBytes = r.MaxBatchBytes
	}
	for int64(len(w.out)) <= r.MaxBatchBytes && s.Next() {
		s.Record.Offset = b.BaseOffset() + Offset(w.count)
		w.add(&s.Record)
	}
	encoded, err := w.finish()
	if err != nil {
		return nil, err
	}
	if s.Err() != nil { // The batch has been read once already, so this can only be the limit.
		return nil, fmt.Errorf("%w: a record of more than %d bytes cannot be stored as %v",
			ErrTooLarge, s.maxRecordBytes, compression.Codec)
	}
	return encoded, r.checkSize(len(encoded))
}
