package group

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/config"
)

func TestHeartbeatsAreQuickUntilThereAreManyMembers(t *testing.T) {
	byDefault := config.Defaults().Group(nil).Heartbeat
	for members, want := range map[int]int32{1: 400, 50: 400, 100: 800, 2000: 5000} {
		synctest.Test(t, func(t *testing.T) {
			var p pace
			var running sync.WaitGroup
			var wrong atomic.Int32
			end := time.Now().Add(3 * countingPeriod)
			for i := range members {
				running.Go(func() {
					time.Sleep(time.Duration(i) * time.Millisecond)
					var last int32
					for time.Now().Before(end) {
						last = p.nextMillis(byDefault, phaseStable)
						time.Sleep(millis(last))
					}
					if last != want {
						wrong.Store(last)
					}
				})
			}
			running.Wait()
			if got := wrong.Load(); got != 0 {
				t.Errorf("one of %d members is told %d ms, want %d", members, got, want)
			}
		})
	}
}

func TestAnIntervalThatIsSetIsKeptTo(t *testing.T) {
	var p pace
	if got := p.nextMillis(config.Defaults().Group(nil).Heartbeat, phaseUnreleased); got != 80 {
		t.Errorf("by default, a member that waits for partitions is told %d ms", got)
	}
	set := config.Defaults().Group(map[string]string{"consumer.heartbeat.interval.ms": "5000"}).Heartbeat
	if got := p.nextMillis(set, phaseUnreleased); got != 5000 {
		t.Errorf("under a setting of 5000, it is told %d ms", got)
	}
}
