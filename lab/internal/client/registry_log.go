package client

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/refusal"
)

// RegistryLog is a compacted topic of one partition, whose writers each append only to the end that they have read.
type RegistryLog struct {
	client *Client
	name   string
}

// RegistryLog returns the log in the topic of a name. Its topic is created by the first Append.
func (c *Client) RegistryLog(name string) RegistryLog { return RegistryLog{c, name} }

// End gives what tells the topic from its namesakes, and its high watermark. Both are zero if there is no topic.
func (l RegistryLog) End(ctx context.Context) (logID metadata.UUID, end int64, _ error) {
	t, _, err := l.client.topic(l.name)
	if errors.Is(err, refusal.ErrNotFound) && l.client.cluster.Metadata().Topics[l.name] == nil {
		return metadata.UUID{}, 0, nil
	}
	if err != nil {
		return metadata.UUID{}, 0, err
	}
	first := reading.Spans(ctx, l.client.Source(), t, &api.Selection{}, reading.Earliest)[0]
	if first.Err != nil {
		return metadata.UUID{}, 0, first.Err
	}
	return reading.ContentID(t), int64(first.End), nil
}

// Read yields the committed records from an offset on.
func (l RegistryLog) Read(ctx context.Context, from int64) iter.Seq2[api.Record, error] {
	return l.client.Consume(ctx, l.name, api.Selection{Partition: new(int32(0)), Offset: from})
}

// Append commits the records as one batch, unless the topic is another or ends elsewhere.
func (l RegistryLog) Append(ctx context.Context, logID metadata.UUID, end int64, records []api.Record) error {
	if logID == (metadata.UUID{}) {
		if err := l.create(ctx); err != nil {
			return refusal.Conflictf("%v", err) // Brokers may be on their way back.
		}
	}
	t, settings, err := l.client.topic(l.name)
	switch {
	case err != nil:
		return err
	case logID != reading.ContentID(t) && logID != (metadata.UUID{}):
		return refusal.Conflictf("it was replaced during a write")
	}
	if err := CheckRegistryLog(t, settings); err != nil {
		return err
	}
	data := kmsg.ProduceRequestTopicPartition{Records: fillBatch(records, math.MaxInt)}
	data.UnknownTags.Set(metadata.ExpectedEndTag, binary.BigEndian.AppendUint64(nil, uint64(end)))
	_, err = l.client.produceBatch(ctx, t, data)
	return err
}

// CheckRegistryLog refuses a topic that cannot serve as a registry's log.
func CheckRegistryLog(t *metadata.Topic, settings *config.Topic) error {
	if len(t.Partitions) != 1 || settings.Delete {
		return refusal.Invalidf("it must have one partition and cleanup.policy=compact, or records would be lost; " +
			"alter or delete it")
	}
	return nil
}

// RegistryTopic describes the topic of a registry's log, for a cluster of some number of brokers.
func RegistryTopic(name string, brokers int) api.Topic {
	const century = "3153600000000"
	return api.Topic{Name: name, Partitions: 1, ReplicationFactor: int16(min(brokers, 3)), Configs: map[string]string{
		"cleanup.policy": "compact", "unclean.leader.election.enable": "false",
		"max.message.bytes": "16777216", "segment.bytes": "67108864",
		"delete.retention.ms": century, // A reader may rest for any time, and must still see each tombstone.
	}}
}

func (l RegistryLog) create(ctx context.Context) (err error) {
	image := l.client.cluster.Metadata()
	for _, brokers := range []int{len(image.Brokers), len(image.LiveBrokers())} {
		if err = l.client.createTopics(ctx, true, RegistryTopic(l.name, brokers)); err == nil {
			break
		}
	}
	return err
}
