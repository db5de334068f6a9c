package client

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
)

// batchBytes is the default batch.size of Java's producer.
const batchBytes = 16 << 10

// placedBatch is a batch that is ready for a partition.
type placedBatch struct {
	partition int32
	record.Batch
	pastRetention int
}

// ProduceWith writes records with acks=all, in batches that fit the topic's segments. If it refuses one, it stores
// none. A failure halfway is no refusal, and comes with what had been written.
func (c *Client) ProduceWith(ctx context.Context, topic string, o api.ProduceOptions, records ...api.Record,
) ([]api.Written, error) {
	records, err := c.encode(ctx, topic, o, records)
	if err != nil {
		return nil, err
	}
	made, err := c.makeOnFirstUse(ctx, topic, records)
	if err != nil || made && len(records) == 0 {
		return []api.Written{}, err
	}
	t, batches, err := c.prepare(topic, o, records, 1) // Its leader refuses the first before any is stored.
	if err != nil {
		return nil, err
	}
	written, stored := []api.Written{}, 0
	for _, b := range batches {
		offset, err := c.produceBatch(ctx, t, kmsg.ProduceRequestTopicPartition{Partition: b.partition, Records: b.Batch})
		switch {
		case err != nil && stored == 0:
			return written, fmt.Errorf("%s-%d took 0 of %d records: %w", topic, b.partition, len(records), err)
		case err != nil:
			return written, fmt.Errorf("%d of %d records were written, and then %s-%d failed: %s",
				stored, len(records), topic, b.partition, err.Error())
		case stored == 0 || written[len(written)-1].Partition != b.partition:
			written = append(written, api.Written{Partition: b.partition, BaseOffset: offset, MadeTopic: made})
		}
		written[len(written)-1].Count += int(b.Count())
		written[len(written)-1].PastRetention += b.pastRetention
		stored += int(b.Count())
	}
	return written, nil
}

// CheckProduce refuses what ProduceWith would, and a topic that is missing. It writes nothing.
func (c *Client) CheckProduce(ctx context.Context, topic string, o api.ProduceOptions, records ...api.Record) error {
	records, err := c.encode(ctx, topic, o, records)
	if err == nil {
		_, _, err = c.prepare(topic, o, records, 0)
	}
	return err
}

// encode checks the options, and applies the schemas that they ask for.
func (c *Client) encode(ctx context.Context, topic string, o api.ProduceOptions, records []api.Record,
) ([]api.Record, error) {
	if _, err := NewPartitioner(o.Partitioner); err != nil {
		return nil, err
	}
	named := slices.ContainsFunc(records, func(r api.Record) bool { return r.NamesSchema() })
	if o.Subject == "" && o.KeySubject == "" && !o.JSONValues && !o.JSONKeys && !named {
		return records, nil
	}
	return c.Schemas.Encode(ctx, topic, o, records)
}

// prepare makes the batches, and checks those from an index on as their leaders will.
func (c *Client) prepare(topic string, o api.ProduceOptions, records []api.Record, firstChecked int,
) (*metadata.Topic, []placedBatch, error) {
	partitioner, err := NewPartitioner(o.Partitioner)
	if err != nil {
		return nil, nil, err
	}
	t, settings, err := c.topic(topic)
	if err != nil {
		return nil, nil, err
	}
	batches, err := c.place(t, settings, partitioner, records)
	if err != nil {
		return nil, nil, err
	}
	for _, b := range batches[min(firstChecked, len(batches)):] {
		if err := cmp.Or(CheckWritable(t, b.partition), CheckBatch(b.Batch, settings)); err != nil {
			return nil, nil, fmt.Errorf("%s-%d took 0 of %d records: %w", topic, b.partition, len(records), err)
		}
	}
	return t, batches, nil
}

// makeOnFirstUse makes a missing topic where a Kafka client's request would, unless it would refuse the records.
// Without records, it only says whether it would.
func (c *Client) makeOnFirstUse(ctx context.Context, topic string, records []api.Record) (made bool, _ error) {
	image, layers, err := c.cluster.View()
	if err != nil || image.Topics[topic] != nil || metadata.IsInternal(topic) {
		return false, err
	}
	if !layers.Broker().AutoCreateTopics {
		return false, nil
	}
	if len(records) == 0 {
		if err := metadata.CheckTopicName(topic); err != nil {
			return false, refusal.Invalidf("%v", err)
		}
		return true, nil
	}
	planned := &metadata.Topic{Name: topic, Partitions: make([]metadata.Partition, layers.Broker().NumPartitions)}
	for i, r := range records {
		if r.Partition != nil {
			err = refusal.CheckPartition(planned, *r.Partition)
		}
		if err := cmp.Or(err, CheckBatch(fillBatch(records[i:i+1], 0), layers.Topic(nil))); err != nil {
			return false, fmt.Errorf("there is no topic %q, and a new one would refuse the records: %w", topic, err)
		}
	}
	return true, c.Declare(ctx, []api.Topic{{Name: topic}})
}

// place chooses each record's partition, and builds the batches, in the order of the partitions.
func (c *Client) place(t *metadata.Topic, settings *config.Topic, partitioner Partitioner, records []api.Record,
) ([]placedBatch, error) {
	byPartition, err := c.sortByPartition(t, partitioner, records)
	if err != nil {
		return nil, err
	}
	age := c.cluster.Clock().Of(t.Name).Since
	var batches []placedBatch
	for _, index := range slices.Sorted(maps.Keys(byPartition)) {
		for rest := byPartition[index]; len(rest) > 0; {
			batch := NextBatch(rest, settings)
			expired := CountExpired(rest[:batch.Count()], settings, age)
			batches = append(batches, placedBatch{index, batch, expired})
			rest = rest[batch.Count():]
		}
	}
	return batches, nil
}

// sortByPartition copies each record once at most, as a Record is large.
func (c *Client) sortByPartition(t *metadata.Topic, partitioner Partitioner, records []api.Record,
) (map[int32][]api.Record, error) {
	indexes, counts := make([]int32, len(records)), map[int32]int{}
	for i := range records {
		indexes[i] = partitioner.Place(&records[i], int32(len(t.Partitions)), &c.keyless)
		if err := refusal.CheckPartition(t, indexes[i]); err != nil {
			return nil, err
		}
		counts[indexes[i]]++
	}
	if len(counts) == 1 {
		return map[int32][]api.Record{indexes[0]: records}, nil
	}
	byPartition := map[int32][]api.Record{}
	for index, count := range counts {
		byPartition[index] = make([]api.Record, 0, count)
	}
	for i, index := range indexes {
		byPartition[index] = append(byPartition[index], records[i])
	}
	return byPartition, nil
}

// NextBatch takes as many of the records as make one batch for a topic.
func NextBatch(records []api.Record, settings *config.Topic) record.Batch {
	return fillBatch(records, min(batchBytes, settings.MaxMessageBytes, int(settings.SegmentBytes)))
}

// CountExpired counts the records that are past a topic's retention before they are written.
func CountExpired(records []api.Record, settings *config.Topic, age func(time.Time) time.Duration) (count int) {
	if !settings.Delete || settings.Held || settings.Retention < 0 || settings.LogAppendTime {
		return 0
	}
	lastMs, expired := record.NoTimestamp, false // Neighbours mostly have the same time.
	for i := range records {
		ms := records[i].TimestampMs
		if ms == nil || *ms < 0 {
			continue
		}
		if *ms != lastMs {
			lastMs, expired = *ms, age(time.UnixMilli(*ms)) > settings.Retention
		}
		if expired {
			count++
		}
	}
	return count
}

// fillBatch takes at least one record, and as many more as are sure to fit.
func fillBatch(records []api.Record, limitBytes int) record.Batch {
	var batch record.Builder
	var headers []record.Header
	batch.Reserve(min(limitBytes, record.HeaderBytes+len(records)*(record.MaxOverheadBytes(0)+records[0].SizeBytes())))
	now := time.Now().UnixMilli()
	for i := range records {
		r := &records[i]
		size := record.MaxOverheadBytes(len(r.Headers)) + r.SizeBytes()
		if batch.Count() > 0 && batch.SizeBytes()+size > limitBytes {
			break
		}
		headers = headers[:0]
		for _, h := range r.Headers {
			headers = append(headers, record.Header{Key: h.Key, Value: h.Value})
		}
		batch.Add(*cmp.Or(r.TimestampMs, &now), r.Key, r.Value, headers...)
	}
	return batch.Build()
}

func (c *Client) produceBatch(ctx context.Context, t *metadata.Topic, data kmsg.ProduceRequestTopicPartition,
) (int64, error) {
	leader, err := reading.LeaderOf(t, data.Partition)
	if err != nil {
		return -1, err
	}
	resp, err := c.cluster.Send(ctx, leader, &kmsg.ProduceRequest{
		Version: 11, Acks: -1, TimeoutMillis: adminTimeoutMs,
		Topics: []kmsg.ProduceRequestTopic{{Topic: t.Name, Partitions: []kmsg.ProduceRequestTopicPartition{data}}},
	})
	if err != nil {
		return -1, err
	}
	outcome := resp.(*kmsg.ProduceResponse).Topics[0].Partitions[0]
	return outcome.BaseOffset, refusal.FromKafka(outcome.ErrorCode, outcome.ErrorMessage)
}
