// Package clock is the seam for wall time, and the place where time is skipped.
//
// Clients stamp records with real time, so a broker clock that simply jumped ahead would expire every new record
// on arrival. A Clock therefore answers two questions apart: what time it is, which is always real, and how old
// something is, which includes every skip made since. Liveness (Raft, sessions, replica lag) uses package time.
package clock

import (
	"math"
	"slices"
	"sync/atomic"
	"time"
)

// Clock tells the time and the age of things.
type Clock interface {
	// Now is the real time. It serves for stamps and for validating them.
	Now() time.Time
	// Since is the real time since t plus every skip made after t. It serves for every age.
	// Never pass it a deadline: skips made before the deadline would not count.
	Since(t time.Time) time.Duration
}

// Skip is one jump in age: whatever was stamped before At is older by By. A negative one makes it younger.
type Skip struct {
	At time.Time     `json:"at"`
	By time.Duration `json:"by"`
}

// Wall is the system clock with a list of skips. The zero value has none.
type Wall struct {
	skips atomic.Pointer[[]Skip]
}

// Now is the real time.
func (*Wall) Now() time.Time { return time.Now() }

// Since is the real time since t plus every skip made after t. It saturates instead of overflowing.
func (w *Wall) Since(t time.Time) time.Duration {
	age := time.Since(t)
	for _, s := range w.Skips() {
		if s.At.After(t) {
			age = min(age, math.MaxInt64-max(s.By, 0)) + s.By
		}
	}
	return age
}

// Skips lists the skips in force, oldest first. The caller must not change the list.
func (w *Wall) Skips() []Skip {
	if skips := w.skips.Load(); skips != nil {
		return *skips
	}
	return nil
}

// SetSkips replaces the skips in force.
func (w *Wall) SetSkips(skips []Skip) {
	skips = slices.Clone(skips)
	w.skips.Store(&skips)
}

// NewSkip dates a skip at the next whole millisecond and returns once that has come. Record timestamps are whole
// milliseconds, so every record stamped before the call is covered and none stamped after it.
func NewSkip(by time.Duration) Skip {
	at := time.UnixMilli(time.Now().UnixMilli() + 1)
	time.Sleep(time.Until(at))
	return Skip{At: at, By: by}
}
