package broker

// This file writes the dead letters of share groups (KIP-1191). Package share decides which records those are.

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/share"
	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

const (
	// deadLetterPatience is how long one step of a write is tried, about as long as Kafka's five attempts take.
	deadLetterPatience = 30 * time.Second
	deadLetterBackoff  = 100 * time.Millisecond
)

// CheckDeadLetters says why a group's dead letters cannot be written, if its settings are the cause.
func CheckDeadLetters(view *replication.View, settings config.DeadLetters) error {
	switch topic := view.Topics[settings.Topic]; {
	case settings.Topic == "":
		return errors.New("the group no longer has errors.deadletterqueue.topic.name")
	case metadata.CheckTopicName(settings.Topic) != nil:
		return fmt.Errorf("%.300q cannot be the name of a topic; change errors.deadletterqueue.topic.name", settings.Topic)
	case !strings.HasPrefix(settings.Topic, settings.Prefix):
		return fmt.Errorf("the name %s does not begin with %.300q; choose one that does, or change the broker's "+
			"errors.deadletterqueue.topic.name.prefix", settings.Topic, settings.Prefix)
	case topic == nil && !settings.AutoCreate:
		return fmt.Errorf("there is no topic %s; create it with %s=true, or set the broker's "+
			"errors.deadletterqueue.auto.create.topics.enable=true", settings.Topic, config.DeadLetterTopicKey)
	case topic != nil && !view.Layers.Topic(topic.Configs).TakesDeadLetters:
		return fmt.Errorf("the topic %s takes no dead letters; set %s=true on it", settings.Topic, config.DeadLetterTopicKey)
	case topic != nil && view.Layers.Topic(topic.Configs).Compact && !settings.CopyRecords:
		return fmt.Errorf("the topic %s is compacted, and they have no key; set cleanup.policy=delete on it", settings.Topic)
	}
	return nil
}

// deadLetterQueue writes with the broker's own rights.
type deadLetterQueue struct {
	broker *Broker
	gate   *DeadLetterGate
}

func (q deadLetterQueue) Write(
	ctx context.Context, k sharestate.Key, from share.Log, letters []share.DeadLetter,
) error {
	if err := q.write(ctx, k, from, letters); !errors.Is(err, errEmptied) {
		return err
	}
	return nil
}

func (q deadLetterQueue) write(
	ctx context.Context, k sharestate.Key, from share.Log, letters []share.DeadLetter,
) error {
	pass := q.gate.newPass()
	start := pass.watch(k.TopicID).start(k.Partition)
	if letters[len(letters)-1].Last < start {
		return errEmptied
	}
	view := q.broker.View()
	source, settings := view.TopicByID(k.TopicID), catalog{view}.ShareConfig(k.Group).DeadLetters
	if source == nil {
		return errors.New("their topic has been deleted")
	}
	if err := CheckDeadLetters(view, settings); err != nil {
		return err
	}
	topic, err := q.findOrCreate(ctx, from, settings.Topic)
	if err != nil {
		return err
	}
	pass.watch(topic.ID)
	limits := view.Layers.Topic(topic.Configs)
	maxBytes, index := min(limits.MaxMessageBytes, int(limits.SegmentBytes)), k.Partition%int32(len(topic.Partitions))
	originals := share.NewCursor(from)
	defer originals.Close()
	var batch record.Builder
	for _, letter := range letters {
		for offset := max(letter.First, start); offset <= letter.Last; offset++ {
			var key, value []byte
			if settings.CopyRecords {
				key, value = originals.At(offset)
			}
			headers := deadLetterHeaders(source.Name, k, letter, offset)
			if record.HeaderBytes+recordBytesAtMost(key, value, headers) > maxBytes {
				key, value = nil, nil // The headers still say where to find it.
			}
			if batch.Count() > 0 && batch.SizeBytes()+recordBytesAtMost(key, value, headers) > maxBytes {
				if err := q.produce(ctx, from, pass, topic.ID, index, batch.Build()); err != nil {
					return err
				}
			}
			batch.Add(time.Now().UnixMilli(), key, value, headers...)
		}
	}
	return q.produce(ctx, from, pass, topic.ID, index, batch.Build())
}

// deadLetterHeaders have Kafka's names and messages, which applications match on.
func deadLetterHeaders(topic string, k sharestate.Key, letter share.DeadLetter, offset int64) []record.Header {
	message := "Offset delivery count exceeded the threshold."
	if letter.Rejected {
		message = "Offset rejected by client."
	}
	return []record.Header{
		{Key: "__dlq.errors.topic", Value: []byte(topic)},
		{Key: "__dlq.errors.partition", Value: strconv.AppendInt(nil, int64(k.Partition), 10)},
		{Key: "__dlq.errors.offset", Value: strconv.AppendInt(nil, offset, 10)},
		{Key: "__dlq.errors.group", Value: []byte(k.Group)},
		{Key: "__dlq.errors.delivery.count", Value: strconv.AppendInt(nil, int64(letter.Deliveries), 10)},
		{Key: "__dlq.errors.message", Value: []byte(message)},
	}
}

func recordBytesAtMost(key, value []byte, headers []record.Header) int {
	const perRecord, perHeader = 32, 4 // For the lengths, the offset and the timestamp.
	sizeBytes := perRecord + len(key) + len(value)
	for _, h := range headers {
		sizeBytes += perHeader + len(h.Key) + len(h.Value)
	}
	return sizeBytes
}

func (q deadLetterQueue) findOrCreate(
	ctx context.Context, from share.Log, name string,
) (topic *metadata.Topic, err error) {
	asked := topicOnDemand(q.broker.View(), name)
	asked.Configs = []kmsg.CreateTopicsRequestTopicConfig{
		{Name: config.DeadLetterTopicKey, Value: new("true")}, {Name: "message.timestamp.type", Value: new("CreateTime")},
	}
	create := newCreateTopicsRequest()
	create.Topics = append(create.Topics, asked)
	err = persist(ctx, from, func(ctx context.Context) (again bool, _ error) {
		if topic = q.broker.View().Topics[name]; topic != nil {
			return false, nil
		}
		resp, err := q.broker.member.Forward(ctx, create)
		if err != nil {
			return true, err
		}
		if topic = q.broker.View().Topics[name]; topic != nil {
			return false, nil
		}
		answer := resp.(*kmsg.CreateTopicsResponse).Topics[0]
		if answer.ErrorCode == 0 || answer.ErrorCode == kerr.TopicAlreadyExists.Code {
			return true, kerr.UnknownTopicOrPartition
		}
		return false, protocol.ErrorFor(answer.ErrorCode, answer.ErrorMessage)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot create %s: %w", name, err)
	}
	return topic, nil
}

func (q deadLetterQueue) produce(
	ctx context.Context, from share.Log, pass deadLetterPass, topicID metadata.UUID, index int32, batch record.Batch,
) error {
	req := &kmsg.ProduceRequest{
		Version: 13, Acks: acksAll, TimeoutMillis: int32(deadLetterPatience.Milliseconds()),
		Topics: []kmsg.ProduceRequestTopic{{
			TopicID: topicID, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: index, Records: batch}},
		}},
	}
	return persist(ctx, from, func(ctx context.Context) (again bool, _ error) {
		if err := pass.enter(ctx); err != nil {
			return false, err
		}
		defer pass.leave()
		state := q.broker.View().TopicByID(topicID).Partition(index)
		if state == nil {
			return false, errors.New("the dead-letter topic has been deleted")
		}
		resp, err := q.broker.Send(ctx, state.Leader, req)
		if err != nil {
			return true, err
		}
		answer := resp.(*kmsg.ProduceResponse).Topics[0].Partitions[0]
		if answer.ErrorCode == 0 {
			return false, nil
		}
		// After the one that is left out, the batch is in the log, and each further try would add it again.
		again = kerr.TypedErrorForCode(answer.ErrorCode).Retriable &&
			answer.ErrorCode != kerr.NotEnoughReplicasAfterAppend.Code
		return again, protocol.ErrorFor(answer.ErrorCode, answer.ErrorMessage)
	})
}

// persist repeats an attempt for as long as it asks to be, up to deadLetterPatience. It leaves alone a cluster
// whose contents have been replaced.
func persist(ctx context.Context, from share.Log, attempt func(context.Context) (again bool, err error)) error {
	ctx, cancel := context.WithTimeout(ctx, deadLetterPatience)
	defer cancel()
	for !from.IsOutdated() {
		again, err := attempt(ctx)
		if !again || !clock.Sleep(ctx, deadLetterBackoff) {
			return err
		}
	}
	return errors.New("the cluster's contents have been replaced")
}
