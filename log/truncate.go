package log

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/epoch"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

// Truncate drops every batch that reaches an offset or lies beyond it, as a follower must where its log parts from the
// leader's. It trims the indexes, the epochs, the high watermark and the producers' state to match.
func (l *Log) Truncate(offset record.Offset) error {
	return l.cutBack(func() error {
		switch {
		case offset >= l.end:
			l.mu.Lock()
			defer l.mu.Unlock()
			l.epochs.DropFrom(l.end) // An epoch in which this replica led and wrote nothing.
			return nil
		case len(l.segments) == 0 || offset < l.segments[0].base:
			return l.restart(max(offset, 0))
		}
		return l.truncate(offset)
	})
}

// Restart drops the whole log and begins again at an offset, as a follower must when the leader's log starts past the
// end of its own.
func (l *Log) Restart(at record.Offset) error {
	return l.cutBack(func() error { return l.restart(at) })
}

// cutBack runs a truncation. One that fails half way leaves files that only recovery can make sense of.
func (l *Log) cutBack(cut func() error) error {
	l.flushMu.Lock()
	defer l.flushMu.Unlock()
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if l.failure != nil {
		return l.failure
	}
	if err := cut(); err != nil {
		return l.fail(err)
	}
	return nil
}

func (l *Log) truncate(offset record.Offset) error {
	i := slices.IndexFunc(l.segments, func(s *segment) bool { return s.base > offset }) - 1
	if i < 0 {
		i = len(l.segments) - 1
	}
	var last *segment
	err := l.store.retryForDescriptor(func() (err error) {
		last, err = l.reindexed(l.segments[i], offset)
		return err
	})
	if err != nil {
		return err
	}
	l.logger().Info("truncating to follow the leader", "from", l.end, "to", last.next)
	dropped := l.segments[i+1:]
	if err := l.lowerMarks(last.next, append(l.segments[:i:i], last)); err != nil {
		return err
	}
	if err := l.removeSegments(dropped); err != nil {
		return err
	}
	return l.store.retryForDescriptor(func() error { return l.trimFiles(last) })
}

// trimFiles makes the files agree with a log that now ends in the given segment.
func (l *Log) trimFiles(last *segment) error {
	l.mu.Lock()
	last.abortedSaved = 0
	l.mu.Unlock()
	if err := errors.Join(last.truncate(last.sizeBytes), l.removeFiles(last.base, txnIndexSuffix)); err != nil {
		return err
	}
	files, err := l.list()
	if err != nil {
		return err
	}
	snapshots := files.bases(snapshotSuffix)
	return errors.Join(l.saveIndexes(last), l.saveEpochs(), l.pruneSnapshots(snapshots), l.restoreProducers(snapshots))
}

func (l *Log) restart(at record.Offset) error {
	l.logger().Info("dropping the whole log to follow the leader", "end", l.end, "restart", at)
	dropped := l.segments
	if err := l.lowerMarks(0, nil); err != nil {
		return err
	}
	if err := l.removeSegments(dropped); err != nil {
		return err
	}
	return l.store.retryForDescriptor(func() error { return l.beginAgain(at) })
}

// beginAgain starts a log that has no segments at an offset.
func (l *Log) beginAgain(at record.Offset) error {
	if err := l.claimPath(); err != nil {
		return err
	}
	files, err := l.list()
	if disk.IgnoreMissing(err) != nil {
		return err
	}
	if err := errors.Join(l.pruneSnapshots(files.bases(snapshotSuffix)),
		disk.IgnoreMissing(l.fs().Remove(filepath.Join(l.path, epochFile)))); err != nil {
		return err
	}
	l.mu.Lock()
	l.start, l.highWatermark, l.end = at, at, at
	l.epochs = epoch.Cache{}
	l.producers.Replace(producer.State{})
	l.mu.Unlock()
	if at == 0 {
		return nil
	}
	if err := l.store.checkpoint(l.folder, starts); err != nil {
		return err
	}
	return l.createFolder()
}

// lowerMarks lowers every mark to an offset, in memory and in the checkpoints, before any file changes. A recovery
// point left above it would vouch for whatever is written there next.
func (l *Log) lowerMarks(offset record.Offset, kept []*segment) error {
	l.touched = true
	l.mu.Lock()
	l.truncations.Add(1)
	before := l.sizeBytes
	l.setSegments(kept)
	l.store.usedBytes.Add(l.sizeBytes - before)
	for _, mark := range []*record.Offset{&l.start, &l.highWatermark, &l.end, &l.recoveryPoint, &l.cleanedTo} {
		*mark = min(*mark, offset)
	}
	l.epochs.DropFrom(offset)
	l.mu.Unlock()
	return l.store.retryForDescriptor(l.retractCheckpoints)
}

// removeSegments goes from the newest to the oldest, so that a crash leaves a log without holes.
func (l *Log) removeSegments(segments []*segment) error {
	for _, s := range slices.Backward(segments) {
		s.file.Retire()
		if err := l.removeFiles(s.base, indexSuffix, timeIndexSuffix, logSuffix, txnIndexSuffix); err != nil {
			return err
		}
	}
	if len(segments) == 0 {
		return nil
	}
	return disk.IgnoreMissing(l.syncFolder())
}
