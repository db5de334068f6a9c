package clock

import (
	"context"
	"time"
)

// Sleep waits for d of real time, which no skip shortens, or for ctx to end. It reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	// Go 1.26's race detector can crash when two goroutines of a synctest bubble select on timers that are already due.
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
