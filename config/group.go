package config

import (
	"strings"
	"time"
)

// Group holds the settings in force for one group that uses the consumer protocol (KIP-848).
type Group struct {
	SessionTimeout time.Duration // consumer.session.timeout.ms
	Heartbeat      Heartbeat     // consumer.heartbeat.interval.ms
}

func resolveGroup(v view) Group {
	return Group{
		SessionTimeout: v.millis("consumer.session.timeout.ms"),
		Heartbeat:      resolveHeartbeat(v, "consumer.heartbeat.interval.ms"),
	}
}

// boundsOf names the broker keys that bound a group key, if there are such.
func boundsOf(name string) (least, most string) {
	protocol, rest, _ := strings.Cut(name, ".")
	if protocol == "streams" {
		rest = strings.TrimPrefix(rest, "num.")
	}
	return "group." + protocol + ".min." + rest, "group." + protocol + ".max." + rest
}
