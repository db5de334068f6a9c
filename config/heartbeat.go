package config

import "time"

// Heartbeat is a group's setting for how often its members send one.
type Heartbeat struct {
	Interval time.Duration
	// IsDefault says that nobody has set it, neither for the group nor for the broker. Members are then asked sooner.
	IsDefault bool
}

func resolveHeartbeat(v view, key string) Heartbeat {
	return Heartbeat{Interval: v.millis(key), IsDefault: !v.isSet(key)}
}
