package log

import (
	"cmp"
	"slices"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/protocol/record"
)

// Reason is why a segment, or something in it, is still on the disk.
type Reason string

// The reasons.
const (
	WithinRetention    Reason = "within-retention"     // Its newest record is not older than retention.ms.
	RetentionUnlimited Reason = "retention-unlimited"  // Neither time nor size limits the topic.
	BelowSizeLimit     Reason = "below-size-limit"     // Deleting it would leave less than retention.bytes.
	FutureTimestamp    Reason = "future-timestamp"     // Its newest record is dated in the future.
	BehindOlderSegment Reason = "behind-older-segment" // It has expired, but an older segment stays.
	AboveHighWatermark Reason = "above-high-watermark" // It has records that are not yet replicated.
	AwaitingCheck      Reason = "awaiting-check"       // It is due, and the background work has not come round yet.
	AwaitingUnlink     Reason = "awaiting-unlink"      // It has been renamed to .deleted.
	CompactOnly        Reason = "compact-only"         // cleanup.policy lacks delete.
	ActiveSegment      Reason = "active-segment"       // It is never compacted, nor deleted while it is empty.
	MinCompactionLag   Reason = "min-compaction-lag"   // It, or a dirty segment before it, is too young to compact.
	DirtyRatio         Reason = "dirty-ratio"          // It could be compacted, but too little of the log is dirty.
	OpenTransaction    Reason = "open-transaction"     // Compaction stops at the last stable offset.
	TombstoneRetention Reason = "tombstone-retention"  // Its tombstones or markers wait for delete.retention.ms.
	AbsentReplica      Reason = "absent-replica"       // Its tombstones or markers wait for a replica to be in sync.
	CleanerDisabled    Reason = "cleaner-disabled"     // The topic is compacted, but the cleaner is off.
	OnHold             Reason = "on-hold"              // Its settings would remove it, but minikafka.hold is set.
)

// Cause is one reason as it applies to one segment.
type Cause struct {
	Reason  Reason
	Setting config.Setting // The one that decides, as the user spelt it. It is zero if none does.
	Detail  string
	Sooner  string // What would lift it sooner, if anything.
}

// SegmentExplanation says why one segment is still there.
type SegmentExplanation struct {
	BaseOffset, NextOffset record.Offset
	SizeBytes              int64
	NewestTimestamp        int64         // record.NoTimestamp if it is empty.
	Age                    time.Duration // Of its newest record, with skipped time. Negative for one in the future.
	Active                 bool
	Causes                 []Cause
	// Next is what will happen to it if nothing more is written or changed, and By is when at the latest.
	// Both are zero if nothing will.
	Next Action
	By   time.Time
}

// Explanation is what the background work would decide about a log now.
type Explanation struct {
	Offsets    Offsets
	SizeBytes  int64
	Segments   []SegmentExplanation // Those that await their unlink, and then those of the log.
	StartAfter record.Offset        // The log's start once the next check has run.
	FreedBytes int64                // What that check deletes.
}

// Explain says why each segment is still there.
// Given settings, it says what would hold under those, and changes nothing.
func (l *Log) Explain(with *config.Topic) Explanation {
	l.checkFiles()
	log := l.snapshot()
	log.config = cmp.Or(with, log.config)
	if log.config == nil {
		return Explanation{Offsets: log.Offsets, SizeBytes: log.sizeBytes, StartAfter: log.Start}
	}
	l.findHorizons(&log)
	l.mu.Lock()
	due, retired := l.due, l.retired
	l.mu.Unlock()

	x := explainer{store: l.store, clock: l.clock, node: l.store.config.Load(), log: &log, due: due, now: time.Now()}
	if with != nil && l.store.isPrompt() {
		x.due.retention = x.now // The change itself would ask for a check.
	}
	x.topic = l.id.Topic
	x.explainSegments()
	var waiting []SegmentExplanation
	for i := range retired {
		waiting = append(waiting, x.explainRetired(&retired[i]))
	}
	x.Segments = slices.Concat(waiting, x.Segments)
	return x.Explanation
}

// explainer puts the decisions of judgeRetention and planCompaction into words.
type explainer struct {
	Explanation
	topic string
	store *Store // Nil for an Outline, as is node.
	clock clock.Clock
	node  *config.Broker
	log   *snapshot
	due   schedule
	now   time.Time
}

func (x *explainer) explainSegments() {
	log := x.log
	x.Explanation = Explanation{Offsets: log.Offsets, SizeBytes: log.sizeBytes, StartAfter: log.Start}
	for i := range log.segments {
		x.Segments = append(x.Segments, x.describe(&log.segments[i], i == len(log.segments)-1))
	}
	x.explainRetention()
	if log.config.Compact {
		x.explainCompaction()
	}
	if log.config.Held {
		x.explainHold()
	}
}

func (x *explainer) describe(s *segment, active bool) SegmentExplanation {
	e := SegmentExplanation{
		BaseOffset: s.base, NextOffset: s.next, SizeBytes: s.sizeBytes, NewestTimestamp: record.NoTimestamp, Active: active,
	}
	if s.sizeBytes > 0 {
		e.NewestTimestamp, e.Age = s.newest(), age(x.clock, s.newest())
	}
	return e
}

func (x *explainer) explainRetired(r *retired) SegmentExplanation {
	e := x.describe(&r.segment, false)
	setting := x.log.config.Setting("file.delete.delay.ms")
	e.because(Cause{
		AwaitingUnlink, setting,
		"it has left the log, and its files wait as .deleted for " + clock.Span(r.delay) + ", under " + cite(setting),
		"a lower file.delete.delay.ms shortens the wait of segments that are deleted later",
	})
	e.expect(Unlinked, x.now.Add(max(r.delay-x.store.clock.Since(r.at), 0)))
	return e
}

// because adds a cause, unless the segment has one with that reason.
func (e *SegmentExplanation) because(c Cause) {
	if !slices.ContainsFunc(e.Causes, func(have Cause) bool { return have.Reason == c.Reason }) {
		e.Causes = append(e.Causes, c)
	}
}

// expect notes what will happen to the segment, unless something happens sooner.
func (e *SegmentExplanation) expect(action Action, by time.Time) {
	if !by.IsZero() && (e.By.IsZero() || by.Before(e.By)) {
		e.Next, e.By = action, by
	}
}

// visit is the first of the rounds at first, first+interval and so on that is not before now plus a wait.
// It is zero if that is too far off to say.
func (x *explainer) visit(first time.Time, interval, wait time.Duration) time.Time {
	const farOff = config.Forever / 4
	if first.IsZero() { // The round is under way.
		first = x.now.Add(min(interval, farOff))
	}
	late := wait - first.Sub(x.now)
	switch {
	case wait >= farOff || first.Sub(x.now) >= farOff || late > 0 && interval >= farOff:
		return time.Time{}
	case late <= 0:
		return first
	}
	return x.now.Add(wait + interval) // Rounds drift, so only this much is sure.
}
