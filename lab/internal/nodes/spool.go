package nodes

// The spool is the file in which a plan keeps the batches that it will append. They are written as by an idempotent
// producer, so after a crash the logs show which of them have arrived, whatever clients wrote in between.

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

const spoolBufferBytes = 256 << 10

// spooled is one entry of the file.
type spooled struct {
	Topic     string
	Partition int32
	Batch     record.Batch
}

type topicPartition struct {
	topic string
	index int32
}

// producerID is as random as the plan's id, and small enough to stay exact as a JSON number.
func (p *plan) producerID() int64 { return int64(p.id >> 12) }

type spoolWriter struct {
	file      disk.File
	buffer    *bufio.Writer
	encoder   *gob.Encoder
	producer  int64
	sequences map[topicPartition]int32
}

func (s *Set) createSpool(p *plan) (*spoolWriter, error) {
	path := s.planPath(p.id, spoolFile)
	if err := s.folder.fs.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := s.folder.fs.Create(path)
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriterSize(io.NewOffsetWriter(file, 0), spoolBufferBytes)
	return &spoolWriter{file, buffer, gob.NewEncoder(buffer), p.producerID(), map[topicPartition]int32{}}, nil
}

func (w *spoolWriter) add(topic string, index int32, b record.Batch) error {
	at := topicPartition{topic, index}
	b.SetProducer(w.producer, w.sequences[at])
	w.sequences[at] += b.Count()
	return w.encoder.Encode(spooled{topic, index, b})
}

func (w *spoolWriter) close() error { return cmp.Or(w.buffer.Flush(), w.file.Sync(), w.file.Close()) }

// appendSpool writes the batches that the logs do not have yet, and syncs the logs.
func (s *Set) appendSpool(ctx context.Context, p *plan) error {
	file, err := s.folder.fs.Open(s.planPath(p.id, spoolFile))
	if err != nil {
		return err
	}
	defer file.Close()
	decoder := gob.NewDecoder(bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), spoolBufferBytes))
	arrived := map[topicPartition]int32{}
	for {
		var entry spooled
		if err := decoder.Decode(&entry); errors.Is(err, io.EOF) {
			return s.syncAppended(p)
		} else if err != nil {
			return err
		}
		if err := s.appendOnce(ctx, p, entry, arrived); err != nil {
			return fmt.Errorf("%s-%d: %w", entry.Topic, entry.Partition, err)
		}
	}
}

// appendOnce rides out a change of leader, and a disk that is full of what the replacement deleted. arrived remembers,
// by partition, how many records an earlier run has written.
func (s *Set) appendOnce(ctx context.Context, p *plan, entry spooled, arrived map[topicPartition]int32) error {
	const (
		retryDelay = 20 * time.Millisecond
		patience   = 5 * time.Second
	)
	at := topicPartition{entry.Topic, entry.Partition}
	attempt := func() error {
		t := s.Metadata().TopicByID(p.Appends[at.topic].Topic)
		if t == nil {
			return nil // A client has deleted the topic since.
		}
		leader, err := s.leader(t, at.index)
		if err != nil {
			return err
		}
		if _, known := arrived[at]; !known {
			count, err := countArrived(leader, p, record.Offset(p.Appends[at.topic].From[at.index]))
			if err != nil {
				return err
			}
			arrived[at] = count
		}
		if entry.Batch.BaseSequence() < arrived[at] {
			return nil
		}
		return s.produce(ctx, t.Partition(at.index), entry)
	}
	for giveUp := time.Now().Add(patience); ; {
		err := attempt()
		if !errors.Is(err, refusal.ErrConflict) || time.Now().After(giveUp) || !clock.Sleep(ctx, retryDelay) {
			return err
		}
		s.reclaimSpace()
	}
}

func countArrived(leader *replication.Partition, p *plan, from record.Offset) (count int32, _ error) {
	for b, err := range leader.Log().Batches(min(from, leader.Log().Offsets().End), log.ToEnd) {
		if err != nil {
			return 0, err
		}
		if b.ProducerID() == p.producerID() {
			count = b.LastSequence() + 1
		}
	}
	return count, nil
}

func (s *Set) produce(ctx context.Context, state *metadata.Partition, entry spooled) error {
	// The leader changes the batch in place, and it may have to be sent again.
	data := kmsg.ProduceRequestTopicPartition{Partition: entry.Partition, Records: slices.Clone(entry.Batch)}
	resp, err := s.Gateway().Send(ctx, state.Leader, &kmsg.ProduceRequest{
		Version: 11, Acks: -1, TimeoutMillis: 10_000,
		Topics: []kmsg.ProduceRequestTopic{{Topic: entry.Topic, Partitions: []kmsg.ProduceRequestTopicPartition{data}}},
	})
	if err != nil {
		return err
	}
	outcome := resp.(*kmsg.ProduceResponse).Topics[0].Partitions[0]
	return refusal.FromKafka(outcome.ErrorCode, outcome.ErrorMessage)
}

// syncAppended comes before the spool is removed, or a loss of power could take the only copy.
func (s *Set) syncAppended(p *plan) error {
	const parallelSyncs = 16
	var syncs errgroup.Group
	syncs.SetLimit(parallelSyncs)
	for _, n := range s.nodes {
		b := n.Broker()
		if b == nil || s.folder.ephemeral {
			continue
		}
		for _, l := range b.Store().Logs() {
			if p.Appends[l.ID().Topic] != nil {
				syncs.Go(func() error { return l.Sync(l.Offsets().End) })
			}
		}
	}
	return syncs.Wait()
}
