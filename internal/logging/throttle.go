package logging

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// linesPerSecond is what a throttled logger lets through.
const linesPerSecond = 20

// Throttle returns a logger for lines that clients can cause at will. It drops what is over 20 lines a second, debug
// lines aside, and the next line to pass says how many that were.
func Throttle(logger *slog.Logger) *slog.Logger {
	return slog.New(throttled{logger.Handler(), &allowance{}})
}

type throttled struct {
	slog.Handler
	allowance *allowance
}

func (t throttled) Handle(ctx context.Context, r slog.Record) error {
	if r.Level > slog.LevelDebug {
		dropped, ok := t.allowance.spend(r.Time)
		if !ok {
			return nil
		}
		if dropped > 0 {
			r = r.Clone()
			r.AddAttrs(slog.Int("linesDropped", dropped))
		}
	}
	return t.Handler.Handle(ctx, r)
}

func (t throttled) WithAttrs(attrs []slog.Attr) slog.Handler {
	return throttled{t.Handler.WithAttrs(attrs), t.allowance}
}

func (t throttled) WithGroup(name string) slog.Handler {
	return throttled{t.Handler.WithGroup(name), t.allowance}
}

type allowance struct {
	mu             sync.Mutex
	since          time.Time
	spent, dropped int
}

func (a *allowance) spend(now time.Time) (dropped int, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.Sub(a.since) >= time.Second {
		a.since, a.spent = now, 0
	}
	if a.spent == linesPerSecond {
		a.dropped++
		return 0, false
	}
	a.spent++
	dropped, a.dropped = a.dropped, 0
	return dropped, true
}
