package config

import (
	"slices"
	"time"
)

// Streams holds a broker's settings for streams groups (KIP-1071). Those of each group are in [Layers.StreamsGroup].
type Streams struct {
	Enabled bool // group.coordinator.rebalance.protocols includes streams.
	MaxSize int  // group.streams.max.size
}

func resolveStreams(v view) Streams {
	return Streams{
		Enabled: slices.Contains(v.list("group.coordinator.rebalance.protocols"), "streams"),
		MaxSize: v.capacity("group.streams.max.size", 100_000),
	}
}

// StreamsGroup holds the settings in force for one streams group.
type StreamsGroup struct {
	SessionTimeout        time.Duration // streams.session.timeout.ms
	Heartbeat             Heartbeat     // streams.heartbeat.interval.ms
	InitialRebalanceDelay time.Duration // streams.initial.rebalance.delay.ms
	Standbys              int           // streams.num.standby.replicas
	TaskOffsetInterval    time.Duration // streams.task.offset.interval.ms
	AcceptableRecoveryLag int64         // streams.acceptable.recovery.lag
}

// StreamsGroup resolves the settings of a streams group with these overrides.
func (l *Layers) StreamsGroup(overrides map[string]string) StreamsGroup {
	v := l.viewOf(ScopeGroup, overrides)
	return StreamsGroup{
		SessionTimeout:        v.millis("streams.session.timeout.ms"),
		Heartbeat:             resolveHeartbeat(v, "streams.heartbeat.interval.ms"),
		InitialRebalanceDelay: v.millis("streams.initial.rebalance.delay.ms"),
		Standbys:              v.int("streams.num.standby.replicas"),
		TaskOffsetInterval:    v.millis("streams.task.offset.interval.ms"),
		AcceptableRecoveryLag: v.int64("streams.acceptable.recovery.lag"),
	}
}
