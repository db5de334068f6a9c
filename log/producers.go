package log

import (
	"cmp"
	"slices"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

// Guard ties a transaction's first write to the coordinator's word that the transaction is open (KIP-890).
// A marker that arrives between the word and the write voids it.
type Guard int64

// Producer is what a partition knows of one idempotent producer.
type Producer struct {
	ID               int64
	Epoch            int16
	LastSequence     int32
	LastTimestamp    int64
	CoordinatorEpoch int32
	TransactionStart record.Offset // The first offset of its open transaction, or record.NoOffset.
}

// BeginVerification returns the guard to append a transactional batch with, and whether the coordinator must first
// confirm the transaction. It need not if the transaction is open here already. epochBump says that the producer
// speaks transaction version 2.
func (l *Log) BeginVerification(producerID int64, epoch int16, sequence int32, epochBump bool) (Guard, bool, error) {
	now := l.store.clock.Now().UnixMilli()
	l.mu.Lock()
	defer l.mu.Unlock()
	guard, needed, err := l.producers.BeginVerification(producerID, epoch, sequence, epochBump, now)
	return Guard(guard), needed, err
}

// Producers lists the producers that have written to the log and not expired, by id.
func (l *Log) Producers() []Producer {
	l.mu.Lock()
	defer l.mu.Unlock()
	var all []Producer
	for id, e := range l.producers.Entries() {
		p := Producer{id, e.Epoch, record.NoSequence, e.LastTimestamp, e.CoordinatorEpoch, e.TransactionStart}
		if last, ok := e.Last(); ok {
			p.LastSequence = last.LastSequence
		}
		all = append(all, p)
	}
	slices.SortFunc(all, func(a, b Producer) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

func (l *Log) expireProducers() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.producers.Expire(l.store.producerExpired)
}

func (s *Store) producerExpired(lastWriteMs int64) bool {
	return age(s.clock, lastWriteMs) >= s.config.Load().Log.ProducerIDExpiration
}

// saveProducers writes the snapshot of the state at the log's end, under the name of an offset. The caller holds
// writeMu.
func (l *Log) saveProducers(at record.Offset) error {
	l.mu.Lock()
	data := l.producers.Snapshot()
	l.mu.Unlock()
	path := l.file(at, snapshotSuffix)
	l.unsynced.add(path)
	return disk.WriteFile(l.fs(), path, data)
}

// restoreProducers rebuilds the state at the log's end, from the newest sound snapshot that is not past it and the
// batches after that. The offsets of the snapshots are in order. The caller holds writeMu.
func (l *Log) restoreProducers(snapshots []record.Offset) error {
	var state producer.State
	var from record.Offset
	for _, at := range slices.Backward(snapshots) {
		if at > l.end {
			continue
		}
		data, err := disk.ReadFile(l.fs(), l.file(at, snapshotSuffix))
		if disk.IgnoreMissing(err) != nil {
			return err
		}
		if state, err = producer.Restore(data); err == nil {
			from = at
			state.Expire(l.store.producerExpired)
			break
		}
	}
	for _, s := range l.segments[l.segmentAt(from):] {
		err := s.each(0, smallReadBytes, func(w *walker) error {
			if w.batch.BaseOffset() >= from && (!w.batch.IsControl() || w.whole()) {
				state.Apply(w.batch)
			}
			return nil
		})
		if ignoreDamage(err) != nil {
			return err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.producers.Replace(state)
	l.producers.Replicated(l.highWatermark)
	return nil
}

// pruneSnapshots removes the snapshots that are of no more use: all but those at the start of a segment and the newest
// within the log. One past the end would be wrong once the log has grown again. The caller holds writeMu.
func (l *Log) pruneSnapshots(snapshots []record.Offset) error {
	keptNewest, removed := false, false
	for _, at := range slices.Backward(snapshots) {
		if at <= l.end && (!keptNewest || l.segmentWithBase(at) >= 0) {
			keptNewest = true
			continue
		}
		if err := disk.IgnoreMissing(l.fs().Remove(l.file(at, snapshotSuffix))); err != nil {
			return err
		}
		removed = removed || at > l.end
	}
	if removed {
		return l.syncFolder()
	}
	return nil
}
