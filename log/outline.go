package log

import (
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/protocol/record"
)

// Outline is as much of a log as retention looks at. It lets the rules that act on a Log also judge a log that is
// elsewhere: on another node, or in a cluster whose segments can only be estimated.
type Outline struct {
	Offsets  Offsets
	Segments []SegmentOutline // Oldest first. The last is the active one.
}

// SegmentOutline is one segment of an Outline. The timestamps of an empty one mean nothing.
type SegmentOutline struct {
	BaseOffset, NextOffset          record.Offset
	SizeBytes                       int64
	FirstTimestamp, NewestTimestamp int64
}

// Outline moves each timestamp back by the time that was skipped since, so that a plain clock gives the right ages.
func (l *Log) Outline() Outline {
	log, now := l.snapshot(), time.Now()
	unskipped := func(unixMs int64) int64 { return now.Add(-age(l.clock, unixMs)).UnixMilli() }
	o := Outline{Offsets: log.Offsets, Segments: make([]SegmentOutline, len(log.segments))}
	for i := range log.segments {
		s := &log.segments[i]
		first := s.firstTimestamp
		if first < 0 {
			first = s.createdMs
		}
		o.Segments[i] = SegmentOutline{s.base, s.next, s.sizeBytes, unskipped(first), unskipped(s.newest())}
	}
	return o
}

// SizeBytes is the size of all its segments.
func (o Outline) SizeBytes() (sum int64) {
	for _, s := range o.Segments {
		sum += s.SizeBytes
	}
	return sum
}

// Due returns where the log would start after a check at some time, and what that check would delete.
func (o Outline) Due(c *config.Topic, at time.Time) (startAfter record.Offset, freedBytes int64) {
	startAfter = o.Offsets.Start
	for i, v := range judgeRetention(o.snapshot(c), stoppedClock(at)) {
		if v.deleted {
			startAfter, freedBytes = max(startAfter, o.Segments[i].NextOffset), freedBytes+o.Segments[i].SizeBytes
		}
	}
	return startAfter, freedBytes
}

// Explain is [Log.Explain], without the reasons that only the cleaner knows.
func (o Outline) Explain(c *config.Topic, now time.Time) Explanation {
	x := explainer{topic: "TOPIC", clock: stoppedClock(now), log: o.snapshot(c), now: now}
	x.explainSegments()
	return x.Explanation
}

// Warnings is [Log.Warnings]. The settings may be nil.
func (o Outline) Warnings(c *config.Topic) []Warning { return o.snapshot(c).warnings(0) }

func (o Outline) snapshot(c *config.Topic) *snapshot {
	log := &snapshot{Offsets: o.Offsets, sizeBytes: o.SizeBytes(), config: c, segments: make([]segment, len(o.Segments))}
	for i, s := range o.Segments {
		log.segments[i] = segment{
			base: s.BaseOffset, next: s.NextOffset, sizeBytes: s.SizeBytes, firstTimestamp: s.FirstTimestamp,
			maxTimestamp: s.NewestTimestamp, modifiedMs: s.NewestTimestamp, horizon: record.NoTimestamp,
		}
	}
	return log
}

// stoppedClock always tells the same time.
type stoppedClock time.Time

func (c stoppedClock) Now() time.Time                  { return time.Time(c) }
func (c stoppedClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
func (c stoppedClock) Of(string) clock.Clock           { return c }
