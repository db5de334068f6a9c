package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

const replayChunkBytes = 1 << 20

// journal is a partition of an internal topic as a coordinator's shard uses it: in one leader epoch.
type journal struct {
	partition *replication.Partition
	epoch     record.LeaderEpoch
	clock     clock.Clock
}

// ledJournals counts the partitions of a coordinator's topic, and finds those that this broker leads.
func (b *Broker) ledJournals(view *replication.View, name string) (int32, map[shard.Lease]shard.Journal) {
	topic := view.Topics[name]
	if topic == nil {
		return 0, nil
	}
	led := map[shard.Lease]shard.Journal{}
	for index, state := range topic.Partitions {
		epoch := record.LeaderEpoch(state.LeaderEpoch)
		if p, err := view.Local(topic, int32(index)); err == nil && p.Leads(epoch) == nil {
			lease := shard.Lease{TopicID: topic.ID, Partition: int32(index), LeaderEpoch: state.LeaderEpoch}
			led[lease] = journal{p, epoch, b.clock}
		}
	}
	return int32(len(topic.Partitions)), led
}

func (j journal) Replay(ctx context.Context, visit func(shard.Batch) error) (int64, error) {
	if err := j.partition.AwaitEpochStart(ctx, j.epoch); err != nil {
		return 0, err
	}
	l := j.partition.Log()
	offsets := l.Offsets()
	var chunk []byte
	for next := offsets.Start; next < offsets.End; {
		found, err := l.Read(next, replayChunkBytes, true, log.ToEnd)
		if err != nil {
			return 0, err
		}
		chunk, err = found.AppendTo(chunk[:0])
		found.Release()
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = replayBatches(chunk, visit)
		}
		if err != nil {
			return 0, fmt.Errorf("%s from offset %d: %w", j.partition, next, err)
		}
		if len(chunk) == 0 { // Compaction or damage has left nothing between here and the end.
			break
		}
		next = found.Next
	}
	return int64(offsets.End), nil
}

func replayBatches(run []byte, visit func(shard.Batch) error) error {
	for batch, err := range record.Batches(run) {
		if err == nil && batch.Count() > 0 { // Compaction keeps some batches for their headers alone.
			err = replayBatch(batch, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func replayBatch(batch record.Batch, visit func(shard.Batch) error) error {
	var replayed shard.Batch
	if batch.IsTransactional() || batch.IsControl() {
		replayed.Producer = &shard.Producer{ID: batch.ProducerID(), Epoch: batch.ProducerEpoch()}
	}
	if batch.IsControl() {
		marker, err := batch.Marker()
		if err != nil {
			return err
		}
		replayed.Marker = &shard.Marker{Commit: marker.Commit, CoordinatorEpoch: marker.CoordinatorEpoch}
		return visit(replayed)
	}
	scanner := batch.Scan()
	defer scanner.Close()
	for scanner.Next() {
		replayed.Records = append(replayed.Records[:0], shard.Record{Key: scanner.Record.Key, Value: scanner.Record.Value})
		if err := visit(replayed); err != nil {
			return err
		}
	}
	return scanner.Err()
}

func (j journal) Append(batch shard.Batch) (int64, error) {
	receipt, err := j.partition.Append(coordinatorWrite(batch, j.epoch, j.clock.Now()))
	return int64(receipt.NextOffset), coordinatorError(err)
}

func coordinatorWrite(batch shard.Batch, epoch record.LeaderEpoch, now time.Time) replication.Write {
	write := replication.Write{
		AcksAll: true, AppendOptions: log.AppendOptions{Origin: log.FromCoordinator, LeaderEpoch: epoch, Guard: batch.Guard},
	}
	if m := batch.Marker; m != nil {
		write.TransactionVersion = m.TransactionVersion
		write.Records = record.Marker{
			ProducerID: batch.Producer.ID, ProducerEpoch: batch.Producer.Epoch,
			CoordinatorEpoch: m.CoordinatorEpoch, Commit: m.Commit,
		}.Batch(now.UnixMilli())
		return write
	}
	var builder record.Builder
	if p := batch.Producer; p != nil {
		builder.SetProducer(p.ID, p.Epoch, record.NoSequence)
		builder.SetTransactional()
	}
	for _, r := range batch.Records {
		builder.Add(now.UnixMilli(), r.Key, r.Value)
	}
	write.Records = builder.Build()
	return write
}

func (j journal) AwaitCommitted(ctx context.Context, end int64) error {
	return coordinatorError(j.partition.AwaitCommit(ctx, j.epoch, record.Offset(end)))
}

var errTooLarge = errors.New("the records are larger than the internal topic's max.message.bytes or segment.bytes")

// coordinatorError gives a partition's error the code that a coordinator's clients know how to act on.
func coordinatorError(err error) error {
	switch kerr.TypedErrorForCode(protocol.Code(err)) {
	case kerr.NotLeaderForPartition, kerr.KafkaStorageError:
		return protocol.Errorf(kerr.NotCoordinator, "%v", err)
	case kerr.NotEnoughReplicas, kerr.NotEnoughReplicasAfterAppend, kerr.RequestTimedOut:
		return protocol.Errorf(kerr.CoordinatorNotAvailable, "%v", err)
	case kerr.MessageTooLarge, kerr.RecordListTooLarge:
		return fmt.Errorf("%w: %w", kerr.UnknownServerError, errTooLarge)
	}
	return err
}
