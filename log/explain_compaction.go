package log

import (
	"fmt"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
)

func (x *explainer) explainCompaction() {
	log, c := x.log, x.log.config
	p := planCompaction(log, false, x.clock)
	var lag time.Duration // Until this segment and the dirty ones before it are old enough.
	for i := range log.segments {
		s, e := &log.segments[i], &x.Segments[i]
		if s.next <= x.StartAfter && s.sizeBytes > 0 {
			continue // Retention takes it first.
		}
		dirty := s.next > p.firstDirty && s.sizeBytes > 0
		if dirty && tooYoung(s, c, x.clock) {
			lag = max(lag, c.MinCompactionLag-max(age(x.clock, s.newest()), c.MinCompactionLag-config.Forever))
		}
		x.explainHolds(s, e, dirty, lag)
		switch {
		case x.store == nil: // An outline does not tell how far the cleaner has come.
		case !x.store.cleanerEnabled():
			e.because(x.cleanerDisabled())
		case dirty && i < p.heldFrom:
			x.explainDirty(e, &p)
		case dirty && !e.Active && s.next <= log.LastStable:
			x.expectAfterLag(e, lag)
		}
		if s.base < p.firstDirty && s.horizon >= 0 {
			x.explainTombstones(s, e)
		}
	}
}

// explainHolds names what keeps the cleaner away from a segment.
func (x *explainer) explainHolds(s *segment, e *SegmentExplanation, dirty bool, lag time.Duration) {
	log, c := x.log, x.log.config
	if e.Active {
		limit, key := rollAgeLimit(s, c)
		setting := c.Setting(string(key))
		e.because(Cause{
			ActiveSegment, setting,
			fmt.Sprintf("the segment being written is never compacted; it closes at %s, or at the first write %s after "+
				"its first, under %s", disk.FormatSize(c.SegmentBytes), clock.Span(limit), cite(setting)),
			"a lower segment.ms or max.compaction.lag.ms and one more write" + x.orCompact(),
		})
	}
	if dirty && lag > 0 {
		setting := c.Setting("min.compaction.lag.ms")
		e.because(Cause{
			MinCompactionLag, setting,
			fmt.Sprintf("for %s more, it or a segment before it has records younger than %s", clock.Span(lag), cite(setting)),
			"a lower min.compaction.lag.ms" + x.orCompact(),
		})
	}
	if dirty && s.next > log.LastStable && log.LastStable < log.HighWatermark {
		e.because(Cause{
			Reason: OpenTransaction,
			Detail: fmt.Sprintf("compaction stops at offset %d, where a transaction is still open", log.LastStable),
			Sooner: "commit or abort the transaction",
		})
	}
}

// orCompact offers what only a broker of our own can do.
func (x *explainer) orCompact() string {
	if x.store == nil {
		return ""
	}
	return ", or minikafka compact"
}

func (x *explainer) cleanerDisabled() Cause {
	setting := x.node.Setting("log.cleaner.enable")
	if x.node.Cleaner.Enable {
		setting = x.node.Setting("log.cleaner.threads")
	}
	return Cause{
		CleanerDisabled, setting, "nothing is compacted under " + cite(setting),
		"log.cleaner.enable=true with at least one thread, or minikafka compact",
	}
}

// explainDirty is for a segment that nothing holds back.
func (x *explainer) explainDirty(e *SegmentExplanation, p *plan) {
	c := x.log.config
	ratio := c.Setting("min.cleanable.dirty.ratio")
	if p.trigger == byRatio || p.trigger == byMaxLag {
		if p.trigger == byMaxLag {
			ratio = c.Setting("max.compaction.lag.ms")
		}
		x.awaitCleaner(e, ratio, p.describe(c))
		return
	}
	e.because(Cause{
		DirtyRatio, ratio,
		fmt.Sprintf("%s of %s is dirty, a ratio of %.2f, which is not above %s",
			disk.FormatSize(p.dirtyBytes), disk.FormatSize(p.dirtyBytes+p.cleanBytes), p.ratio(), cite(ratio)),
		"a lower min.cleanable.dirty.ratio or max.compaction.lag.ms, more writes, or minikafka compact",
	})
	e.expect(Compacted, x.cleanerRound(c.MaxCompactionLag-p.oldestDirty))
}

// expectAfterLag asks the planner whether the segment will be due once it is old enough.
func (x *explainer) expectAfterLag(e *SegmentExplanation, lag time.Duration) {
	p := planCompaction(x.log, false, shiftedClock{x.clock, lag})
	if p.end >= e.NextOffset && (p.trigger == byRatio || p.trigger == byMaxLag) {
		e.expect(Compacted, x.cleanerRound(lag))
	}
}

func (x *explainer) explainTombstones(s *segment, e *SegmentExplanation) {
	setting := x.log.config.Setting("delete.retention.ms")
	left := untilHorizon(s.horizon, x.log.config, x.clock)
	free := len(x.log.awaited) == 0
	if !free {
		e.because(Cause{
			Reason: AbsentReplica,
			Detail: fmt.Sprintf("its tombstones or markers stay while %s out of sync, so that no replica misses them",
				replicasAre(x.log.awaited)),
			Sooner: "start or heal that broker, or reassign the partition without it",
		})
	}
	switch {
	case left > 0:
		e.because(Cause{
			TombstoneRetention, setting,
			fmt.Sprintf("its tombstones or markers stay for %s more, so that slow consumers see them, under %s",
				clock.Span(left), cite(setting)),
			"a lower delete.retention.ms applies to tombstones that have not been through the cleaner yet",
		})
		if free && x.store.cleanerEnabled() {
			e.expect(Compacted, x.cleanerRound(left))
		}
	case free && x.store.cleanerEnabled():
		x.awaitCleaner(e, setting, "its tombstones have outlived "+cite(setting))
	}
}

func replicasAre(brokers []int32) string {
	if len(brokers) == 1 {
		return fmt.Sprintf("the replica on broker %d is", brokers[0])
	}
	return fmt.Sprintf("the replicas on brokers %v are", brokers)
}

func (x *explainer) awaitCleaner(e *SegmentExplanation, setting config.Setting, why string) {
	e.because(Cause{
		AwaitingCheck, setting,
		why + "; it is compacted when the cleaner next looks, under " + cite(x.node.Setting("log.cleaner.backoff.ms")),
		"a lower log.cleaner.backoff.ms, or minikafka compact",
	})
	e.expect(Compacted, x.cleanerRound(0))
}

func (x *explainer) cleanerRound(wait time.Duration) time.Time {
	wait = max(wait, x.due.cleaning.Sub(x.now), 0)
	return x.visit(x.store.alarms.cleaner.next(), max(x.node.Cleaner.Backoff, minCleanerBackoff), wait)
}

// shiftedClock is a clock on which everything is older.
type shiftedClock struct {
	clock.Clock
	by time.Duration
}

func (c shiftedClock) Since(t time.Time) time.Duration {
	return min(c.Clock.Since(t), config.Forever-c.by) + c.by
}
