package lab

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

const readBytes = 1 << 20

// Selection picks records of a topic. The zero value is all of them.
type Selection struct {
	Partition *int32
	Offset    int64 // Where to begin in each partition, if it still has that offset.
	Max       int   // How many; 0 is no limit.
}

// Consume yields the records that a topic holds now, partition by partition, as a consumer with the default
// isolation level would read them. It belongs to no group. An error is the last thing that it yields.
func (c *Cluster) Consume(ctx context.Context, topic string, s Selection) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		count := 0
		err := c.consume(ctx, topic, s, func(r Record) bool {
			count++
			return yield(r, nil) && count != s.Max
		})
		if err != nil {
			yield(Record{}, err)
		}
	}
}

func (c *Cluster) consume(ctx context.Context, topic string, s Selection, yield func(Record) bool) error {
	if s.Offset < 0 || s.Max < 0 {
		return invalidf("the offset and the number of records cannot be negative")
	}
	b, err := c.anyBroker()
	if err != nil {
		return err
	}
	t, err := findTopic(b.View().Image, topic)
	if err == nil && s.Partition != nil {
		err = checkPartition(t, *s.Partition)
	}
	for i, more := int32(0), true; err == nil && more && int(i) < len(t.Partitions); i++ {
		if s.Partition == nil || *s.Partition == i {
			more, err = consumePartition(ctx, b, t, i, record.Offset(s.Offset), yield)
		}
	}
	return err
}

// consumePartition reports false once yield has.
func consumePartition(ctx context.Context, b *broker.Broker, t *metadata.Topic, index int32, from record.Offset,
	yield func(Record) bool,
) (bool, error) {
	const earliest, latest = -2, -1
	start, err := listOffset(ctx, b, t, index, earliest)
	if err != nil {
		return false, err
	}
	end, err := listOffset(ctx, b, t, index, latest)
	for from = max(from, start); err == nil && from < end; {
		var run []byte
		if run, err = b.Read(ctx, t.Name, index, from, readBytes); err != nil || len(run) == 0 {
			break
		}
		for batch, damage := range record.Batches(run) {
			more := false
			if err = damage; err == nil {
				more, err = yieldBatch(batch, index, from, yield)
			}
			if !more {
				return false, err
			}
			from = batch.NextOffset()
		}
	}
	if err != nil {
		return false, fmt.Errorf("cannot read %s-%d: %w", t.Name, index, err)
	}
	return true, ctx.Err()
}

func yieldBatch(batch record.Batch, index int32, from record.Offset, yield func(Record) bool) (bool, error) {
	if batch.IsControl() {
		return true, nil
	}
	s := batch.Scan()
	defer s.Close()
	for s.Next() {
		found := &s.Record
		if found.Offset < from {
			continue
		}
		r := Record{
			Key: slices.Clone(found.Key), Value: slices.Clone(found.Value),
			TimestampMs: new(found.Timestamp), Partition: new(index), Offset: int64(found.Offset),
		}
		for h := range found.Headers() {
			r.Headers = append(r.Headers, Header{h.Key, slices.Clone(h.Value)})
		}
		if !yield(r) {
			return false, nil
		}
	}
	return s.Err() == nil, s.Err()
}

func listOffset(ctx context.Context, b *broker.Broker, t *metadata.Topic, index int32,
	timestamp int64,
) (record.Offset, error) {
	leader, err := leaderOf(t, index)
	if err != nil {
		return record.NoOffset, err
	}
	asked := kmsg.ListOffsetsRequestTopicPartition{Partition: index, CurrentLeaderEpoch: -1, Timestamp: timestamp}
	resp, err := b.Send(ctx, leader, &kmsg.ListOffsetsRequest{
		Version: 7, ReplicaID: -1,
		Topics: []kmsg.ListOffsetsRequestTopic{{Topic: t.Name, Partitions: []kmsg.ListOffsetsRequestTopicPartition{asked}}},
	})
	if err != nil {
		return record.NoOffset, err
	}
	found := resp.(*kmsg.ListOffsetsResponse).Topics[0].Partitions[0]
	return record.Offset(found.Offset), refused(found.ErrorCode, nil)
}
