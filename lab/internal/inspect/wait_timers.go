package inspect

// This file finds out, while a wait lasts, on which timers of its clients the time goes.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/lab/internal/inspect/reasons"
)

const (
	// timerLook is the time between two looks, and before the first. A wait that is over by then pays nothing.
	timerLook = 100 * time.Millisecond
	// slowTimer is how long a timer must hold a group up at a stretch, to be named.
	slowTimer = time.Second
)

// stretch is a time throughout which one hold lasted.
type stretch struct {
	reasons.Hold
	group       string
	from, until time.Time
}

// timerWatch adds up the holds that it is shown.
type timerWatch struct {
	began, lookedAt time.Time
	current, ended  []stretch
}

// watchTimers looks at the groups until ctx ends.
func (in *Inspector) watchTimers(ctx context.Context, c api.Condition) []api.SlowTimer {
	watch := timerWatch{began: time.Now()}
	for rest := timerLook; clock.Sleep(ctx, rest); {
		now := time.Now()
		holds := in.holds(ctx, c)
		if ctx.Err() == nil { // Or the look was cut short.
			watch.see(now, holds)
		}
		rest = max(timerLook, 4*time.Since(now)) // A large cluster is looked at less often.
	}
	return watch.slowTimers()
}

// holds are by group. A wait that names none may be held up by any.
func (in *Inspector) holds(ctx context.Context, c api.Condition) map[string][]reasons.Hold {
	facts, topics := map[string]*reasons.Facts{}, map[string]bool{}
	if c.Group != "" {
		facts[c.Group] = &reasons.Facts{ID: c.Group} // It need not exist.
	}
	for _, g := range in.groupsOf(ctx, c) {
		facts[g.ID] = &reasons.Facts{ID: g.ID, Group: &g.Group, Partitions: g.details}
		for _, p := range g.Partitions {
			topics[p.Topic] = true
		}
	}
	seen, _ := in.activity(ctx, slices.Collect(maps.Keys(topics)))
	existing := slices.Sorted(maps.Keys(in.nodes.Metadata().Topics))
	holds := map[string][]reasons.Hold{}
	for id, f := range facts {
		f.Now, f.Topics, f.Connections = time.Now(), existing, seen.Connections
		holds[id] = slices.DeleteFunc(reasons.Holds(f), func(h reasons.Hold) bool {
			return h.Step == reasons.Commit && !c.CaughtUp && !c.Idle
		})
	}
	return holds
}

// groupsOf leaves out those that cannot be looked at.
func (in *Inspector) groupsOf(ctx context.Context, c api.Condition) []measured {
	if c.Group != "" && !c.Idle {
		g, err := in.measureGroup(ctx, c.Group, scopeOf(c))
		if err != nil {
			return nil
		}
		return []measured{*g}
	}
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return nil
	}
	answers, _ := askGroups.gather(ctx, in, via, struct{}{})
	return in.measure(ctx, via, scope{}, answers...)
}

// see goes on with a stretch if its hold has lasted since the last look. The newest hold knows best what the cause is.
func (w *timerWatch) see(now time.Time, holds map[string][]reasons.Hold) {
	var next []stretch
	for group, all := range holds {
		for _, hold := range all {
			s := stretch{Hold: hold, group: group, from: now, until: now}
			if !hold.Since.IsZero() {
				s.from = slices.MaxFunc([]time.Time{hold.Since, w.began}, time.Time.Compare)
			}
			i := slices.IndexFunc(w.current, func(old stretch) bool { return old.group == group && old.Step == hold.Step })
			if i >= 0 && !hold.Since.After(w.lookedAt) {
				s.from = slices.MinFunc([]time.Time{s.from, w.current[i].from}, time.Time.Compare)
				w.current = slices.Delete(w.current, i, i+1)
			}
			next = append(next, s)
		}
	}
	w.endCurrent()
	w.current, w.lookedAt = next, now
}

func (w *timerWatch) endCurrent() {
	for _, s := range w.current {
		if s.until.Sub(s.from) > slowTimer {
			w.ended = append(w.ended, s)
		}
	}
	w.current = nil
}

// slowTimers has one entry for each group and setting.
func (w *timerWatch) slowTimers() []api.SlowTimer {
	w.endCurrent()
	timers := []api.SlowTimer{}
	for _, s := range w.ended {
		i := slices.IndexFunc(timers, func(t api.SlowTimer) bool { return t.Group == s.group && t.Setting == s.Setting })
		if i < 0 {
			i = len(timers)
			timers = append(timers, api.SlowTimer{Group: s.group, Setting: s.Setting})
		}
		t := &timers[i]
		t.ClientID = s.ClientID
		t.SpentMs += s.until.Sub(s.from).Milliseconds()
		t.Text = fmt.Sprintf("%s held group %q up for %s: %s.",
			s.Setting, s.group, clock.Span(time.Duration(t.SpentMs)*time.Millisecond), s.Text)
	}
	slices.SortStableFunc(timers, func(a, b api.SlowTimer) int { return cmp.Compare(b.SpentMs, a.SpentMs) })
	return timers
}
