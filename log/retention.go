package log

import (
	"fmt"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
)

// rule is one of the three ways in which retention deletes a segment.
type rule int8

const (
	noRule rule = iota
	byStart
	bySize
	byTime
)

// verdict is what retention makes of one segment.
type verdict struct {
	rule     rule // The first rule that the segment breaks.
	deleted  bool // It breaks one, and nothing holds it.
	age      time.Duration
	logBytes int64 // The size of the log from this segment on.
}

// judgeRetention gives a verdict on each segment, oldest first. Those to delete come first: retention trims only the
// front, since a hole would skip records silently. If the active segment is among them, the caller rolls first.
func judgeRetention(log *snapshot, now clock.Clock) []verdict {
	c := log.config
	verdicts := make([]verdict, len(log.segments))
	logBytes, held := log.sizeBytes, false
	for i := range log.segments {
		s, v := &log.segments[i], &verdicts[i]
		active := i == len(log.segments)-1
		v.age, v.logBytes = age(now, s.newest()), logBytes
		switch {
		case active && s.sizeBytes == 0: // It is all that remembers the next offset.
		case !active && log.segments[i+1].base <= log.Start:
			v.rule = byStart
		case !c.Delete:
		case c.RetentionBytes >= 0 && logBytes-s.sizeBytes >= c.RetentionBytes:
			v.rule = bySize
		case c.Retention >= 0 && v.age > c.Retention:
			v.rule = byTime
		}
		// Deleting records that are still replicating would push the log's start past its high watermark.
		held = held || v.rule == noRule || s.next > log.HighWatermark
		v.deleted = !held
		logBytes -= s.sizeBytes
	}
	return verdicts
}

// isOnHold reports that only minikafka.hold keeps a segment that is due. Records that were deleted by hand go anyway.
func (v verdict) isOnHold(c *config.Topic) bool { return c.Held && v.rule != byStart }

// describe says which rule the segment breaks.
func (v verdict) describe(log *snapshot, s *segment) string {
	c := log.config
	switch v.rule {
	case byStart:
		return fmt.Sprintf("all of it is below the log start offset, %d", log.Start)
	case bySize:
		return fmt.Sprintf("the partition holds %s without it, which meets %s",
			disk.FormatSize(v.logBytes-s.sizeBytes), cite(c.Setting("retention.bytes")))
	default:
		return fmt.Sprintf("its newest record is %s old, past %s", clock.Span(v.age), cite(c.Setting("retention.ms")))
	}
}
