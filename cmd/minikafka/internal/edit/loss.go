package edit

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
)

// soon is how far ahead a shorter retention counts as deleting a record. It is Kafka's time between two checks.
const soon = 5 * time.Minute

// Policy is the topic settings that decide which records are kept.
type Policy map[string]string

// PolicyOf is that of the topics that have none of their own.
func PolicyOf(static *config.Static) Policy {
	p := Policy{}
	for _, e := range static.Layers(nil, nil).DescribeTopic(nil) {
		if slices.Contains([]string{"cleanup.policy", "retention.ms", "retention.bytes", "min.compaction.lag.ms"}, e.Key) {
			p[e.Key] = e.Value
		}
	}
	return p
}

// under resolves the policy of a topic with its own settings.
func (p Policy) under(own map[string]string) *config.Topic {
	settings := map[string]string{}
	maps.Copy(settings, p)
	maps.Copy(settings, own)
	return config.Defaults().Topic(settings)
}

// MayLoseFrom says how records that nobody has looked at could go if this policy follows an old one. It may be empty.
func (p Policy) MayLoseFrom(old Policy) string {
	return loss(old.under(nil), p.under(nil), anyRecords)
}

// holding sums up the records of a topic. It is zero if there are none.
type holding struct {
	oldest       time.Duration // The age of the oldest segment, by which retention goes.
	largestBytes int64         // Of a partition.
}

// anyRecords stands for records that cannot be looked at.
var anyRecords = holding{oldest: config.Forever, largestBytes: math.MaxInt64}

func holdingOf(x *api.Explanation) (h holding) {
	for _, r := range x.Replicas {
		if r.EndOffset == r.StartOffset {
			continue
		}
		h.largestBytes = max(h.largestBytes, r.SizeBytes)
		for _, s := range r.Segments {
			if s.SizeBytes > 0 && s.NextOffset > r.StartOffset {
				h.oldest = max(h.oldest, time.Duration(s.AgeMs)*time.Millisecond)
			}
		}
	}
	return h
}

// loss says which of the records that an old policy keeps the next would delete, or is empty.
func loss(old, next *config.Topic, h holding) string {
	age, bytes := limits(next)
	oldAge, oldBytes := limits(old)
	switch {
	case h.largestBytes == 0, next.Held:
		return ""
	case age < oldAge && h.oldest > age-soon:
		return "retention would delete the records that are older than " + api.Duration(age).String()
	case bytes < oldBytes && h.largestBytes > bytes:
		return fmt.Sprintf("retention would delete the oldest records of each partition that has over %d bytes", bytes)
	case next.Compact && (!old.Compact || old.Held || next.MinCompactionLag < old.MinCompactionLag):
		return "compaction would delete all but the last record of each key"
	default:
		return ""
	}
}

// limits are those of retention, with the largest value for none.
func limits(t *config.Topic) (age time.Duration, bytes int64) {
	age, bytes = config.Forever, math.MaxInt64
	if !t.Delete || t.Held {
		return age, bytes
	}
	if t.Retention >= 0 {
		age = t.Retention
	}
	if t.RetentionBytes >= 0 {
		bytes = t.RetentionBytes
	}
	return age, bytes
}
