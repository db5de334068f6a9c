package log

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

// Mistake is one of the classic ways to be surprised by retention.
type Mistake string

// The mistakes.
const (
	TimestampInSeconds      Mistake = "timestamp-in-seconds"
	TimestampInMicroseconds Mistake = "timestamp-in-microseconds"
	SlowRoll                Mistake = "slow-roll"
	ConsumerOvertaken       Mistake = "consumer-overtaken"
)

// Warning is a mistake that a log has noticed, with its remedy.
type Warning struct {
	Mistake Mistake
	Message string
}

// warned keeps a log from repeating itself.
type warned struct {
	timestamp atomic.Int64 // The first that looked wrong, even if its batch was refused.
	overtaken atomic.Int64 // When a reader was last told that its offset is gone, in Unix milliseconds.
}

// checkTimestamp recognises a time between 2001 and 2286 in the wrong unit.
func checkTimestamp(timestamp int64) (Warning, bool) {
	const advice = "Kafka timestamps are in milliseconds; fix the producer, or set message.timestamp.type=LogAppendTime"
	switch {
	case timestamp >= 1e9 && timestamp < 1e10:
		return Warning{TimestampInSeconds, fmt.Sprintf(
			"timestamp %d looks like seconds: it means 1970, so retention deletes the record at the next check. %s",
			timestamp, advice)}, true
	case timestamp >= 1e15:
		return Warning{TimestampInMicroseconds, fmt.Sprintf(
			"timestamp %d looks like microseconds or nanoseconds: it is thousands of years ahead, "+
				"so the record is refused or never expires. %s", timestamp, advice)}, true
	}
	return Warning{}, false
}

// checkSettings recognises a retention that a slow roll will defeat.
func checkSettings(c *config.Topic) (Warning, bool) {
	const day = 24 * time.Hour
	roll, key := rollAgeLimit(&segment{}, c)
	if !c.Delete || c.Retention < 0 || roll < 2*day || c.Retention > roll/4 {
		return Warning{}, false
	}
	return Warning{SlowRoll, fmt.Sprintf(
		"%s is short, but a segment stays open for %s under %s or until it holds %s, and expires only when its newest "+
			"record does. While writes keep coming, old records stay; set segment.ms=%d to let them go",
		c.Setting("retention.ms"), clock.Span(roll), c.Setting(string(key)), disk.FormatSize(c.SegmentBytes),
		max(c.Retention, time.Second).Milliseconds())}, true
}

// CheckCommit recognises a group whose committed offset lies below the start of a log.
func CheckCommit(group string, id ID, committed, start record.Offset) (Warning, bool) {
	if committed < 0 || committed >= start {
		return Warning{}, false
	}
	return Warning{ConsumerOvertaken, fmt.Sprintf(
		"retention has overtaken group %q: it is at offset %d of %s, which now starts at %d, so it will never read %d "+
			"offsets, and auto.offset.reset decides where it goes on. Consume faster, or keep records for longer",
		group, committed, id, start, start-committed)}, true
}

func (l *Log) noticeTimestamp(timestamp int64) {
	if l.warned.timestamp.Load() != 0 {
		return
	}
	if w, wrong := checkTimestamp(timestamp); wrong && l.warned.timestamp.CompareAndSwap(0, timestamp) {
		l.logger().Warn(w.Message)
	}
}

// noticeSettings speaks for the whole topic through its first partition.
func (l *Log) noticeSettings(old, c *config.Topic) {
	if l.id.Partition != 0 || old != nil && old.Retention == c.Retention && old.SegmentAge == c.SegmentAge {
		return
	}
	if w, wrong := checkSettings(c); wrong {
		l.store.logger.Warn(w.Message, "topic", l.id.Topic)
	}
}

func (l *Log) noticeOvertaken(wanted, start record.Offset) {
	now, last := time.Now().UnixMilli(), l.warned.overtaken.Load()
	if now-last > time.Minute.Milliseconds() && l.warned.overtaken.CompareAndSwap(last, now) {
		l.logger().Warn(fmt.Sprintf("retention has overtaken a consumer: it asked for offset %d, and the log starts at %d, "+
			"so it will never read %d offsets. Consume faster, or keep records for longer", wanted, start, start-wanted))
	}
}

// Warnings lists the mistakes that show in the log's settings and records.
func (l *Log) Warnings() []Warning {
	log := l.snapshot()
	return log.warnings(l.warned.timestamp.Load())
}

// warnings also looks at a timestamp that may not be in the log.
func (log *snapshot) warnings(noticed int64) []Warning {
	var warnings []Warning
	seen := map[Mistake]bool{}
	note := func(w Warning, wrong bool) {
		if wrong && !seen[w.Mistake] {
			warnings, seen[w.Mistake] = append(warnings, w), true
		}
	}
	if log.config != nil {
		note(checkSettings(log.config))
	}
	note(checkTimestamp(noticed))
	for i := range log.segments {
		note(checkTimestamp(log.segments[i].firstTimestamp))
		note(checkTimestamp(log.segments[i].maxTimestamp))
	}
	return warnings
}
