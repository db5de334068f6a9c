package quota

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxMeters bounds the clients whose use is remembered. Past it, all begin anew.
const maxMeters = 100_000

// Windows is how far back a rate looks: Count windows, each of Size.
type Windows struct {
	Count int
	Size  time.Duration
}

// Burst is the time whose worth of a quota a client may use at once after a rest.
func (w Windows) Burst() time.Duration { return time.Duration(max(w.Count-1, 1)) * w.Size }

// Meters remembers what clients have used. The zero value is ready, and it is safe for concurrent use.
type Meters struct {
	inUse atomic.Bool
	mu    sync.Mutex
	all   map[meterKey]*meter
}

type meterKey struct{ key, sharedBy string }

// meter holds both ways of measuring, of which a key uses one.
type meter struct {
	samples []sample // Oldest first.
	bucket  Bucket
}

type sample struct {
	began time.Time
	used  float64
}

// Forget drops all that was used. It costs next to nothing if nothing was.
func (m *Meters) Forget() {
	if m.inUse.Load() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.all = nil
		m.inUse.Store(false)
	}
}

// The caller of meterOf holds mu.
func (m *Meters) meterOf(l Limit) *meter {
	key := meterKey{l.Key, l.SharedBy}
	if m.all[key] == nil {
		if m.all == nil || len(m.all) == maxMeters {
			m.all = map[meterKey]*meter{}
		}
		m.all[key] = new(meter)
		m.inUse.Store(true)
	}
	return m.all[key]
}

// Use adds to a rate, and returns how long the client must then rest for the rate to be back at its limit.
// A negative amount takes back what was just added.
func (m *Meters) Use(l Limit, w Windows, amount float64, now time.Time) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	rate := m.meterOf(l)
	rate.samples = slices.DeleteFunc(rate.samples, func(s sample) bool {
		return now.Sub(s.began) >= time.Duration(w.Count)*w.Size
	})
	if n := len(rate.samples); n == 0 || now.Sub(rate.samples[n-1].began) >= w.Size {
		rate.samples = append(rate.samples, sample{began: now})
	}
	rate.samples[len(rate.samples)-1].used += amount
	used := 0.0
	for _, s := range rate.samples {
		used += s.used
	}
	// A client that has only just begun is measured as if it had rested before.
	span := now.Sub(rate.samples[0].began)
	if span < w.Burst() {
		span = w.Burst() + span%w.Size
	}
	return seconds(used/l.PerSecond - span.Seconds())
}

// Take draws on a client's bucket of mutations. See Bucket.Take.
func (m *Meters) Take(l Limit, w Windows, amount float64, now time.Time) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.meterOf(l).bucket.Take(l.PerSecond, time.Duration(w.Count)*w.Size, amount, now)
}

// Recheck is how soon a copy that a throttle holds back asks again, since the throttle may have been lifted.
const Recheck = 250 * time.Millisecond

// Bucket is an allowance that fills at a steady rate, and may be overdrawn. The zero value is full.
type Bucket struct {
	drawn float64
	at    time.Time
}

// Take draws an amount from a bucket that holds a time's worth of its rate. It returns how long the bucket then stays
// overdrawn. Taking nothing only asks that.
func (b *Bucket) Take(perSecond float64, holds time.Duration, amount float64, now time.Time) time.Duration {
	b.drawn, b.at = max(b.drawn-perSecond*now.Sub(b.at).Seconds(), 0)+amount, now
	if b.drawn <= perSecond*holds.Seconds() {
		return 0
	}
	return seconds(b.drawn/perSecond - holds.Seconds())
}

// seconds is at most what a reply's throttle time can hold.
func seconds(s float64) time.Duration {
	return time.Duration(math.Round(min(max(s*1000, 0), math.MaxInt32))) * time.Millisecond
}
