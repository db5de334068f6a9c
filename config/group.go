package config

import "time"

// Group holds the settings in force for one group that uses the consumer protocol (KIP-848).
type Group struct {
	SessionTimeout    time.Duration // consumer.session.timeout.ms
	HeartbeatInterval time.Duration // consumer.heartbeat.interval.ms
}

func resolveGroup(v view) Group {
	return Group{
		SessionTimeout:    v.millis("consumer.session.timeout.ms"),
		HeartbeatInterval: v.millis("consumer.heartbeat.interval.ms"),
	}
}
