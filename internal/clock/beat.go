package clock

import "time"

// UntilBeat is the wait until the wall clock next shows a multiple of period. Periodic work that keeps to these beats
// happens together, on every node of a machine, and an idle cluster then wakes a few times a second and not hundreds.
func UntilBeat(period time.Duration) time.Duration {
	now, period := time.Now(), max(period, time.Millisecond)
	return period - now.Sub(now.Truncate(period))
}
