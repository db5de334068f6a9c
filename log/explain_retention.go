package log

import (
	"fmt"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
)

func (x *explainer) explainRetention() {
	log := x.log
	var wait time.Duration // Until this segment and all before it may go. Forever if one of them never may.
	for i, v := range judgeRetention(log, x.clock) {
		s, e := &log.segments[i], &x.Segments[i]
		wait = max(wait, x.untilExpiry(s, v))
		if s.next > log.HighWatermark {
			wait = config.Forever
			e.because(Cause{
				Reason: AboveHighWatermark,
				Detail: fmt.Sprintf("offsets from %d on have not reached every in-sync replica", log.HighWatermark),
				Sooner: "bring the followers back; minikafka status shows which lag",
			})
		}
		switch {
		case v.deleted:
			x.explainDue(s, e, v)
			x.StartAfter, x.FreedBytes = max(x.StartAfter, s.next), x.FreedBytes+s.sizeBytes
		case e.Active && s.sizeBytes == 0:
			e.because(Cause{Reason: ActiveSegment, Detail: "it is empty, and takes the next write"})
			continue
		case v.rule == noRule:
			x.explainLimits(s, e, v)
		case x.heldByOlder(i):
			e.because(Cause{
				Reason: BehindOlderSegment,
				Detail: v.describe(log, s) + ", but an older segment stays, and retention deletes only from the front",
				Sooner: "whatever frees the older segment, or DeleteRecords up to this one's end",
			})
			x.explainSize(s, e, v)
		}
		e.expect(Deleted, x.retentionCheck(wait, v))
	}
}

func (x *explainer) heldByOlder(i int) bool { return i > 0 && x.log.segments[i-1].next > x.StartAfter }

func (x *explainer) untilExpiry(s *segment, v verdict) time.Duration {
	switch c := x.log.config; {
	case v.rule != noRule:
		return 0
	case !c.Delete || c.Retention < 0 || s.sizeBytes == 0 || v.age <= c.Retention-config.Forever+time.Millisecond:
		return config.Forever
	default:
		return c.Retention - v.age + time.Millisecond
	}
}

// retentionCheck is when retention next looks at the log, after a wait.
func (x *explainer) retentionCheck(wait time.Duration, v verdict) time.Time {
	if x.store == nil { // An outline does not tell when its broker looks, so Kafka's default stands in.
		return x.visit(time.Time{}, 5*time.Minute, wait)
	}
	var soonest SegmentExplanation
	soonest.expect(Deleted, x.visit(x.store.alarms.retention.next(), x.node.Log.RetentionCheckInterval, wait))
	if interval, short := promptInterval(x.log.config); !x.due.retention.IsZero() && (short || wait == 0) {
		soonest.expect(Deleted, x.visit(x.due.retention, interval, wait))
	}
	if x.due.sizeCheck && v.deleted && v.rule != byTime {
		soonest.expect(Deleted, x.now)
	}
	return soonest.By
}

func (x *explainer) explainDue(s *segment, e *SegmentExplanation, v verdict) {
	var setting config.Setting
	switch v.rule {
	case bySize:
		setting = x.log.config.Setting("retention.bytes")
	case byTime:
		setting = x.log.config.Setting("retention.ms")
	}
	interval := "log.retention.check.interval.ms"
	if x.node != nil {
		interval = cite(x.node.Setting(interval))
	}
	e.because(Cause{
		AwaitingCheck, setting, v.describe(x.log, s) + "; it goes at the next check, under " + interval,
		"a lower log.retention.check.interval.ms",
	})
}

// explainLimits is for a segment that breaks no rule.
func (x *explainer) explainLimits(s *segment, e *SegmentExplanation, v verdict) {
	c := x.log.config
	policy, retention := c.Setting("cleanup.policy"), c.Setting("retention.ms")
	switch {
	case !c.Delete && c.Compact:
		e.because(Cause{
			CompactOnly, policy,
			"under " + cite(policy) + " the newest value of each key stays for ever, whatever its age",
			"cleanup.policy=[compact,delete], or a tombstone for each key",
		})
	case !c.Delete:
		e.because(Cause{RetentionUnlimited, policy, "under " + cite(policy) + " nothing is deleted", "cleanup.policy=delete"})
	case c.Retention < 0 && c.RetentionBytes < 0:
		e.because(Cause{
			RetentionUnlimited, retention,
			cite(retention) + " sets no limit in time, and " + cite(c.Setting("retention.bytes")) + " none in size",
			"set retention.ms or retention.bytes",
		})
	case c.Retention < 0:
	case v.age < 0:
		e.because(Cause{
			FutureTimestamp, retention,
			fmt.Sprintf("its newest timestamp, %d, is %s in the future, and %s counts from there",
				s.newest(), clock.Span(v.age.Abs()), cite(retention)),
			"retention.bytes or DeleteRecords, which ignore time; message.timestamp.after.max.ms refuses such records",
		})
	default:
		e.because(x.withinRetention(s, e, v))
	}
	x.explainSize(s, e, v)
}

func (x *explainer) withinRetention(s *segment, e *SegmentExplanation, v verdict) Cause {
	c := x.log.config
	retention := c.Setting("retention.ms")
	cause := Cause{
		WithinRetention, retention,
		fmt.Sprintf("its newest record is %s old, within %s", clock.Span(v.age), cite(retention)),
		fmt.Sprintf("a retention.ms below %d", max(v.age.Milliseconds(), 1)),
	}
	if oldest := age(x.clock, s.firstTimestamp); s.firstTimestamp >= 0 && oldest > c.Retention {
		cause.Detail += fmt.Sprintf("; its first records are %s old, but a segment goes only as a whole", clock.Span(oldest))
	}
	if e.Active {
		cause.Detail += "; each write to it starts the wait again"
		cause.Sooner += ", and a lower segment.ms or segment.bytes to close it"
	}
	return cause
}

func (x *explainer) explainSize(s *segment, e *SegmentExplanation, v verdict) {
	c, left := x.log.config, v.logBytes-s.sizeBytes
	if !c.Delete || c.RetentionBytes < 0 || left >= c.RetentionBytes {
		return
	}
	setting := c.Setting("retention.bytes")
	cause := Cause{
		BelowSizeLimit, setting,
		fmt.Sprintf("deleting it would leave %s, less than %s", disk.FormatSize(left), cite(setting)),
		fmt.Sprintf("%s more in later segments, or retention.bytes=%d", disk.FormatSize(c.RetentionBytes-left), left),
	}
	e.because(cause)
}
