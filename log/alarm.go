package log

import (
	"sync"
	"sync/atomic"
	"time"
)

// alarm runs a task when its time comes, one run at a time. Until it is set it costs no timer and no goroutine.
type alarm struct {
	task    func()
	running *sync.WaitGroup
	armed   atomic.Bool

	mu          sync.Mutex
	timer       *time.Timer
	due         time.Time
	busy, again bool
	stopped     bool
}

// ensure sets the alarm unless it is set. That is cheap enough to call on every append.
func (a *alarm) ensure(d time.Duration) {
	if !a.armed.Load() {
		a.setIn(d)
	}
}

func (a *alarm) setIn(d time.Duration) { a.setBy(time.Now().Add(d)) }

// setBy sets the alarm for t, unless it is set for sooner.
func (a *alarm) setBy(t time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopped || a.armed.Load() && !t.Before(a.due) {
		return
	}
	a.due = t
	a.armed.Store(true)
	if a.timer == nil {
		a.timer = time.AfterFunc(time.Until(t), a.ring)
	} else {
		a.timer.Reset(time.Until(t))
	}
}

// next is when the alarm will ring, or the zero time.
func (a *alarm) next() time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.armed.Load() {
		return time.Time{}
	}
	return a.due
}

func (a *alarm) ring() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.armed.Store(false)
	a.again = true
	if a.busy || a.stopped {
		return
	}
	a.busy = true
	a.running.Add(1)
	defer a.running.Done()
	for a.again && !a.stopped {
		a.again = false
		a.mu.Unlock()
		a.task()
		a.mu.Lock()
	}
	a.busy = false
}

// stop prevents further runs. One that has begun goes on.
func (a *alarm) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stopped = true
	if a.timer != nil {
		a.timer.Stop()
	}
}
