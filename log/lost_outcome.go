package log

import (
	"fmt"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

// A consumer takes a transaction for committed unless it is told of an abort. So when a hole may have swallowed a
// marker, and the .txnindex files cannot say that it was no abort, the transaction's records must go.

// listsEveryAbort reports that the entries read from the .txnindex files match their sum. No abort below the recovery
// point is then missing from them.
func (l *Log) listsEveryAbort(saved []producer.Ended) bool {
	sum := checksumAborted(0, below(saved, l.recoveryPoint))
	return record.Offset(sum)+1 == l.folder.written[abortSums][l.id.partition()]
}

// dropUndecided removes the records of each transaction that was open before one of the holes, unless a snapshot shows
// that it was still open after it. The holes are in order. The caller is loading the log.
func (l *Log) dropUndecided(holes []hole) error {
	for _, h := range holes {
		open, err := l.openBefore(h.from)
		if err != nil {
			return err
		}
		later, err := l.firstSnapshotFrom(h.upTo)
		if err != nil {
			return err
		}
		for _, id := range slices.Sorted(maps.Keys(open)) {
			first := open[id]
			if e := later.Entries()[id]; e != nil && e.TransactionStart != record.NoOffset && e.TransactionStart <= first {
				continue
			}
			l.noteHole(first) // If it did commit, another replica has the records.
			l.logger().Error(fmt.Sprintf("the records of producer %d among offsets %d to %d are removed, since the outcome of "+
				"their transaction is lost", id, first, h.from-1))
			t := producer.Ended{ProducerID: id, FirstOffset: first, MarkerOffset: h.from}
			holders, _, err := l.findUnmarked(t)
			if err == nil {
				err = l.dropTransaction(t, holders)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// openBefore returns the first offset of each transaction that has records below an offset, and no marker there. It
// goes by producer id. It reads the batches, since the snapshot at that offset may be lost with the segment.
func (l *Log) openBefore(offset record.Offset) (map[int64]record.Offset, error) {
	open := map[int64]record.Offset{}
	for _, s := range l.segments {
		err := s.each(0, smallReadBytes, func(w *walker) error {
			b := w.batch
			_, begun := open[b.ProducerID()]
			switch {
			case b.BaseOffset() >= offset:
				return errStop
			case b.IsControl():
				delete(open, b.ProducerID())
			case b.IsTransactional() && b.Count() > 0 && !begun:
				open[b.ProducerID()] = b.BaseOffset()
			}
			return nil
		})
		if ignoreDamage(err) != nil {
			return nil, err
		}
	}
	return open, nil
}

// firstSnapshotFrom returns the state in the first sound snapshot at or after an offset, or else an empty one.
func (l *Log) firstSnapshotFrom(offset record.Offset) (producer.State, error) {
	files, err := l.list()
	if err != nil {
		return producer.State{}, err
	}
	for _, at := range files.bases(snapshotSuffix) {
		if at < offset {
			continue
		}
		data, err := disk.ReadFile(l.fs(), l.file(at, snapshotSuffix))
		if err != nil {
			return producer.State{}, err
		}
		if state, err := producer.Restore(data); err == nil {
			return state, nil
		}
	}
	return producer.State{}, nil
}
