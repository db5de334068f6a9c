package replication

import (
	"testing"
	"time"
)

func TestAnIdleFetchEndsOnABeatAndNeverWaitsLongerThanItMay(t *testing.T) {
	const ms, beat = time.Millisecond, 200 * time.Millisecond
	for _, c := range []struct{ sinceBeat, limit, want time.Duration }{
		{0, 500 * ms, 400 * ms},
		{99 * ms, 500 * ms, 301 * ms},
		{199 * ms, 500 * ms, 401 * ms},
		{150 * ms, 100 * ms, 100 * ms}, // A short wait stays as it is, or it could shrink to nothing.
		{150 * ms, 0, 0},
	} {
		if got := endOnBeat(time.Unix(1000, 0).Add(c.sinceBeat), c.limit, beat); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
