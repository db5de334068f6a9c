package log

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

// maxReadAttempts bounds a read that keeps meeting segments as they are replaced or repaired.
const maxReadAttempts = 16

// repair deals with an error that came of reading a segment. If it returns nil, the read is worth another try.
func (l *Log) repair(s *segment, cause error, attempt int) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	i := slices.Index(l.segments, s)
	switch {
	case l.failure != nil:
		return l.failure
	case attempt >= maxReadAttempts:
	case i < 0:
		return nil // It was deleted, compacted or truncated under the read.
	case errors.Is(cause, fs.ErrNotExist):
		return storageError(l.dropLost())
	case errors.Is(cause, errBadIndex):
		cause = l.rebuildIndexes(i)
		if cause == nil {
			return nil
		}
	}
	if i >= 0 && attempt < maxReadAttempts && errors.Is(cause, record.ErrCorrupt) {
		cause = l.cutOutDamage(i)
		if cause == nil {
			return nil
		}
	}
	return storageError(fmt.Errorf("%s: %w", l.file(s.base, logSuffix), cause))
}

// The caller of rebuildIndexes holds writeMu.
func (l *Log) rebuildIndexes(i int) error {
	old := l.segments[i]
	l.logger().Warn("rebuilding damaged indexes", "segment", segmentName(old.base, logSuffix))
	rebuilt, err := l.reindexed(old, old.next)
	if err == nil && rebuilt.sizeBytes < old.sizeBytes {
		err = fmt.Errorf("%w: a batch lies past the segment's end", record.ErrCorrupt)
	}
	if err != nil {
		return err
	}
	l.mu.Lock()
	l.setSegments(slices.Replace(slices.Clone(l.segments), i, i+1, rebuilt))
	l.touched = true
	l.mu.Unlock()
	l.warn("cannot save indexes", l.sealIndexes(rebuilt)) // They serve from memory just as well.
	return nil
}

// reindexed reads a segment's headers into a new segment, which holds the batches that end below an offset.
func (l *Log) reindexed(old *segment, below record.Offset) (*segment, error) {
	s, interval := l.newSegment(old.base, old.file), l.indexIntervalBytes()
	s.createdMs, s.modifiedMs = old.createdMs, old.modifiedMs
	err := old.each(0, smallReadBytes, func(w *walker) error {
		if w.batch.LastOffset() >= below {
			return errStop
		}
		s.add(w.batch, interval)
		return nil
	})
	s.uncheckedTo = min(old.uncheckedTo, s.sizeBytes)
	for _, t := range old.aborted {
		if t.MarkerOffset < s.next {
			s.aborted = append(s.aborted, t)
		}
	}
	return s, err
}

// indexIntervalBytes falls back on Kafka's default while a log is loaded, before its topic's settings are known.
func (l *Log) indexIntervalBytes() int64 {
	if c := l.Config(); c != nil {
		return c.IndexIntervalBytes
	}
	return 4 << 10
}

// checkFiles looks for segment files that were removed by hand.
func (l *Log) checkFiles() {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if l.failure == nil {
		l.warn("cannot check the segment files", l.dropLost())
	}
}

// checkOpenFiles is a quick checkFiles for a log that is in use. An open file can be read and written even after it has
// been removed, so nothing else would notice, and all that was written would be lost.
func (l *Log) checkOpenFiles() {
	l.mu.Lock()
	segments := l.segments
	l.mu.Unlock()
	if slices.ContainsFunc(segments, func(s *segment) bool {
		if !s.file.IsOpen() {
			return false
		}
		_, err := l.fs().Stat(l.file(s.base, logSuffix))
		return errors.Is(err, fs.ErrNotExist)
	}) {
		l.checkFiles()
	}
}

// dropLost takes the segments whose files are gone out of the log, which goes on serving the rest. The caller holds
// writeMu.
func (l *Log) dropLost() error {
	if len(l.segments) == 0 {
		return nil
	}
	files, err := l.list()
	if disk.IgnoreMissing(err) != nil {
		return err
	}
	var kept []*segment
	var unmarked []producer.Ended
	for _, s := range l.segments {
		if files.has(s.base, logSuffix) {
			kept = append(kept, s)
			continue
		}
		unmarked = append(unmarked, s.aborted...)
		s.file.Retire()
		l.store.usedBytes.Add(-s.sizeBytes)
		l.reportLost(s.base, s.next, "the file "+segmentName(s.base, logSuffix)+" was removed")
		l.warn("cannot remove indexes", l.removeFiles(s.base, indexSuffix, timeIndexSuffix, txnIndexSuffix))
	}
	if len(kept) == len(l.segments) {
		return nil
	}
	lostActive := !slices.Contains(kept, l.active())
	l.mu.Lock()
	l.setSegments(kept)
	l.epochs.Changed = true
	if len(kept) == 0 {
		l.moveStart(l.end)
	} else {
		l.moveStart(kept[0].base)
	}
	l.mu.Unlock()
	if lostActive { // Offsets carry on in a new segment.
		if err := l.store.retryForDescriptor(l.createFolder); err != nil {
			return l.fail(err)
		}
	}
	if err := l.store.retryForDescriptor(func() error { return l.dropUnmarked(unmarked) }); err != nil {
		return l.fail(err) // Or it would serve aborted records as committed.
	}
	return nil
}

// reportLost says that the offsets from one up to another are gone, and why.
func (l *Log) reportLost(from, upTo record.Offset, why string) {
	if from < upTo {
		l.noteHole(from)
		l.holes = append(l.holes, hole{from, upTo})
		l.store.dataMissing.Store(true)
		l.logger().Error(fmt.Sprintf("offsets %d to %d are lost; the rest of the partition is still served", from, upTo-1),
			"reason", why)
	}
}

// takeHoles returns the losses that have been reported since the last call, in order.
func (l *Log) takeHoles() []hole {
	holes := l.holes
	l.holes = nil
	slices.SortFunc(holes, func(a, b hole) int { return cmp.Compare(a.from, b.from) })
	return holes
}

func (l *Log) removeFiles(base record.Offset, suffixes ...string) error {
	for _, suffix := range suffixes {
		if err := disk.IgnoreMissing(l.fs().Remove(l.file(base, suffix))); err != nil {
			return err
		}
	}
	return nil
}
