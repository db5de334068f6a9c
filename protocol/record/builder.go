package record

import (
	"encoding/binary"
	"slices"
)

// Builder makes a batch. The zero value makes a plain one: no producer, no compression.
type Builder struct {
	header Batch
	fields []byte
	writer writer
}

// SetProducer makes the batch an idempotent producer's. A coordinator passes NoSequence. Call it before Add.
func (b *Builder) SetProducer(id int64, epoch int16, baseSequence int32) {
	b.init()
	b.header.putInt64(atProducerID, id)
	binary.BigEndian.PutUint16(b.header[atProducerEpoch:], uint16(epoch))
	b.header.putInt32(atBaseSequence, baseSequence)
}

// SetTransactional makes the batch part of its producer's open transaction. Call it before Add.
func (b *Builder) SetTransactional() {
	b.init()
	*b.header.flags() |= transactionalBit
}

// Reserve makes room for a batch of a size, so that it need not be copied as it grows. Call it before Add.
func (b *Builder) Reserve(sizeBytes int) { b.writer.out = make([]byte, 0, sizeBytes) }

func (b *Builder) init() {
	if b.header == nil {
		b.header = make(Batch, HeaderBytes)
		b.header[atMagic] = magic
		b.header.SetLeaderEpoch(NoLeaderEpoch)
		b.SetProducer(NoProducerID, -1, NoSequence)
	}
}

// Add appends a record, and copies its bytes. A nil key or value is null.
func (b *Builder) Add(unixMs int64, key, value []byte, headers ...Header) {
	if b.writer.count == 0 {
		b.init()
		b.header.putInt64(atBaseTimestamp, unixMs)
		b.writer.begin(b.writer.out, b.header, Compression{})
	}
	b.fields = appendField(appendField(b.fields[:0], key), value)
	b.fields = binary.AppendVarint(b.fields, int64(len(headers)))
	for _, h := range headers {
		b.fields = append(binary.AppendVarint(b.fields, int64(len(h.Key))), h.Key...)
		b.fields = appendField(b.fields, h.Value)
	}
	b.writer.add(&Record{Offset: Offset(b.writer.count), Timestamp: unixMs, fields: b.fields})
}

// MaxOverheadBytes is the most that a record takes in a batch beside its key, its value and its headers' own bytes.
func MaxOverheadBytes(headers int) int { return 36 + 10*headers }

// Count is the number of records added so far.
func (b *Builder) Count() int { return int(b.writer.count) }

// SizeBytes is the size of the batch so far.
func (b *Builder) SizeBytes() int { return max(HeaderBytes, len(b.writer.out)) }

// Build returns the batch at offset 0, or nil if nothing was added, and leaves the builder as new.
func (b *Builder) Build() Batch {
	var batch Batch
	if b.writer.count > 0 {
		Batch(b.writer.out).putInt32(atLastOffsetDelta, b.writer.count-1)
		batch, _ = b.writer.finish() // Only compression can fail.
	}
	*b = Builder{}
	return batch
}

// Rewriter makes a batch from some of the records of another, as compaction does. The offsets, producer, sequences
// and codec stay the same, so consumers and producers see the same batch with gaps in it. It can be used again.
type Rewriter struct{ writer writer }

// Begin starts a batch like original, in the memory of the last one that Finish returned.
// A delete horizon other than NoTimestamp is stamped on it.
func (w *Rewriter) Begin(original Batch, deleteHorizonMs int64) {
	var header [HeaderBytes]byte
	copy(header[:], original)
	b := Batch(header[:])
	if deleteHorizonMs != NoTimestamp {
		*b.flags() |= deleteHorizonBit
		b.putInt64(atBaseTimestamp, deleteHorizonMs)
	}
	w.writer.begin(w.writer.out[:0], header[:], Compression{Codec: original.Codec()})
}

// Add keeps a record that Scan found in the original.
func (w *Rewriter) Add(r *Record) { w.writer.add(r) }

// Finish returns the batch. Without records it is a bare header, which still holds its producer's last sequence.
func (w *Rewriter) Finish() (Batch, error) { return w.writer.finish() }

// writer encodes records behind a header, and compresses them as they come.
type writer struct {
	out          sink
	compression  Compression
	encoder      encoder
	prefix       []byte
	count        int32
	maxTimestamp int64
	err          error
}

type sink []byte

func (s *sink) Write(p []byte) (int, error) {
	*s = append(*s, p...)
	return len(p), nil
}

func (w *writer) begin(buffer []byte, header Batch, c Compression) {
	*w = writer{out: append(buffer, header[:HeaderBytes]...), compression: c, prefix: w.prefix, maxTimestamp: NoTimestamp}
}

func (w *writer) add(r *Record) {
	header := Batch(w.out)
	var deltas [1 + 2*binary.MaxVarintLen64]byte // It begins with the record's attributes, which are 0.
	n := 1 + binary.PutVarint(deltas[1:], r.Timestamp-header.int64At(atBaseTimestamp))
	n += binary.PutVarint(deltas[n:], int64(r.Offset-header.BaseOffset()))
	w.prefix = append(binary.AppendVarint(w.prefix[:0], int64(n+len(r.fields))), deltas[:n]...)
	w.count++
	w.maxTimestamp = max(w.maxTimestamp, r.Timestamp)
	if w.compression.Codec == None {
		w.out = append(append(slices.Grow(w.out, len(w.prefix)+len(r.fields)), w.prefix...), r.fields...)
		return
	}
	w.compress(w.prefix)
	w.compress(r.fields)
}

func (w *writer) compress(p []byte) {
	if w.encoder == nil && w.err == nil {
		w.encoder, w.err = w.compression.encoder()
		if w.err == nil {
			w.encoder.Reset(&w.out)
		}
	}
	if w.err == nil {
		_, w.err = w.encoder.Write(p)
	}
}

func (w *writer) finish() (Batch, error) {
	if w.encoder != nil && w.err == nil {
		w.err = w.encoder.Close()
		w.compression.pool().Put(w.encoder)
		w.encoder = nil
	}
	if w.err != nil {
		return nil, w.err
	}
	b := Batch(w.out)
	*b.flags() &^= codecBits
	if w.count > 0 {
		*b.flags() |= byte(w.compression.Codec)
		b.putInt64(atMaxTimestamp, w.maxTimestamp)
	}
	b.putInt32(atLength, int32(len(b)-lengthEnd))
	b.putInt32(atCount, w.count)
	b.seal()
	return b, nil
}
