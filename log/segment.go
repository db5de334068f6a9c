package log

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/log/internal/handle"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

// The files of a segment are named after its base offset, with one of these.
const (
	logSuffix       = ".log"
	indexSuffix     = ".index"
	timeIndexSuffix = ".timeindex"
	txnIndexSuffix  = ".txnindex"
	snapshotSuffix  = ".snapshot"

	// Added to those while a file is on its way in or out.
	cleanedSuffix = ".cleaned"
	swapSuffix    = ".swap"
	deletedSuffix = ".deleted"

	offsetDigits = 20
)

// segment is one .log file and its indexes. A copy made under the log's lock stays true of the bytes it covers.
type segment struct {
	file      *handle.Handle
	base      record.Offset
	next      record.Offset // The offset after its last batch.
	sizeBytes int64
	// The bytes between these two were on the disk at the start, and no read has checked them yet.
	uncheckedFrom, uncheckedTo int64

	firstTimestamp int64 // The newest timestamp of its first batch, from which segment.ms counts.
	maxTimestamp   int64
	maxTimestampAt record.Offset // The last offset of the first batch that has it.
	createdMs      int64         // These two stand in when records carry no time.
	modifiedMs     int64
	jitter         float64 // Its share of segment.jitter.ms, from 0 to 1.

	offsets, times   index
	sinceIndexBytes  int64
	indexedTimestamp int64
	aborted          []producer.Ended // The .txnindex: transactions whose abort marker is in this segment.
	abortedSaved     int

	horizonKnown bool  // Whether horizon is known.
	horizon      int64 // The earliest delete horizon of its tombstones and markers, or NoTimestamp.
}

func (l *Log) newSegment(base record.Offset, file *handle.Handle) *segment {
	now := l.store.clock.Now().UnixMilli()
	return &segment{
		file: file, base: base, next: base, createdMs: now, modifiedMs: now,
		firstTimestamp: record.NoTimestamp, maxTimestamp: record.NoTimestamp, indexedTimestamp: record.NoTimestamp,
		horizon: record.NoTimestamp, jitter: rand.Float64(),
		offsets: index{entryBytes: offsetEntryBytes}, times: index{entryBytes: timeEntryBytes},
	}
}

func segmentName(base record.Offset, suffix string) string {
	return fmt.Sprintf("%0*d%s", offsetDigits, base, suffix)
}

func (l *Log) file(base record.Offset, suffix string) string {
	l.pathMu.RLock()
	defer l.pathMu.RUnlock()
	return filepath.Join(l.path, segmentName(base, suffix))
}

// add accounts for a batch that was written at the segment's end. It needs only the header.
func (s *segment) add(b record.Batch, indexIntervalBytes int64) {
	if s.sizeBytes == 0 {
		s.firstTimestamp = b.MaxTimestamp()
	}
	if b.MaxTimestamp() > s.maxTimestamp && b.Count() > 0 {
		s.maxTimestamp, s.maxTimestampAt = b.MaxTimestamp(), b.LastOffset()
	}
	if s.sinceIndexBytes > indexIntervalBytes {
		s.offsets.add(int64(b.LastOffset()-s.base), s.sizeBytes)
		s.indexTime()
		s.sinceIndexBytes = 0
	}
	s.sinceIndexBytes += b.SizeBytes()
	s.sizeBytes += b.SizeBytes()
	s.next = b.NextOffset()
}

// indexTime makes the time index end at the segment's newest timestamp.
func (s *segment) indexTime() {
	if s.maxTimestamp > s.indexedTimestamp {
		s.times.add(s.maxTimestamp, int64(s.maxTimestampAt-s.base))
		s.indexedTimestamp = s.maxTimestamp
	}
}

// follows checks that a batch can come next in the segment. The CRC does not cover offsets, so this is their check.
func (s *segment) follows(b record.Batch) error {
	if b.BaseOffset() < s.next || b.NextOffset() <= b.BaseOffset() || b.LastOffset()-s.base > math.MaxInt32 {
		return fmt.Errorf("%w: offsets %d to %d cannot follow %d",
			record.ErrCorrupt, b.BaseOffset(), b.LastOffset(), s.next-1)
	}
	return nil
}

// newest is the time from which retention counts.
func (s *segment) newest() int64 {
	switch {
	case s.maxTimestamp >= 0:
		return s.maxTimestamp
	case s.firstTimestamp >= 0: // Compaction has emptied its batches.
		return s.firstTimestamp
	}
	return s.modifiedMs
}

// writeAt writes whole batches at a position. If that fails, it cuts the file back so that no part of them stays.
// If that fails too, the error is errTorn.
func (s *segment) writeAt(batches []byte, position int64) error {
	f, err := s.file.Acquire()
	if err != nil {
		return err
	}
	defer s.file.Release()
	if _, err = f.WriteAt(batches, position); err != nil && f.Truncate(position) != nil {
		return errors.Join(errTorn, err)
	}
	return err
}

var errTorn = errors.New("a failed write could not be undone")

func (s *segment) truncate(sizeBytes int64) error {
	f, err := s.file.Acquire()
	if err != nil {
		return err
	}
	defer s.file.Release()
	if err := f.Truncate(sizeBytes); err != nil {
		return err
	}
	return f.Sync() // Or a loss of power could bring back what was cut, behind what is written next.
}

func (s *segment) sync() error {
	f, err := s.file.Acquire()
	if err != nil {
		return err
	}
	defer s.file.Release()
	return f.Sync()
}

// age is how old a timestamp is, in whole milliseconds as Kafka counts. It is negative for one in the future.
func age(c clock.Clock, unixMs int64) time.Duration {
	return c.Since(time.UnixMilli(unixMs)).Truncate(time.Millisecond)
}
