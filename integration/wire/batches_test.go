//go:build unix

package wire

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// Bits of a batch's attributes.
const (
	codecBits        = 0x07
	logAppendTimeBit = 0x08
	controlBit       = 0x20
)

// letters builds a batch with one record for each letter, which is both its key and its value.
func letters(s string) kmsg.RecordBatch {
	var records []kit.Record
	for _, letter := range s {
		records = append(records, kit.KV(string(letter), string(letter)))
	}
	return kit.NewBatch(records...)
}

// joined is the inverse of letters.
func joined(records []*kgo.Record) string {
	var s strings.Builder
	for _, r := range records {
		s.Write(r.Value)
	}
	return s.String()
}

// timed builds a batch with one record at base plus each of the deltas.
func timed(base int64, deltas ...int64) kmsg.RecordBatch {
	var records []kit.Record
	for _, delta := range deltas {
		records = append(records, kit.Record{Key: []byte("k"), Value: []byte("v"), Time: base + delta})
	}
	return kit.NewBatch(records...)
}

// fromNow is a timestamp in milliseconds.
func fromNow(d time.Duration) int64 { return time.Now().Add(d).UnixMilli() }

// sized builds a batch of one incompressible record that encodes to exactly size bytes.
func sized(size int) kmsg.RecordBatch {
	value := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(value)
	for n := size - 68; n > size-80; n-- {
		if b := kit.NewBatch(kit.Record{Value: value[:n]}); len(kit.Encode(b)) == size {
			return b
		}
	}
	panic("no batch has that size")
}

// withRecords replaces a batch's records with ones spelled out field by field.
func withRecords(b kmsg.RecordBatch, records ...kmsg.Record) kmsg.RecordBatch {
	b.Records, b.NumRecords, b.LastOffsetDelta = nil, int32(len(records)), int32(len(records))-1
	for _, r := range records {
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		b.Records = r.AppendTo(b.Records)
	}
	return b
}

// A codec is one way that producers compress the records of a batch.
type codec struct {
	name   string
	id     int16
	encode func([]byte) []byte
}

var (
	plain     = codec{"none", 0, slices.Clone[[]byte]}
	gzip      = codec{"gzip", 1, compressor(kgo.GzipCompression())}
	rawSnappy = codec{"raw snappy", 2, compressor(kgo.SnappyCompression())}
	snappy    = codec{"xerial snappy", 2, xerial}
	lz4       = codec{"lz4", 3, compressor(kgo.Lz4Compression())}
	zstd      = codec{"zstd", 4, compressor(kgo.ZstdCompression())}
	codecs    = []codec{plain, gzip, rawSnappy, snappy, lz4, zstd}
)

func (c codec) compress(b kmsg.RecordBatch) kmsg.RecordBatch {
	b.Attributes |= c.id
	b.Records = c.encode(b.Records)
	return b
}

func compressor(c kgo.CompressionCodec) func([]byte) []byte {
	compressor, err := kgo.DefaultCompressor(c)
	if err != nil {
		panic(err)
	}
	return func(src []byte) []byte {
		out, _ := compressor.Compress(new(bytes.Buffer), src)
		return out
	}
}

// xerial frames snappy as the Java client does: a header, then blocks that each follow their length.
func xerial(src []byte) []byte {
	out := []byte("\x82SNAPPY\x00\x00\x00\x00\x01\x00\x00\x00\x01")
	for chunk := range slices.Chunk(src, 32<<10) {
		block := rawSnappy.encode(chunk)
		out = append(binary.BigEndian.AppendUint32(out, uint32(len(block))), block...)
	}
	return out
}
