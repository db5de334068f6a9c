package log

import (
	"errors"
	"math"
	"path/filepath"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

// rollCause is why a segment is closed: the key of a setting, or one of these.
type rollCause string

const (
	noRoll        rollCause = ""
	rollRequested rollCause = "it was asked for"
	rollExpired   rollCause = "every record in it is to be deleted"
	rollOffsets   rollCause = "its indexes cannot hold offsets so far from its base"
	rollDiskLimit rollCause = "it holds a quarter of minikafka.disk.max.bytes, and delete-oldest deletes whole segments"

	rollSize  rollCause = "segment.bytes"
	rollAge   rollCause = "segment.ms"
	rollLag   rollCause = "max.compaction.lag.ms"
	rollIndex rollCause = "segment.index.bytes"
)

func (cause rollCause) describe(c *config.Topic) string {
	switch cause {
	case rollSize, rollAge, rollLag, rollIndex:
		return "it has reached " + cite(c.Setting(string(cause)))
	default:
		return string(cause)
	}
}

// mustRoll decides whether a batch belongs in a new segment, when the active one will hold sizeBytes before it.
func mustRoll(
	s *segment, sizeBytes int64, b record.Batch, c *config.Topic, node *config.Log, now clock.Clock,
) rollCause {
	switch ageLimit, ageCause := rollAgeLimit(s, c); {
	case b.LastOffset()-s.base > math.MaxInt32:
		return rollOffsets
	case sizeBytes == 0:
		return noRoll
	case sizeBytes+b.SizeBytes() > c.SegmentBytes:
		return rollSize
	case s.sizeBytes > 0 && waitedMs(s, b, now) > ageLimit.Milliseconds():
		return ageCause
	case s.offsets.sizeBytes()+offsetEntryBytes > c.SegmentIndexBytes,
		s.times.sizeBytes()+2*timeEntryBytes > c.SegmentIndexBytes: // One entry is kept for the roll itself.
		return rollIndex
	case node.DeleteOldest && node.DiskMaxBytes > 0 && sizeBytes+b.SizeBytes() > max(node.DiskMaxBytes/4, 1<<20):
		return rollDiskLimit
	}
	return noRoll
}

// rollAgeLimit is how long a segment takes new records, and the setting that says so.
func rollAgeLimit(s *segment, c *config.Topic) (time.Duration, rollCause) {
	jitter := time.Duration(s.jitter * float64(min(c.SegmentJitter, c.SegmentAge)))
	if c.Compact && c.MaxCompactionLag < c.SegmentAge {
		return c.MaxCompactionLag - jitter, rollLag
	}
	return c.SegmentAge - jitter, rollAge
}

// waitedMs is how much later a batch is than a segment's first, by the records' own time.
func waitedMs(s *segment, b record.Batch, now clock.Clock) int64 {
	first, incoming := s.firstTimestamp, b.MaxTimestamp()
	if first < 0 {
		return age(now, s.createdMs).Milliseconds()
	}
	if incoming <= first {
		return 0
	}
	// The difference of the ages adds the time skipped in between. It reads the clock twice, so it may fall short.
	byAge := now.Since(time.UnixMilli(first)).Milliseconds() - now.Since(time.UnixMilli(incoming)).Milliseconds()
	return max(incoming-first, byAge)
}

// makeRoom gives the log an active segment that can take the first batch of a run. The caller holds writeMu.
func (l *Log) makeRoom(first record.Batch, c *config.Topic) error {
	if l.active() == nil {
		if err := l.createFolder(); err != nil {
			return err
		}
	}
	cause := mustRoll(l.active(), l.active().sizeBytes, first, c, &l.store.config.Load().Log, l.clock)
	if cause == noRoll {
		return nil
	}
	base := l.end
	if first.LastOffset()-base > math.MaxInt32 {
		base = first.BaseOffset() // Only a follower of a heavily compacted log can meet such a gap.
	}
	return l.roll(base, cause)
}

// fitting measures the front of a run that belongs in the active segment: the first batch, and those that fit too.
func (l *Log) fitting(s *segment, run []byte, c *config.Topic) int64 {
	n := record.Batch(run).SizeBytes()
	for n < int64(len(run)) {
		b := record.Batch(run[n:])
		if mustRoll(s, s.sizeBytes+n, b, c, &l.store.config.Load().Log, l.clock) != noRoll {
			break
		}
		n += b.SizeBytes()
	}
	return n
}

// Roll closes the active segment, unless it is empty, and returns what it did.
func (l *Log) Roll() ([]Event, error) {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if l.failure != nil || l.active() == nil || l.active().sizeBytes == 0 {
		return nil, l.failure
	}
	closed := l.active()
	if err := l.roll(l.end, rollRequested); err != nil {
		return nil, storageError(err)
	}
	return []Event{l.named(closed.event(Rolled, string(rollRequested)))}, nil
}

// The caller of roll holds writeMu. If it fails, the old segment is still the active one.
func (l *Log) roll(base record.Offset, cause rollCause) error {
	closed := l.active()
	// This roll may be the only way to free space on a full disk, and recovery can do without those files.
	err := errors.Join(l.sealIndexes(closed), l.saveProducers(base))
	if err != nil && (cause != rollExpired || !disk.IsFull(err)) {
		return err
	}
	if err := l.startSegment(base); err != nil {
		return err
	}
	c := l.Config()
	l.report(closed.event(Rolled, cause.describe(c)))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flushBy(time.Now()) // So that recovery need not read the closed segment.
	l.checkSizeSoon()
	if c.Compact {
		l.store.promptCleaner()
	}
	return nil
}

// startSegment adds an empty active segment. The caller holds writeMu.
func (l *Log) startSegment(base record.Offset) error {
	s := l.newSegment(base, l.store.files.Handle(l.file(base, logSuffix)))
	if _, err := s.file.Create(); err != nil {
		return err
	}
	s.file.Release()
	l.touched, l.unsynced.folder = true, true
	for _, suffix := range []string{indexSuffix, timeIndexSuffix} {
		_ = disk.WriteFile(l.fs(), l.file(base, suffix), nil) // Only for show until they have entries.
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.setSegments(append(l.segments, s))
	l.end = base
	return nil
}

// createFolder makes the log's folder and first segment. Until its first write a log has neither, so that creating
// thousands costs nothing. The caller holds writeMu.
func (l *Log) createFolder() error {
	if err := l.claimPath(); err != nil {
		return err
	}
	if err := l.retractCheckpoints(); err != nil {
		return err
	}
	if err := l.fs().MkdirAll(l.path); err != nil {
		return err
	}
	l.hasFolder, l.unsynced.parent = true, true
	if err := l.saveTopicID(); err != nil {
		return err
	}
	return l.startSegment(l.end)
}

func (l *Log) saveTopicID() error {
	path := filepath.Join(l.path, metadataFile)
	l.unsynced.add(path)
	return disk.WriteFile(l.fs(), path, []byte(metadataPrefix+encodeID(l.id.TopicID)+"\n"))
}
