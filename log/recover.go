package log

import (
	"errors"
	"math"
	"path/filepath"

	"github.com/minikafka/minikafka/protocol/record"
)

// recover reads every batch of the segments that a crash may have torn, and takes each in as an append would.
// It cuts the log at the first that is damaged. What it reads may be only in the page cache, so the recovery point
// does not rise.
func (l *Log) recover(files listing, bases []record.Offset) error {
	if len(bases) == 0 {
		return nil
	}
	l.touched, l.unsynced.parent = true, true
	l.unsynced.add(filepath.Join(l.path, metadataFile))
	for i, base := range bases {
		if base < l.end {
			l.keepCopy(bases[i:])
			return l.dropSegments(bases[i:])
		}
		l.unsynced.add(l.file(base, snapshotSuffix)) // The process that wrote it may not have lived to sync it.
		if previous := l.active(); previous != nil {
			l.warn("cannot save indexes", l.sealIndexes(previous))
		}
		if files.has(base, txnIndexSuffix) {
			if err := l.removeFiles(base, txnIndexSuffix); err != nil {
				return err
			}
		}
		l.reportLost(l.end, base, "their segment files are missing or cut short")
		s := l.newSegment(base, l.store.files.Handle(l.file(base, logSuffix)))
		l.segments, l.end = append(l.segments, s), base
		damage, err := l.scan(s, func(b record.Batch) { l.applyBatch(s, b, l.indexIntervalBytes()) })
		if err == nil && damage != nil {
			if i+1 < len(bases) || s.hasSoundBatchAfter() {
				l.keepCopy(bases[i:])
			}
			// The later segments go first: a crash in between must not leave them behind a cut that looks whole.
			err = errors.Join(l.dropSegments(bases[i+1:]), l.cut(s, damage))
		}
		if err != nil || damage != nil {
			return err
		}
	}
	return nil
}

// scan checks each batch in the file of an empty segment, and passes it to add. It stops at the first damage.
func (l *Log) scan(s *segment, add func(record.Batch)) (damage, err error) {
	f, err := s.file.Acquire()
	if err != nil {
		return nil, err
	}
	defer s.file.Release()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	s.modifiedMs = info.Modified.UnixMilli()
	w := walk(f, 0, info.SizeBytes, largeReadBytes)
	defer w.close()
	for w.next() && w.whole() {
		if damage := s.follows(w.batch); damage != nil {
			return damage, nil
		}
		if !w.liesWithin(s.next, math.MaxInt64) {
			return errOutOfOrder(w), nil
		}
		add(w.batch)
	}
	if errors.Is(w.err, record.ErrCorrupt) {
		return w.err, nil
	}
	return nil, w.err
}

// cut ends a segment's file where its scan ended.
func (l *Log) cut(s *segment, damage error) error {
	l.store.dataMissing.Store(true)
	l.logger().Warn("cutting a segment at its first damaged batch",
		"segment", segmentName(s.base, logSuffix), "byte", s.sizeBytes, "offset", s.next, "reason", damage)
	return s.truncate(s.sizeBytes)
}

func (l *Log) dropSegments(bases []record.Offset) error {
	var segments []*segment
	for _, base := range bases {
		l.store.dataMissing.Store(true)
		l.logger().Warn("dropping a segment that follows damage", "segment", segmentName(base, logSuffix))
		segments = append(segments, l.newSegment(base, l.store.files.Handle(l.file(base, logSuffix))))
	}
	return l.removeSegments(segments)
}

// rescanClosed rebuilds the indexes of a segment that was synced. Damage here is not a torn write, and says nothing of
// later segments, so they stay.
func (l *Log) rescanClosed(old *segment, below record.Offset) (*segment, error) {
	s := l.newSegment(old.base, l.store.files.Handle(l.file(old.base, logSuffix)))
	s.aborted, s.abortedSaved = old.aborted, old.abortedSaved
	damage, err := l.scan(s, func(b record.Batch) { s.add(b, l.indexIntervalBytes()) })
	if err == nil && (damage != nil || s.next > below) {
		s.next = s.base
		return l.rewritten(s, below, unchanged)
	}
	if err == nil {
		l.touched = true
		l.warn("cannot save indexes", l.sealIndexes(s))
	}
	return s, err
}
