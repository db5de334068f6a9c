package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
)

const (
	// patience is how long a fetch is tried again, as while a leader moves or records come from tiered storage.
	patience   = 15 * time.Second
	retryPause = 200 * time.Millisecond
	// slowWait is how long a broker may take to find records that it did not have at hand.
	slowWait = 2 * time.Second
)

type fetchAnswer = kmsg.FetchResponseTopicPartition

// Fetch implements reading.Source.
func (s *Source) Fetch(ctx context.Context, t *metadata.Topic, from reading.Span, maxBytes int,
) (reading.Fetched, error) {
	f := &fetcher{
		Source: s, partitionName: partitionName{t.Name, from.Index}, leader: t.Partitions[from.Index].Leader,
		maxBytes: int32(maxBytes),
	}
	answer, err := f.fetch(ctx, from, true)
	if err != nil {
		return reading.Fetched{}, err
	}
	if len(answer.RecordBatches) > 0 || answer.LastStableOffset >= int64(from.End) {
		s.tails.Delete(f.partitionName)
		return reading.Fetched{Batches: answer.RecordBatches, Fate: stableFates(answer)}, nil
	}
	return f.fetchTail(ctx, from)
}

type partitionName struct {
	topic string
	index int32
}

// fetcher reads one partition.
type fetcher struct {
	*Source
	partitionName
	leader   int32
	maxBytes int32
}

// fetch returns no batches only if the span has none left or, with stable, none before an open transaction.
func (f *fetcher) fetch(ctx context.Context, from reading.Span, stable bool) (fetchAnswer, error) {
	deadline := time.Now().Add(patience)
	for wait := time.Duration(0); from.Start < from.End; wait = slowWait {
		answer, err := f.ask(ctx, from.Start, stable, wait)
		switch {
		case errors.Is(err, errThrottled): // The client holds the next request back, for as long as the broker asked.
			deadline = time.Now().Add(patience)
			continue
		case errors.Is(err, kerr.TopicAuthorizationFailed):
			return answer, fmt.Errorf("%w Read on the topic %s", reading.ErrDenied, f.topic)
		case errors.Is(err, kerr.OffsetOutOfRange): // Retention has been quicker than this read.
			if start := f.logStart(ctx); start > from.Start {
				from.Start = start
				continue
			}
			return answer, errors.New("the log has been cut back during the read")
		case err != nil:
		case len(answer.RecordBatches) > 0:
			return answer, checkBatches(answer.RecordBatches)
		case stable && int64(from.Start) >= answer.LastStableOffset, wait > 0 && f.isCompacted(ctx):
			return answer, nil
		default:
			err = fmt.Errorf("its leader sends nothing from offset %d, though the log goes on", from.Start)
		}
		if time.Now().After(deadline) || !clock.Sleep(ctx, retryPause) {
			return answer, err
		}
		if err := f.findLeader(ctx); err != nil {
			return answer, err
		}
	}
	return fetchAnswer{LastStableOffset: int64(from.End)}, nil
}

var errThrottled = errors.New("a quota has held the answer back")

func (f *fetcher) ask(ctx context.Context, from record.Offset, stable bool, wait time.Duration) (fetchAnswer, error) {
	if f.leader == unled {
		return fetchAnswer{}, errNoLeader
	}
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = f.index, int64(from), f.maxBytes
	request := kmsg.NewPtrFetchRequest()
	request.MinBytes, request.MaxBytes, request.MaxWaitMillis = 1, f.maxBytes, int32(wait.Milliseconds())
	request.Topics = []kmsg.FetchRequestTopic{{Topic: f.topic, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	if stable {
		request.IsolationLevel = 1
	}
	answer, err := request.RequestWith(ctx, f.client.Broker(int(f.leader)))
	switch {
	case err != nil:
		return fetchAnswer{}, f.cluster.Explain(err)
	case len(answer.Topics) == 1 && len(answer.Topics[0].Partitions) == 1:
		found := answer.Topics[0].Partitions[0]
		return found, kerr.ErrorForCode(found.ErrorCode)
	case answer.ThrottleMillis > 0:
		return fetchAnswer{}, errThrottled
	}
	return fetchAnswer{}, cmp.Or(kerr.ErrorForCode(answer.ErrorCode), errors.New("its leader left it out of the answer"))
}

func (f *fetcher) findLeader(ctx context.Context) error {
	t, err := f.Topic(ctx, f.topic)
	if err == nil {
		err = refusal.CheckPartition(t, f.index)
	}
	if err == nil {
		f.leader = t.Partitions[f.index].Leader
	}
	return err
}

// logStart is 0 if it is not known.
func (f *fetcher) logStart(ctx context.Context) record.Offset {
	t, err := f.Topic(ctx, f.topic)
	if err != nil {
		return 0
	}
	for _, span := range reading.Spans(ctx, f.Source, t, &api.Selection{Partition: &f.index}, reading.Earliest) {
		if span.Err == nil {
			return span.Start
		}
	}
	return 0
}

// isCompacted reports whether the last offsets of the log may have no batch.
func (f *fetcher) isCompacted(ctx context.Context) bool {
	request := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: f.topic, ConfigNames: []string{"cleanup.policy"}},
	}}
	answer, err := request.RequestWith(ctx, f.client)
	if err != nil || len(answer.Resources) != 1 {
		return false
	}
	return slices.ContainsFunc(answer.Resources[0].Configs, func(c kmsg.DescribeConfigsResponseResourceConfig) bool {
		return c.Name == "cleanup.policy" && c.Value != nil && strings.Contains(*c.Value, "compact")
	})
}

// checkBatches wants one whole batch at least, since a reader would otherwise ask for the same bytes for ever.
func checkBatches(run []byte) error {
	const atMagic, magic = 16, 2
	if len(run) > atMagic && run[atMagic] < magic {
		return errors.New("it has records in a format from before Kafka 0.11; read them with kafka-console-consumer.sh")
	}
	err := errors.New("its leader sent less than one batch")
	for batch, damage := range record.Batches(run) {
		if damage != nil {
			return damage
		}
		if err = batch.CheckCRC(); err != nil {
			return err
		}
	}
	return err
}
