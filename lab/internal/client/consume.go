package client

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
)

const readBytes = 1 << 20

// Consume yields the records that a topic holds now, partition by partition, as a consumer with the default
// isolation level would read them. It belongs to no group. An error is the last thing that it yields.
func (c *Client) Consume(ctx context.Context, topic string, s api.Selection) iter.Seq2[api.Record, error] {
	return func(yield func(api.Record, error) bool) {
		count := 0
		err := c.consume(ctx, topic, s, func(r api.Record) bool {
			count++
			return yield(r, nil) && count != s.Max
		})
		if err != nil {
			yield(api.Record{}, err)
		}
	}
}

func (c *Client) consume(ctx context.Context, topic string, s api.Selection, yield func(api.Record) bool) error {
	if s.Offset < 0 || s.Max < 0 {
		return refusal.Invalidf("the offset and the number of records cannot be negative")
	}
	t, _, err := c.topic(topic)
	if err == nil && s.Partition != nil {
		err = refusal.CheckPartition(t, *s.Partition)
	}
	for i, more := int32(0), true; err == nil && more && int(i) < len(t.Partitions); i++ {
		if s.Partition == nil || *s.Partition == i {
			more, err = c.consumePartition(ctx, t, i, record.Offset(s.Offset), yield)
		}
	}
	return err
}

// consumePartition reports false once yield has.
func (c *Client) consumePartition(ctx context.Context, t *metadata.Topic, index int32, from record.Offset,
	yield func(api.Record) bool,
) (bool, error) {
	const earliest, latest = -2, -1
	start, err := c.listOffset(ctx, t, index, earliest)
	if err != nil {
		return false, err
	}
	end, err := c.listOffset(ctx, t, index, latest)
	for from = max(from, start); err == nil && from < end; {
		var run []byte
		if run, err = c.cluster.Read(ctx, t.Name, index, from, readBytes); err != nil || len(run) == 0 {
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

func yieldBatch(batch record.Batch, index int32, from record.Offset, yield func(api.Record) bool) (bool, error) {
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
		r := api.Record{
			Key: slices.Clone(found.Key), Value: slices.Clone(found.Value),
			TimestampMs: new(found.Timestamp), Partition: new(index), Offset: int64(found.Offset),
		}
		for h := range found.Headers() {
			r.Headers = append(r.Headers, api.Header{Key: h.Key, Value: slices.Clone(h.Value)})
		}
		if !yield(r) {
			return false, nil
		}
	}
	return s.Err() == nil, s.Err()
}

func (c *Client) listOffset(ctx context.Context, t *metadata.Topic, index int32,
	timestamp int64,
) (record.Offset, error) {
	leader, err := leaderOf(t, index)
	if err != nil {
		return record.NoOffset, err
	}
	asked := kmsg.ListOffsetsRequestTopicPartition{Partition: index, CurrentLeaderEpoch: -1, Timestamp: timestamp}
	resp, err := c.cluster.Send(ctx, leader, &kmsg.ListOffsetsRequest{
		Version: 7, ReplicaID: -1,
		Topics: []kmsg.ListOffsetsRequestTopic{{Topic: t.Name, Partitions: []kmsg.ListOffsetsRequestTopicPartition{asked}}},
	})
	if err != nil {
		return record.NoOffset, err
	}
	found := resp.(*kmsg.ListOffsetsResponse).Topics[0].Partitions[0]
	return record.Offset(found.Offset), refusal.FromKafka(found.ErrorCode, nil)
}
