package clock

import "context"

// Mutex is a lock that may be held across a sleep, a write to disk or a network call. Unlike with a sync.Mutex, a wait
// for it can end with a context, and does not keep time from moving in a synctest bubble. Make one with NewMutex.
type Mutex struct{ held chan struct{} }

// NewMutex returns one that is free.
func NewMutex() Mutex { return Mutex{make(chan struct{}, 1)} }

// Lock waits for as long as it takes.
func (m Mutex) Lock() { m.held <- struct{}{} }

// LockContext gives up when ctx ends. The caller holds the lock only if the error is nil.
func (m Mutex) LockContext(ctx context.Context) error {
	select {
	case m.held <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Unlock may be called by another goroutine than the one that locked.
func (m Mutex) Unlock() { <-m.held }
