package clock

import (
	"context"
	"time"
)

// Sleep waits for d of real time, which no skip shortens, or for ctx to end. It reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
