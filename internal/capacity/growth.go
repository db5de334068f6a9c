package capacity

import (
	"math"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/log"
)

const (
	// shortestHistory keeps the first burst into a new topic from passing for the rate of a whole day.
	shortestHistory = 10 * time.Minute
	// clockSkew is how far ahead a timestamp must be to count as in the future.
	clockSkew = time.Hour
)

// Limits are the settings that bound a replica's size.
type Limits struct {
	Delete, Compact              bool
	Retention, SegmentAge        time.Duration
	RetentionBytes, SegmentBytes int64
}

// LimitsOf returns nil for nil.
func LimitsOf(c *config.Topic) *Limits {
	if c == nil {
		return nil
	}
	return &Limits{c.Delete && !c.Held, c.Compact && !c.Held, c.Retention, c.SegmentAge, c.RetentionBytes, c.SegmentBytes}
}

// maxBytes is the most that a replica can hold, or -1.
func (l *Limits) maxBytes() int64 {
	if l == nil || !l.Delete {
		return -1
	}
	return addLimits(l.RetentionBytes, l.SegmentBytes)
}

// History is how a replica has been written.
type History struct {
	BytesPerDay float64
	// Future says that a record is dated in the future, so that retention by time will stop at it.
	Future bool
}

// newHistory takes the bytes of the last day, and the age of the oldest record. If retention has trimmed the log, even
// a short history is the true rate.
func newHistory(recentBytes float64, oldest time.Duration, trimmed, future bool) *History {
	shortest := shortestHistory
	if trimmed {
		shortest = time.Minute
	}
	return &History{recentBytes * float64(day) / float64(min(max(oldest, shortest), day)), future}
}

// HistoryOf takes each segment to have been written evenly, from its first timestamp to its newest. It returns nil if
// no timestamp can be believed.
func HistoryOf(o log.Outline, now time.Time) *History {
	var (
		recentBytes      float64
		oldest           time.Duration
		future, believed bool
	)
	for _, s := range o.Segments {
		if s.SizeBytes == 0 {
			continue
		}
		first, newest := ageAt(now, s.FirstTimestamp), ageAt(now, s.NewestTimestamp)
		future, believed = future || newest < -clockSkew, believed || first >= -clockSkew
		oldest, newest = max(oldest, first), max(newest, 0)
		switch {
		case first < -clockSkew: // Nothing tells when it was written.
		case first <= day && newest <= day:
			recentBytes += float64(s.SizeBytes)
		case newest < day:
			recentBytes += float64(s.SizeBytes) * float64(day-newest) / float64(first-newest)
		}
	}
	if future && !believed {
		return nil
	}
	return newHistory(recentBytes, oldest, o.Offsets.Start > 0, future)
}

func ageAt(now time.Time, unixMs int64) time.Duration { return now.Sub(time.UnixMilli(unixMs)) }

// level is the size around which retention will hold a replica, and infinite if it will not. Whole segments go, so on
// average half of one stays past the limit.
func (r Replica) level() float64 {
	l, perDay := r.Limits, r.History.BytesPerDay
	level := math.Inf(1)
	if perDay == 0 {
		level = float64(r.SizeBytes)
	}
	if l == nil || !l.Delete {
		return level
	}
	halfSegment := min(float64(l.SegmentBytes), perDay*days(l.SegmentAge)) / 2
	if l.Retention >= 0 && !r.History.Future {
		level = min(level, perDay*days(l.Retention)+halfSegment)
	}
	if l.RetentionBytes >= 0 {
		level = min(level, float64(l.RetentionBytes)+halfSegment)
	}
	return level
}

func days(d time.Duration) float64 { return float64(d) / float64(day) }

// outlookOf takes a replica whose node is silent to be like one that is known, since a full disk often stops a broker.
func outlookOf(t StoredTopic) *api.Outlook {
	var perDay, level float64
	levelKnown := true
	for _, replicas := range t.Partitions {
		known := slices.IndexFunc(replicas, func(r Replica) bool { return r.History != nil })
		for _, r := range replicas {
			if r.Silent && known >= 0 {
				r = replicas[known]
			}
			if r.History == nil {
				return nil
			}
			perDay, level = perDay+r.History.BytesPerDay, level+r.level()
			if r.Limits == nil || r.Limits.Compact && math.IsInf(r.level(), 1) {
				levelKnown = false
			}
		}
	}
	outlook := &api.Outlook{WrittenPerDayBytes: int64(perDay)}
	switch {
	case !levelKnown:
	case level >= math.MaxInt64:
		outlook.LevelBytes = new(int64(-1))
	default:
		outlook.LevelBytes = new(int64(level))
	}
	return outlook
}
