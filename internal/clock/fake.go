package clock

import (
	"sync/atomic"
	"time"
)

// Fake is a Clock that moves only when a test moves it.
type Fake struct {
	unixNanos atomic.Int64
}

// NewFake returns a clock that stands at now.
func NewFake(now time.Time) *Fake {
	f := &Fake{}
	f.unixNanos.Store(now.UnixNano())
	return f
}

// Now is the time at which the clock stands.
func (f *Fake) Now() time.Time { return time.Unix(0, f.unixNanos.Load()) }

// Since is the fake time since t.
func (f *Fake) Since(t time.Time) time.Duration { return f.Now().Sub(t) }

// Of is the same clock, since a fake one has no skips.
func (f *Fake) Of(string) Clock { return f }

// Advance lets d pass.
func (f *Fake) Advance(d time.Duration) { f.unixNanos.Add(int64(d)) }
