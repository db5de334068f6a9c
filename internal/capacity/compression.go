package capacity

import (
	"fmt"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

const (
	hugeRecordBytes = 100 << 10
	goodBatchBytes  = 64 << 10 // Past this, a larger batch hardly compresses better.
	// maxExpandedBytes bounds what one record or batch of a sample may expand to, and all the records of a partition's.
	maxExpandedBytes = 32 << 20
)

// SupposedCodec returns the codec to measure, if the supposed settings ask about one. c is those settings resolved.
func SupposedCodec(with map[string]string, c *config.Topic) (_ record.Compression, asked bool) {
	for key := range with {
		if strings.HasPrefix(key, "compression.") {
			return log.CompressionOf(c)
		}
	}
	return record.Compression{}, false
}

// MeasureCompression adds what a codec makes of some batches to a sum. It passes over batches that cannot be read.
func MeasureCompression(sum *api.Compression, batches []record.Batch, codec record.Compression) {
	m := measurement{sum: sum, codec: codec}
	before := sum.RecordBytes
	for _, b := range batches {
		if !b.IsControl() && b.Count() > 0 && sum.RecordBytes-before < maxExpandedBytes {
			m.addBatch(b)
		}
	}
	m.closeBatch()
}

type measurement struct {
	sum       *api.Compression
	codec     record.Compression
	rebatched record.Builder
}

func (m *measurement) addBatch(b record.Batch) {
	encoded, err := b.Reencode(m.codec, maxExpandedBytes)
	if err != nil {
		return
	}
	if b.Codec() == m.codec.Codec { // A broker keeps such a batch as it came.
		encoded = b
	}
	m.sum.Batches++
	m.sum.StoredBytes += b.SizeBytes()
	m.sum.CompressedBytes += encoded.SizeBytes()
	if b.Codec() != record.None {
		m.sum.CompressedBatches++
	}
	s := b.Scan()
	defer s.Close()
	for s.Next() {
		m.addRecord(&s.Record)
	}
}

func (m *measurement) addRecord(r *record.Record) {
	headers := slices.Collect(r.Headers())
	sizeBytes := int64(len(r.Key) + len(r.Value))
	for _, h := range headers {
		sizeBytes += int64(len(h.Key) + len(h.Value))
	}
	m.sum.Records++
	m.sum.RecordBytes += sizeBytes
	if sizeBytes >= hugeRecordBytes {
		m.sum.HugeRecords++
		m.sum.HugeBytes += sizeBytes
	}
	m.rebatched.Add(r.Timestamp, r.Key, r.Value, headers...)
	if m.rebatched.SizeBytes() >= goodBatchBytes {
		m.closeBatch()
	}
}

func (m *measurement) closeBatch() {
	b := m.rebatched.Build()
	if b == nil {
		return
	}
	if encoded, err := b.Reencode(m.codec, maxExpandedBytes); err == nil {
		b = encoded
	}
	m.sum.RebatchedBytes += b.SizeBytes()
}

// JudgeCompression adds up the measurements of some partitions, and says what follows from them.
func JudgeCompression(codec string, parts ...api.Compression) *api.Compression {
	c := &api.Compression{Codec: codec}
	for _, p := range parts {
		c.StoredBytes += p.StoredBytes
		c.CompressedBytes += p.CompressedBytes
		c.RebatchedBytes += p.RebatchedBytes
		c.Batches += p.Batches
		c.CompressedBatches += p.CompressedBatches
		c.Records += p.Records
		c.RecordBytes += p.RecordBytes
		c.HugeRecords += p.HugeRecords
		c.HugeBytes += p.HugeBytes
	}
	c.Advice = adviseCompression(c)
	return c
}

func adviseCompression(c *api.Compression) []string {
	if c.Records == 0 {
		return []string{"No record was read, so what " + c.Codec + " would save is unknown."}
	}
	const worthwhile = 15 // Percent.
	size, rebatched := percent(c.CompressedBytes, c.StoredBytes), percent(c.RebatchedBytes, c.StoredBytes)
	advice := []string{fmt.Sprintf("As %s, the sample of %s takes %s, or %d%% of that. Only new writes would change.",
		c.Codec, disk.FormatSize(c.StoredBytes), disk.FormatSize(c.CompressedBytes), size)}
	switch {
	case size-rebatched >= worthwhile && c.RecordBytes/c.Batches < goodBatchBytes/4:
		advice = append(advice, fmt.Sprintf("The batches are too small to gain much: each is compressed by itself, and "+
			"has %.1f records in %s on average. In batches of 64 KiB the sample would take %d%%, so raise linger.ms and "+
			"batch.size in the producers.",
			float64(c.Records)/float64(c.Batches), disk.FormatSize(c.StoredBytes/c.Batches), rebatched))
	case 100-size >= worthwhile || c.Codec == record.None.String():
	case c.CompressedBatches*2 > c.Batches:
		advice = append(advice, "Most batches are compressed already, so there is little to gain.")
	default:
		advice = append(advice, "The records hardly compress. They may be encrypted, or compressed by the application.")
	}
	if c.HugeRecords*10 <= c.Records && c.HugeBytes*2 > c.RecordBytes {
		advice = append(advice, fmt.Sprintf("A few huge records take the space: %d of %d have 100 KiB or more, and hold "+
			"%d%% of the bytes. Keep such payloads elsewhere, and send a reference.",
			c.HugeRecords, c.Records, percent(c.HugeBytes, c.RecordBytes)))
	}
	return advice
}

func percent(part, whole int64) int64 { return (part*100 + whole/2) / whole }
