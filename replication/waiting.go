package replication

import (
	"context"
	"sync"
	"time"
)

// signal wakes one goroutine. Raising it twice before that one looks is the same as once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// broadcast wakes every goroutine that waits, and costs nothing while none does. Its owner's lock guards it.
type broadcast struct{ next chan struct{} }

func (b *broadcast) wait() <-chan struct{} {
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

func (b *broadcast) fire() {
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}

// firstBackoff is short, since most failures between nodes only mean that the other's metadata is a moment behind.
const firstBackoff = 2 * time.Millisecond

// nextBackoff grows slowly, as a pause that doubled could outlast the trouble by as long again.
func nextBackoff(last, limit time.Duration) time.Duration {
	return min(max(last+last/3, firstBackoff), limit)
}

// gate holds goroutines back while it is shut. The zero value is open.
type gate struct {
	mu     sync.Mutex
	shut   bool
	opened broadcast
}

func (g *gate) set(shut bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shut = shut
	g.opened.fire()
}

// pass reports false if ctx ended first.
func (g *gate) pass(ctx context.Context) bool {
	for ctx.Err() == nil {
		g.mu.Lock()
		if !g.shut {
			g.mu.Unlock()
			return true
		}
		opened := g.opened.wait()
		g.mu.Unlock()
		select {
		case <-opened:
		case <-ctx.Done():
		}
	}
	return false
}
