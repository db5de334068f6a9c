package log

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

// Only the .txnindex files tell a consumer which records were aborted. Kafka's format gives them no checksum, and a
// missing one looks like a segment without aborts. So the data folder keeps a sum of each log's entries.

// sumAborted covers the aborts below the recovery point. It is 0 for a log that knows nothing of transactions, so a
// folder that has no sums yet gets its other logs checked once. The caller holds mu.
func (l *Log) sumAborted() record.Offset {
	var sum uint32
	found := false
	for _, s := range l.segments {
		synced := below(s.aborted, l.recoveryPoint)
		sum = checksumAborted(sum, synced)
		found = found || len(synced) > 0
	}
	if !found && !l.producers.HasSeenMarker() {
		return 0
	}
	return record.Offset(sum) + 1
}

func checksumAborted(sum uint32, aborted []producer.Ended) uint32 {
	return crc32.Update(sum, crc32.IEEETable, encodeAborted(aborted))
}

// below returns the entries whose markers lie below an offset.
func below(aborted []producer.Ended, offset record.Offset) []producer.Ended {
	n := len(aborted)
	for n > 0 && aborted[n-1].MarkerOffset >= offset {
		n--
	}
	return aborted[:n]
}

// readAborted returns the entries of all .txnindex files, even of segments that are gone, and whether any is torn.
func (l *Log) readAborted(files listing) (saved []producer.Ended, torn bool, _ error) {
	for _, base := range files.bases(txnIndexSuffix) {
		data, err := disk.ReadFile(l.fs(), l.file(base, txnIndexSuffix))
		if err != nil {
			return nil, false, err
		}
		entries, err := decodeAborted(data, base)
		saved, torn = append(saved, entries...), torn || err != nil
	}
	return saved, torn, nil
}

// checkAborted rebuilds the .txnindex files of the segments that a start has not read, unless they match their sum.
// After a crash the sum may only be out of date, so a mismatch alone is nothing to warn of.
func (l *Log) checkAborted(trusted int, torn bool) error {
	if trusted == 0 || !torn && l.sumAborted() == l.folder.written[abortSums][l.id.partition()] {
		return nil
	}
	var state producer.State
	for i := range trusted {
		if err := l.cutOutAnyDamage(i); err != nil { // It may have hit a marker, and would hide those after it.
			return err
		}
		s := l.segments[i]
		if i > 0 && l.segments[i-1].next < s.base { // Markers may have gone into the hole.
			data, _ := disk.ReadFile(l.fs(), l.file(s.base, snapshotSuffix))
			if restored, err := producer.Restore(data); err == nil {
				state = restored
			}
		}
		aborted, err := s.replayAborted(&state)
		if err != nil {
			return err
		}
		if slices.Equal(aborted, s.aborted) && !torn {
			continue
		}
		l.logger().Info("rebuilt a list of aborted transactions", "file", segmentName(s.base, txnIndexSuffix))
		s.aborted, s.abortedSaved, l.touched = aborted, 0, true
		if err := errors.Join(l.removeFiles(s.base, txnIndexSuffix), l.saveAborted(s)); err != nil {
			return err
		}
	}
	return nil
}

// cutOutAnyDamage rewrites a segment whose headers or markers are not all sound.
func (l *Log) cutOutAnyDamage(i int) error {
	s := l.segments[i]
	next := s.base
	err := s.each(0, smallReadBytes, func(w *walker) error {
		if !w.liesWithin(next, s.next) {
			return errOutOfOrder(w)
		}
		next = w.batch.NextOffset()
		if w.batch.IsControl() && !w.whole() {
			return w.err
		}
		return nil
	})
	if errors.Is(err, record.ErrCorrupt) {
		return l.cutOutDamage(i)
	}
	return err
}

func (s *segment) replayAborted(state *producer.State) (aborted []producer.Ended, _ error) {
	err := s.each(0, smallReadBytes, func(w *walker) error {
		if w.batch.IsControl() && !w.whole() {
			return w.err
		}
		if t, isAbort := state.Apply(w.batch); isAbort {
			aborted = append(aborted, t)
		}
		return nil
	})
	state.Replicated(s.next)
	return aborted, err
}

// unconfirmed picks the saved entries whose markers the start has not found where they should be.
func (l *Log) unconfirmed(saved []producer.Ended) []producer.Ended {
	confirmed := map[record.Offset]bool{}
	for _, s := range l.segments {
		for _, t := range s.aborted {
			confirmed[t.MarkerOffset] = s.uncheckedTo > 0 && t.MarkerOffset < s.next
		}
	}
	return slices.DeleteFunc(saved, func(t producer.Ended) bool { return confirmed[t.MarkerOffset] })
}

// dropUnmarked removes the records of those aborted transactions whose marker is lost, as compaction would have. Left
// in place, they would count as part of their producer's next transaction. The caller holds writeMu.
func (l *Log) dropUnmarked(aborted []producer.Ended) error {
	for _, t := range aborted {
		holders, marked, err := l.findUnmarked(t)
		if err == nil && !marked && len(holders) > 0 {
			l.logger().Warn(fmt.Sprintf("the marker at offset %d is lost, so the records that it aborted are removed: "+
				"those of producer %d from offset %d", t.MarkerOffset, t.ProducerID, t.FirstOffset))
			err = l.dropTransaction(t, holders)
		}
		if err == nil && !marked {
			err = l.dropEntry(t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isPartOf(t producer.Ended, b record.Batch) bool {
	return b.ProducerID() == t.ProducerID && b.IsTransactional() &&
		b.BaseOffset() >= t.FirstOffset && b.BaseOffset() <= t.MarkerOffset
}

// findUnmarked returns the indexes of the segments that hold a transaction's records, and whether it has its marker.
// The entry may be what is damaged, so an earlier marker counts, and so does another batch in the marker's place.
func (l *Log) findUnmarked(t producer.Ended) (holders []int, marked bool, _ error) {
	for i := l.segmentAt(t.FirstOffset); i < len(l.segments) && l.segments[i].base <= t.MarkerOffset && !marked; i++ {
		s := reader{segment: *l.segments[i], log: l}
		err := s.eachFrom(t.FirstOffset, func(b record.Batch) bool {
			if isPartOf(t, b) {
				holders = append(holders, i)
			}
			marked = isPartOf(t, b) && b.IsControl() || b.BaseOffset() <= t.MarkerOffset && t.MarkerOffset <= b.LastOffset()
			return marked || b.BaseOffset() > t.MarkerOffset
		})
		if err != nil {
			return nil, false, err
		}
	}
	return slices.Compact(holders), marked, nil
}

// eachFrom visits headers from the last index entry before an offset, until stop says so or they are damaged.
func (s *reader) eachFrom(offset record.Offset, stop func(record.Batch) bool) (err error) {
	if s.open, err = s.file.Acquire(); err != nil {
		return err
	}
	defer s.file.Release()
	visit := func(w *walker) bool { return stop(w.batch) }
	_, err = s.seek(func(e indexEntry) bool { return s.base+record.Offset(e.key) <= offset }, visit)
	if errors.Is(err, errBadIndex) {
		s.offsets = index{entryBytes: offsetEntryBytes}
		_, err = s.seek(nil, visit)
	}
	return ignoreDamage(err)
}

func (l *Log) dropTransaction(t producer.Ended, holders []int) error {
	for _, i := range holders {
		err := l.replaceSegment(i, func(b record.Batch) (record.Batch, error) {
			if isPartOf(t, b) {
				return placeholder(b.LastOffset(), b.LeaderEpoch(), b.MaxTimestamp())
			}
			return b, nil
		})
		if err != nil {
			return err
		}
	}
	files, err := l.list()
	var snapshots []record.Offset
	for _, at := range files.bases(snapshotSuffix) {
		if at > t.FirstOffset && at <= t.MarkerOffset { // It has the transaction as open.
			err = errors.Join(err, l.removeFiles(at, snapshotSuffix))
		} else {
			snapshots = append(snapshots, at)
		}
	}
	return errors.Join(err, l.restoreProducers(snapshots))
}

// dropEntry keeps a consumer from skipping the producer's later records while it waits for a marker that is lost.
func (l *Log) dropEntry(t producer.Ended) error {
	for _, s := range l.segments {
		if at := slices.Index(s.aborted, t); at >= 0 {
			l.mu.Lock()
			s.aborted, s.abortedSaved = slices.Delete(slices.Clone(s.aborted), at, at+1), 0
			l.mu.Unlock()
			if err := errors.Join(l.removeFiles(s.base, txnIndexSuffix), l.saveAborted(s)); err != nil {
				return err
			}
		}
	}
	return nil
}
