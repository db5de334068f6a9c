package log

import (
	"fmt"
	"math"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/protocol/record"
)

// trigger is why the cleaner takes up a log.
type trigger int8

const (
	notDue trigger = iota
	byRatio
	byMaxLag
	byTombstones
	byRequest
)

// plan is what the cleaner makes of a log. Its segments fall into three runs:
//
//	clean, with each key at most once | dirty, and free to be cleaned | held back, down to the active one
type plan struct {
	trigger    trigger
	firstDirty record.Offset
	end        record.Offset // Where a pass would stop.
	heldFrom   int           // The index of the first segment that is held back.

	cleanBytes, dirtyBytes int64
	oldestDirty            time.Duration // The age of the oldest first batch among the closed, dirty segments.
}

func (p *plan) ratio() float64 {
	if p.dirtyBytes == 0 {
		return 0
	}
	return float64(p.dirtyBytes) / float64(p.cleanBytes+p.dirtyBytes)
}

// planCompaction decides whether a compacted log is due for a pass, and how far that would reach.
// A request overrides the ratio and the minimum lag, but never an open transaction or the high watermark.
func planCompaction(log *snapshot, requested bool, now clock.Clock) plan {
	c := log.config
	p := plan{firstDirty: max(log.cleanedTo, log.Start), heldFrom: len(log.segments) - 1}
	p.end = p.firstDirty
	tombstonesDue := false
	for i := range max(len(log.segments)-1, 0) {
		s := &log.segments[i]
		dirty := s.next > p.firstDirty
		if dirty && s.firstTimestamp > 0 {
			p.oldestDirty = max(p.oldestDirty, age(now, s.firstTimestamp))
		}
		if dirty && (s.next > log.LastStable || !requested && tooYoung(s, c, now)) {
			p.heldFrom = min(p.heldFrom, i)
		}
		if s.base < p.firstDirty {
			p.cleanBytes += s.sizeBytes
			tombstonesDue = tombstonesDue || s.horizon >= 0 && untilHorizon(s.horizon, c, now) <= 0
		}
		if dirty && i < p.heldFrom {
			p.dirtyBytes, p.end = p.dirtyBytes+s.sizeBytes, s.next
		}
	}
	switch {
	case p.dirtyBytes > 0 && requested:
		p.trigger = byRequest
	case p.dirtyBytes > 0 && p.oldestDirty > c.MaxCompactionLag:
		p.trigger = byMaxLag
	case p.ratio() > c.MinCleanableDirtyRatio:
		p.trigger = byRatio
	case tombstonesDue && len(log.awaited) == 0:
		// Kafka waits for more writes here, so a quiet topic keeps its tombstones for ever.
		p.trigger, p.end = byTombstones, p.firstDirty
	}
	return p
}

func tooYoung(s *segment, c *config.Topic, now clock.Clock) bool {
	return c.MinCompactionLag > 0 && s.sizeBytes > 0 && age(now, s.newest()) < c.MinCompactionLag
}

// newHorizon is the stamp for tombstones that the cleaner meets for the first time.
func newHorizon(c *config.Topic, now clock.Clock) int64 {
	return now.Now().UnixMilli() + c.DeleteRetention.Milliseconds()
}

// untilHorizon is how long tombstones with that stamp must stay. It counts from the time of stamping, since skipped
// time makes things older and moves no deadline.
func untilHorizon(horizon int64, c *config.Topic, now clock.Clock) time.Duration {
	left := c.DeleteRetention.Milliseconds() - age(now, horizon-c.DeleteRetention.Milliseconds()).Milliseconds()
	return time.Duration(min(left, config.Forever.Milliseconds())) * time.Millisecond
}

// describe says why the pass is due.
func (p *plan) describe(c *config.Topic) string {
	switch p.trigger {
	case byRatio:
		return fmt.Sprintf("the dirty ratio is %.2f, above %s", p.ratio(), cite(c.Setting("min.cleanable.dirty.ratio")))
	case byMaxLag:
		return fmt.Sprintf("a dirty record is %s old, past %s",
			clock.Span(p.oldestDirty), cite(c.Setting("max.compaction.lag.ms")))
	case byTombstones:
		return "tombstones have outlived " + cite(c.Setting("delete.retention.ms"))
	default:
		return "it was asked for"
	}
}

// groupSegments splits the segments below an offset into runs that each fit in one segment, even if nothing is dropped.
func groupSegments(log *snapshot, below record.Offset) [][]segment {
	var groups [][]segment
	rest := log.segments[:len(log.segments)-1]
	for len(rest) > 0 && rest[0].base < below {
		n := 0
		var logBytes, offsetBytes, timeBytes int64
		for ; n < len(rest) && rest[n].base < below; n++ {
			s := &rest[n]
			logBytes += s.sizeBytes
			offsetBytes += s.offsets.sizeBytes()
			timeBytes += s.times.sizeBytes()
			fits := logBytes <= log.config.SegmentBytes && max(offsetBytes, timeBytes) <= log.config.SegmentIndexBytes &&
				s.next-rest[0].base <= math.MaxInt32
			if !fits && n > 0 {
				break
			}
		}
		groups, rest = append(groups, rest[:n]), rest[n:]
	}
	return groups
}
