package group

// In the consumer, share and streams protocols, a member learns of a change only from the reply to its own heartbeat,
// and each reply says when to send the next. At Kafka's five seconds, that wait is most of what a test takes.

import (
	"sync"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
)

const (
	quickInterval = 400 * time.Millisecond
	// membersPerStep is how many members make the interval one quickInterval longer. That bounds what idle ones cost.
	membersPerStep = 60
	// waitingSpeedup is for a member whose next partitions another has yet to give up.
	waitingSpeedup = 5
	// countingPeriod is how long the members are counted for. Each sends at least one heartbeat in it.
	countingPeriod = 5 * time.Second
)

// pace spaces the heartbeats of all the groups of one coordinator whose interval has its default.
type pace struct {
	mu      sync.Mutex
	members int // As last counted.

	// One member's intervals add up to the time that has passed, so the sum over all tells how many they are.
	countingSince time.Time
	intervals     time.Duration
}

// nextMillis is when a member is to send its next heartbeat.
func (p *pace) nextMillis(setting config.Heartbeat, at phase) int32 {
	if !setting.IsDefault {
		return int32(setting.Interval.Milliseconds())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if passed := time.Since(p.countingSince); passed >= countingPeriod {
		p.members, p.countingSince, p.intervals = int(p.intervals/passed), time.Now(), 0
	}
	interval := quickInterval * time.Duration(1+p.members/membersPerStep)
	if at == phaseUnreleased {
		interval /= waitingSpeedup
	} else {
		interval = onBeat(interval)
	}
	interval = min(interval, setting.Interval)
	p.intervals += interval
	return int32(interval.Milliseconds())
}

// onBeat rounds an interval down, so that idle members send together. Waking up costs more than a heartbeat does.
func onBeat(interval time.Duration) time.Duration {
	wait := clock.UntilBeat(quickInterval)
	if wait < quickInterval/8 { // This heartbeat was meant for that beat, and came a little early.
		wait += quickInterval
	}
	return interval - quickInterval + wait
}
