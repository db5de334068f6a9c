//go:build unix

package kit

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Record is one record of a batch under construction. A zero Time means now.
type Record struct {
	Key, Value []byte
	Time       int64
}

// KV is a record with a key and a value.
func KV(key, value string) Record { return Record{Key: []byte(key), Value: []byte(value)} }

// NewBatch builds an uncompressed batch with no producer id. Change any field, then call Encode.
func NewBatch(records ...Record) kmsg.RecordBatch {
	b := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		NumRecords: int32(len(records)), LastOffsetDelta: int32(len(records)) - 1,
	}
	now := time.Now().UnixMilli()
	for i, r := range records {
		if r.Time == 0 {
			r.Time = now
		}
		if i == 0 {
			b.FirstTimestamp, b.MaxTimestamp = r.Time, r.Time
		}
		b.MaxTimestamp = max(b.MaxTimestamp, r.Time)
		record := kmsg.Record{TimestampDelta64: r.Time - b.FirstTimestamp, OffsetDelta: int32(i), Key: r.Key, Value: r.Value}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		b.Records = record.AppendTo(b.Records)
	}
	return b
}

// Encode serializes a batch with the right length and CRC.
func Encode(b kmsg.RecordBatch) []byte {
	raw := b.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[8:], uint32(len(raw)-12))
	binary.BigEndian.PutUint32(raw[17:], crc32.Checksum(raw[21:], crc32.MakeTable(crc32.Castagnoli)))
	return raw
}

// Batch is NewBatch and Encode together.
func Batch(records ...Record) []byte { return Encode(NewBatch(records...)) }

// Batches splits a record set into its whole batches.
func Batches(raw []byte) []kmsg.RecordBatch {
	var batches []kmsg.RecordBatch
	for len(raw) >= 12 {
		size := 12 + int(binary.BigEndian.Uint32(raw[8:]))
		var b kmsg.RecordBatch
		if size > len(raw) || b.ReadFrom(raw[:size]) != nil {
			break
		}
		batches, raw = append(batches, b), raw[size:]
	}
	return batches
}

// ProduceRequest is a version 11 request for one partition.
func ProduceRequest(topic string, partition int32, acks int16, batch []byte) *kmsg.ProduceRequest {
	req := kmsg.NewPtrProduceRequest()
	req.Version, req.Acks, req.TimeoutMillis = 11, acks, 30_000
	req.Topics = []kmsg.ProduceRequestTopic{{
		Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: batch}},
	}}
	return req
}

// FetchRequest is a version 12 consumer request for one partition that does not wait.
func FetchRequest(topic string, partition int32, offset int64) *kmsg.FetchRequest {
	p := kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.FetchOffset, p.PartitionMaxBytes = partition, offset, 8<<20
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.ReplicaID, req.MaxBytes, req.SessionEpoch = 12, -1, 8<<20, -1
	req.Topics = []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{p}}}
	return req
}

// ListOffsetsRequest is a version 7 consumer request. The timestamp -2 asks for the start, -1 for the end.
func ListOffsetsRequest(topic string, partition int32, timestamp int64) *kmsg.ListOffsetsRequest {
	p := kmsg.NewListOffsetsRequestTopicPartition()
	p.Partition, p.Timestamp = partition, timestamp
	req := kmsg.NewPtrListOffsetsRequest()
	req.Version, req.ReplicaID = 7, -1
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{p}}}
	return req
}

// Produce sends one batch to partition 0 on one broker, with acks=all.
func (e *Env) Produce(id int32, topic string, batch []byte) kmsg.ProduceResponseTopicPartition {
	e.T.Helper()
	return Do[*kmsg.ProduceResponse](e, id, ProduceRequest(topic, 0, -1, batch)).Topics[0].Partitions[0]
}

// Fetch reads partition 0 on one broker.
func (e *Env) Fetch(id int32, topic string, offset int64) kmsg.FetchResponseTopicPartition {
	e.T.Helper()
	return Do[*kmsg.FetchResponse](e, id, FetchRequest(topic, 0, offset)).Topics[0].Partitions[0]
}

// ListOffset looks up a timestamp in partition 0 on one broker.
func (e *Env) ListOffset(id int32, topic string, timestamp int64) kmsg.ListOffsetsResponseTopicPartition {
	e.T.Helper()
	return Do[*kmsg.ListOffsetsResponse](e, id, ListOffsetsRequest(topic, 0, timestamp)).Topics[0].Partitions[0]
}

// Records decodes a fetched partition from an offset on, and returns the offset to fetch next.
func Records(t interface{ Fatal(...any) }, p kmsg.FetchResponseTopicPartition, from int64, level kgo.IsolationLevel) ([]*kgo.Record, int64) {
	opts := kgo.ProcessFetchPartitionOpts{Offset: from, IsolationLevel: level}
	fetched, next := kgo.ProcessFetchPartition(opts, &p, kgo.DefaultDecompressor(), nil)
	if fetched.Err != nil {
		t.Fatal("fetch at offset ", from, ": ", fetched.Err)
	}
	return fetched.Records, next
}

// ReadAll returns every record of partition 0 below the high watermark, as one broker serves it.
func (e *Env) ReadAll(id int32, topic string) []*kgo.Record {
	e.T.Helper()
	var all []*kgo.Record
	offset, end := e.ListOffset(id, topic, -2).Offset, e.ListOffset(id, topic, -1).Offset
	for offset < end {
		records, next := Records(e.T, e.Fetch(id, topic, offset), offset, kgo.ReadUncommitted())
		if next <= offset {
			e.T.Fatalf("a reader is stuck at offset %d of %s, below its end %d", offset, topic, end)
		}
		all, offset = append(all, records...), next
	}
	return all
}
