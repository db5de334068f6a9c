package config

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Share holds a broker's settings for share groups (KIP-932). Those of each group are in [Layers.ShareGroup].
type Share struct {
	MaxSize                int           // group.share.max.size
	MaxSessions            int           // group.share.max.share.sessions
	WriteTimeout           time.Duration // share.coordinator.write.timeout.ms
	TopicPartitions        int32         // share.coordinator.state.topic.num.partitions
	TopicReplicationFactor int16         // share.coordinator.state.topic.replication.factor; fit it unless set.
	TopicMinISR            int           // share.coordinator.state.topic.min.isr; fit it unless set.
	TopicSegmentBytes      int64         // share.coordinator.state.topic.segment.bytes
}

func resolveShare(v view) Share {
	return Share{
		MaxSize:                v.int("group.share.max.size"),
		MaxSessions:            v.int("group.share.max.share.sessions"),
		WriteTimeout:           v.millis("share.coordinator.write.timeout.ms"),
		TopicPartitions:        v.int32("share.coordinator.state.topic.num.partitions"),
		TopicReplicationFactor: v.int16("share.coordinator.state.topic.replication.factor"),
		TopicMinISR:            v.int("share.coordinator.state.topic.min.isr"),
		TopicSegmentBytes:      v.int64("share.coordinator.state.topic.segment.bytes"),
	}
}

// ShareGroup holds the settings in force for one share group.
type ShareGroup struct {
	SessionTimeout time.Duration // share.session.timeout.ms
	Heartbeat      Heartbeat     // share.heartbeat.interval.ms
	StartAgo       time.Duration // share.auto.offset.reset: 0 for latest, and Forever for earliest.
	ReadCommitted  bool          // share.isolation.level
	LockDuration   time.Duration // share.record.lock.duration.ms
	DeliveryLimit  int16         // share.delivery.count.limit
	MaxLocks       int           // share.partition.max.record.locks
	MayRenew       bool          // share.renew.acknowledge.enable
	DeadLetters    DeadLetters
}

// ShareGroup resolves the settings of a share group with these overrides.
func (l *Layers) ShareGroup(overrides map[string]string) ShareGroup {
	v := l.viewOf(ScopeGroup, overrides)
	startAgo, _ := parseOffsetReset(v.text("share.auto.offset.reset"))
	return ShareGroup{
		SessionTimeout: v.millis("share.session.timeout.ms"),
		Heartbeat:      resolveHeartbeat(v, "share.heartbeat.interval.ms"),
		StartAgo:       startAgo,
		ReadCommitted:  v.text("share.isolation.level") == "read_committed",
		LockDuration:   v.millis("share.record.lock.duration.ms"),
		DeliveryLimit:  v.int16("share.delivery.count.limit"),
		MaxLocks:       v.int("share.partition.max.record.locks"),
		MayRenew:       v.bool("share.renew.acknowledge.enable"),
		DeadLetters:    l.resolveDeadLetters(v),
	}
}

// isoDuration has the days, hours, minutes and seconds of ISO 8601, as Java reads them.
var isoDuration = regexp.MustCompile(`(?i)^P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d*)?)S)?)?$`)

func parseOffsetReset(text string) (ago time.Duration, ok bool) {
	if text == "earliest" {
		return Forever, true
	}
	duration, byDuration := strings.CutPrefix(text, "by_duration:")
	if !byDuration {
		return 0, text == "latest"
	}
	parts, seconds := isoDuration.FindStringSubmatch(duration), 0.0
	if parts == nil || strings.Join(parts[1:], "") == "" {
		return 0, false
	}
	for i, unit := range []float64{24 * 60 * 60, 60 * 60, 60, 1} {
		count, _ := strconv.ParseFloat(parts[i+1], 64) // A part that is absent counts as 0.
		seconds += count * unit
	}
	if seconds >= Forever.Seconds()-1 {
		return Forever, true
	}
	return time.Duration(seconds * float64(time.Second)), true
}
