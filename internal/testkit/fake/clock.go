package fake

import (
	"sync/atomic"
	"time"

	"github.com/minikafka/minikafka/internal/clock"
)

// Clock is a clock that moves only when a test moves it.
type Clock struct {
	unixNanos atomic.Int64
}

// NewClock returns a clock that stands at now.
func NewClock(now time.Time) *Clock {
	f := &Clock{}
	f.unixNanos.Store(now.UnixNano())
	return f
}

// Now is the time at which the clock stands.
func (f *Clock) Now() time.Time { return time.Unix(0, f.unixNanos.Load()) }

// Since is the fake time since t.
func (f *Clock) Since(t time.Time) time.Duration { return f.Now().Sub(t) }

// Of is the same clock, since a fake one has no skips.
func (f *Clock) Of(string) clock.Clock { return f }

// Advance lets d pass.
func (f *Clock) Advance(d time.Duration) { f.unixNanos.Add(int64(d)) }
