//go:build unix

package rig

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const (
	producers    = 3
	acksPerFault = 300 // The next fault waits for this many, so that each lands on a working cluster.
)

// Chaos runs producers and a consumer through faults, heals the cluster and checks the history.
func (r *Rig) Chaos(partitions [][]int32, faults ...Fault) {
	topic := r.Name()
	kit.Code(r.T, "create", r.Create(r.Up()[0], CreateRequest(topic, partitions, "min.insync.replicas=2", SmallSegments)), nil)
	r.AwaitInSync(topic, len(partitions))

	h := &history{}
	writing, stopWriting := context.WithCancel(r.T.Context())
	defer stopWriting()
	var writers sync.WaitGroup
	for id := range producers {
		client := r.impatientClient(kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
			kgo.RequiredAcks(kgo.AllISRAcks()), kgo.StopProducerOnDataLossDetected(), kgo.UnknownTopicRetries(-1),
			kgo.ProduceRequestTimeout(3*time.Second), kgo.ProducerBatchCompression(kgo.NoCompression()))
		writers.Go(func() { h.produce(writing, client, id, len(partitions)) })
	}
	go h.consume(r.T.Context(), r.impatientClient(kgo.ConsumeTopics(topic), kgo.FetchMaxWait(500*time.Millisecond)))

	r.Strike(topic, faults, func() { r.awaitAcks(h) })
	r.AwaitInSync(topic, len(partitions))
	stopWriting()
	writers.Wait()
	kit.Must(r.T, h.failure())

	logs, epochs, total := make([][]*kgo.Record, len(partitions)), 0, 0
	for _, p := range r.Partitions(topic) {
		kit.Eventually(r.T, func() error { return r.SameBytes(topic, p.Partition, p.Replicas...) })
		stored := kmsg.FetchResponseTopicPartition{RecordBatches: r.Stored(p.Leader, topic, p.Partition)}
		logs[p.Partition], _ = kit.Records(r.T, stored, 0, kgo.ReadUncommitted())
		epochs, total = epochs+int(p.LeaderEpoch), total+len(logs[p.Partition])
	}
	kit.Must(r.T, inOrderOnce(logs))
	kit.Must(r.T, h.agrees("acknowledged", &h.acked, logs))
	kit.Eventually(r.T, func() error {
		return errors.Join(h.failure(), Want("records consumed", h.count(&h.consumed), total))
	})
	kit.Must(r.T, h.agrees("consumed", &h.consumed, logs))
	kit.Equal(r.T, "records acknowledged", h.count(&h.acked), total)
	if epochs == 0 {
		r.T.Error("no fault moved a leader")
	}
	r.T.Logf("%d leader epochs: %d records acknowledged, %d consumed, %d stored alike on every replica",
		epochs, h.count(&h.acked), h.count(&h.consumed), total)
}

// impatientClient gives up on a paused node soon, and so retries batches that may have been written.
func (r *Rig) impatientClient(opts ...kgo.Opt) *kgo.Client {
	backoff := func(int) time.Duration { return 200 * time.Millisecond }
	return r.Client(append(opts, kgo.RequestTimeoutOverhead(2*time.Second), kgo.RetryBackoffFn(backoff))...)
}

func (r *Rig) awaitAcks(h *history) {
	r.T.Helper()
	want := h.count(&h.acked) + acksPerFault
	kit.Eventually(r.T, func() error {
		kit.Must(r.T, h.failure())
		if got := h.count(&h.acked); got < want {
			return fmt.Errorf("producers are stuck at %d records", got)
		}
		return nil
	})
}

// sighting is a claim by a broker that an offset holds a record.
type sighting struct {
	partition int32
	offset    int64
	key       string
}

// history is what the clients were told.
type history struct {
	mu              sync.Mutex
	acked, consumed []sighting
	err             error
}

// produce writes the keys "id 0", "id 1" and so on to each partition. The client retries without limit.
func (h *history) produce(ctx context.Context, client *kgo.Client, id, partitions int) {
	value := make([]byte, 200)
	for i := 0; ctx.Err() == nil; i++ {
		if client.BufferedProduceRecords() > 5000 {
			i--
		} else {
			record := &kgo.Record{Partition: int32(i % partitions), Key: fmt.Append(nil, id, i/partitions), Value: value}
			client.Produce(context.Background(), record, func(record *kgo.Record, err error) { h.note(&h.acked, record, err) })
		}
		time.Sleep(3 * time.Millisecond)
	}
	flushing, cancel := context.WithTimeout(context.Background(), cluster.Patience)
	defer cancel()
	if err := client.Flush(flushing); err != nil {
		h.note(nil, nil, fmt.Errorf("producer %d did not finish: %w", id, err))
	}
}

func (h *history) consume(ctx context.Context, client *kgo.Client) {
	for ctx.Err() == nil {
		fetches := client.PollFetches(ctx)
		fetches.EachRecord(func(record *kgo.Record) { h.note(&h.consumed, record, nil) })
		fetches.EachError(func(_ string, _ int32, err error) {
			if _, lost := errors.AsType[*kgo.ErrDataLoss](err); lost || errors.Is(err, kerr.OffsetOutOfRange) {
				h.note(nil, nil, fmt.Errorf("the log was cut below what the consumer had read: %w", err))
			}
		})
	}
}

func (h *history) note(list *[]sighting, record *kgo.Record, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		*list = append(*list, sighting{record.Partition, record.Offset, string(record.Key)})
	} else if h.err == nil {
		h.err = err
	}
}

func (h *history) count(list *[]sighting) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(*list)
}

func (h *history) failure() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.err
}

// agrees checks that each sighting is still true of the final logs, and that none came twice.
func (h *history) agrees(how string, list *[]sighting, logs [][]*kgo.Record) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	seen := map[sighting]bool{}
	for _, s := range *list {
		log, what := logs[s.partition], fmt.Sprintf("record %q was %s at offset %d of partition %d", s.key, how, s.offset, s.partition)
		switch {
		case s.offset < 0 || s.offset >= int64(len(log)):
			return fmt.Errorf("%s, but the log ends at %d", what, len(log))
		case string(log[s.offset].Key) != s.key:
			return fmt.Errorf("%s, which now holds %q", what, log[s.offset].Key)
		case seen[s]:
			return fmt.Errorf("%s twice", what)
		}
		seen[s] = true
	}
	return nil
}

// inOrderOnce checks that offsets have no gaps, and that each producer's records count up from 0.
func inOrderOnce(logs [][]*kgo.Record) error {
	for partition, log := range logs {
		next := map[int]int{}
		for i, record := range log {
			var id, n int
			if _, err := fmt.Sscan(string(record.Key), &id, &n); err != nil || n != next[id] || record.Offset != int64(i) {
				return fmt.Errorf("partition %d has %q at offset %d, want \"%d %d\" at %d", partition, record.Key, record.Offset, id, next[id], i)
			}
			next[id]++
		}
	}
	return nil
}
