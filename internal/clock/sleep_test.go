package clock

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		began := time.Now()
		for _, step := range []struct {
			wait, endsAt time.Duration
			alive        bool
		}{{0, 0, true}, {time.Second, time.Second, true}, {time.Hour, 3 * time.Second, false}, {0, 3 * time.Second, false}} {
			if alive := Sleep(ctx, step.wait); alive != step.alive || time.Since(began) != step.endsAt {
				t.Errorf("got %v at %v, want %+v", alive, time.Since(began), step)
			}
		}
	})
}
