package log

import (
	"errors"
	"slices"

	"github.com/minikafka/minikafka/protocol/record"
)

// Found is a record that was looked up by its time. All its fields are -1 if there is none.
type Found struct {
	Offset      record.Offset
	Timestamp   int64
	LeaderEpoch record.LeaderEpoch
}

var notFound = Found{record.NoOffset, record.NoTimestamp, record.NoLeaderEpoch}

// OffsetForTime finds the first record, in offset order, whose timestamp is at or after a time.
// It may lie above the high watermark, but not below the log's start.
func (l *Log) OffsetForTime(unixMs int64) (Found, error) {
	for attempt := 1; ; attempt++ {
		found, culprit, err := l.offsetForTime(unixMs)
		if culprit == nil {
			return found, err
		}
		if err := l.repair(culprit, err, attempt); err != nil {
			return notFound, err
		}
	}
}

// OffsetOfMaxTimestamp finds the first record that has the log's newest timestamp (KIP-734).
func (l *Log) OffsetOfMaxTimestamp() (Found, error) {
	s := l.snapshot()
	newest := record.NoTimestamp
	for i := range s.segments {
		seg := &s.segments[i]
		if seg.next <= s.Start || seg.maxTimestamp <= newest {
			continue
		}
		if seg.base >= s.Start {
			newest = seg.maxTimestamp
			continue
		}
		// The segment's newest record may be among those below the start.
		err := seg.each(0, smallReadBytes, func(w *walker) error {
			return l.visitRecords(w, s.Start, newest+1, func(r *record.Record) bool {
				newest = max(newest, r.Timestamp)
				return true
			})
		})
		if err != nil && l.Offsets().Start < seg.next {
			return notFound, storageError(err)
		}
	}
	if newest < 0 {
		return notFound, nil
	}
	return l.OffsetForTime(newest)
}

func (l *Log) offsetForTime(unixMs int64) (Found, *segment, error) {
	l.mu.Lock()
	segments, start, failure := l.segments[l.segmentAt(l.start):], l.start, l.failure
	l.mu.Unlock()
	for failure == nil {
		l.mu.Lock()
		i := slices.IndexFunc(segments, func(s *segment) bool { return s.maxTimestamp >= unixMs })
		if i < 0 {
			l.mu.Unlock()
			break
		}
		s := reader{segment: *segments[i], log: l}
		l.mu.Unlock()
		switch found, err := s.findTime(unixMs, start); {
		case errors.Is(err, record.ErrInvalid):
			return notFound, nil, err
		case err != nil:
			return notFound, segments[i], err
		case found != notFound:
			return found, nil, nil
		}
		segments = segments[i+1:]
	}
	return notFound, nil, failure
}

func (s *reader) findTime(unixMs int64, start record.Offset) (found Found, err error) {
	if s.open, err = s.file.Acquire(); err != nil {
		return notFound, err
	}
	defer s.file.Release()
	path := func() string { return s.log.file(s.base, timeIndexSuffix) }
	entry, indexed, err := s.times.floor(s.log.fs(), path, func(e indexEntry) bool { return e.key <= unixMs })
	if err != nil {
		return notFound, err
	}
	from, err := s.seekOffset(s.base + record.Offset(entry.value))
	if err != nil {
		return notFound, err
	}
	if indexed && from.position == s.sizeBytes {
		return notFound, errBadIndex
	}
	found = notFound
	err = s.each(from.position, smallReadBytes, func(w *walker) error {
		if indexed && w.position == from.position && w.batch.MaxTimestamp() != entry.key {
			return errBadIndex
		}
		return s.log.visitRecords(w, start, unixMs, func(r *record.Record) bool {
			found = Found{r.Offset, r.Timestamp, w.batch.LeaderEpoch()}
			return false
		})
	})
	return found, err
}

// visitRecords visits the records of the walker's batch that are at or after both an offset and a time.
// It returns errStop if visit returns false.
func (l *Log) visitRecords(w *walker, from record.Offset, unixMs int64, visit func(*record.Record) bool) error {
	if w.batch.MaxTimestamp() < unixMs || w.batch.LastOffset() < from || !w.whole() {
		return w.err
	}
	records := w.batch.Skim()
	defer records.Close()
	records.Limit(int64(l.Config().MaxDecompressedBytes))
	for records.Next() {
		if r := &records.Record; r.Offset >= from && r.Timestamp >= unixMs && !visit(r) {
			return errStop
		}
	}
	return records.Err()
}
