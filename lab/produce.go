package lab

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

// batchBytes is the default batch.size of Java's producer.
const batchBytes = 16 << 10

// Written says where the records for one partition went.
type Written struct {
	Partition  int32 `json:"partition"`
	BaseOffset int64 `json:"baseOffset"`
	Count      int   `json:"count"`
}

// Produce writes records with acks=all, in batches that fit the topic's segments.
// After an error, it returns what had been written by then.
func (c *Cluster) Produce(ctx context.Context, topic string, records ...Record) ([]Written, error) {
	b, err := c.anyBroker()
	if err != nil {
		return nil, err
	}
	t, err := findTopic(b.View().Image, topic)
	if err != nil {
		return nil, err
	}
	byPartition := map[int32][]Record{}
	for _, r := range records {
		index := c.partitionFor(r, len(t.Partitions))
		if err := checkPartition(t, index); err != nil {
			return nil, err
		}
		byPartition[index] = append(byPartition[index], r)
	}
	written := []Written{}
	for _, index := range slices.Sorted(maps.Keys(byPartition)) {
		w, err := produceTo(ctx, b, t, index, byPartition[index])
		if w.Count > 0 {
			written = append(written, w)
		}
		if err != nil {
			return written, fmt.Errorf("%s-%d took %d of %d records: %w", topic, index, w.Count, len(byPartition[index]), err)
		}
	}
	return written, nil
}

func (c *Cluster) partitionFor(r Record, partitions int) int32 {
	switch {
	case r.Partition != nil:
		return *r.Partition
	case r.Key != nil:
		return int32(murmur2(r.Key) & math.MaxInt32 % uint32(partitions))
	default:
		return int32((c.keyless.Add(1) - 1) % uint32(partitions))
	}
}

func produceTo(ctx context.Context, b *broker.Broker, t *metadata.Topic, index int32,
	records []Record,
) (Written, error) {
	settings := b.View().Layers.Topic(t.Configs)
	limit := min(batchBytes, settings.MaxMessageBytes, int(settings.SegmentBytes))
	w := Written{Partition: index}
	for w.Count < len(records) {
		batch := fillBatch(records[w.Count:], limit)
		offset, err := produceBatch(ctx, b, t, index, batch)
		if err != nil {
			return w, err
		}
		if w.Count == 0 {
			w.BaseOffset = offset
		}
		w.Count += int(batch.Count())
	}
	return w, nil
}

// fillBatch takes at least one record, and as many more as are sure to fit.
func fillBatch(records []Record, limitBytes int) record.Batch {
	const maxRecordOverhead, maxHeaderOverhead = 36, 10
	var batch record.Builder
	now := time.Now().UnixMilli()
	for _, r := range records {
		size := maxRecordOverhead + maxHeaderOverhead*len(r.Headers) + r.sizeBytes()
		headers := make([]record.Header, len(r.Headers))
		for i, h := range r.Headers {
			headers[i] = record.Header{Key: h.Key, Value: h.Value}
		}
		if batch.Count() > 0 && batch.SizeBytes()+size > limitBytes {
			break
		}
		if r.TimestampMs == nil {
			r.TimestampMs = &now
		}
		batch.Add(*r.TimestampMs, r.Key, r.Value, headers...)
	}
	return batch.Build()
}

func produceBatch(ctx context.Context, b *broker.Broker, t *metadata.Topic, index int32,
	batch record.Batch,
) (int64, error) {
	leader, err := leaderOf(t, index)
	if err != nil {
		return -1, err
	}
	resp, err := b.Send(ctx, leader, &kmsg.ProduceRequest{
		Version: 11, Acks: -1, TimeoutMillis: adminTimeoutMs,
		Topics: []kmsg.ProduceRequestTopic{{
			Topic: t.Name, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: index, Records: batch}},
		}},
	})
	if err != nil {
		return -1, err
	}
	outcome := resp.(*kmsg.ProduceResponse).Topics[0].Partitions[0]
	return outcome.BaseOffset, refused(outcome.ErrorCode, outcome.ErrorMessage)
}

func leaderOf(t *metadata.Topic, index int32) (int32, error) {
	if leader := t.Partitions[index].Leader; leader != metadata.NoLeader {
		return leader, nil
	}
	return metadata.NoLeader, conflictf("%s-%d has no leader; minikafka status says why", t.Name, index)
}

// murmur2 is Austin Appleby's hash with the seed that Kafka's producers use, so a key lands where they would put it.
func murmur2(data []byte) uint32 {
	const seed, m = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := binary.LittleEndian.Uint32(data) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(data) > 0 {
		var tail [4]byte
		copy(tail[:], data)
		h = (h ^ binary.LittleEndian.Uint32(tail[:])) * m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}
