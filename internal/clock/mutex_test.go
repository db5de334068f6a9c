package clock

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAWaitForAMutexEndsWithItsContextOrWithTheUnlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, began := NewMutex(), time.Now()
		m.Lock()
		time.AfterFunc(time.Hour, m.Unlock)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := m.LockContext(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a wait of a minute gave %v", err)
		}
		if err := m.LockContext(t.Context()); err != nil || time.Since(began) != time.Hour {
			t.Errorf("the next wait gave %v after %v", err, time.Since(began))
		}
	})
}
