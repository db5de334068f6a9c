package replication

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/minikafka/minikafka/internal/quota"
)

// A reassignment may throttle its copying (KIP-73), at the leader, at the new replica or at both. A replica that is in
// sync is never held back, so that writes do not wait.

const unthrottled = math.MaxInt64

// throttle is what all of a broker's throttled replicas draw on, in one direction.
type throttle struct {
	mu     sync.Mutex
	bucket quota.Bucket
}

// take counts bytes, and returns how long it is until more may be copied.
func (t *throttle) take(bytesPerSecond int64, sizeBytes int) time.Duration {
	if bytesPerSecond == unthrottled {
		return 0
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bucket.Take(float64(bytesPerSecond), time.Second, float64(sizeBytes), time.Now())
}

// sendingRate is how fast this leader may send to a follower.
func (p *Partition) sendingRate(follower int32) int64 {
	return p.rateFor(follower, p.log.Config().ThrottledLeaders, p.member.View().Config.Quotas.LeaderRate)
}

// fetchingRate is how fast this follower may fetch.
func (p *Partition) fetchingRate() int64 {
	return p.rateFor(p.member.id, p.log.Config().ThrottledFollowers, p.member.View().Config.Quotas.FollowerRate)
}

func (p *Partition) rateFor(follower int32, throttled []string, rate int64) int64 {
	if rate == unthrottled ||
		!slices.Contains(throttled, "*") && !slices.Contains(throttled, fmt.Sprint(p.log.ID().Partition, ":", p.member.id)) {
		return unthrottled
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.Contains(p.state.ISR, follower) {
		return unthrottled
	}
	return rate
}
