package clock

import (
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func TestSkipsAgeWhatExistsAndSpareWhatFollows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Wall
		first := w.Now()
		w.SetSkips(append(w.Skips(), NewSkip(time.Hour)))
		second := w.Now()
		w.SetSkips(append(w.Skips(), NewSkip(time.Minute)))
		third := w.Now()
		for stamp, want := range map[time.Time]time.Duration{
			first:  time.Hour + time.Minute + 2*time.Millisecond,
			second: time.Minute + time.Millisecond,
			third:  0,
		} {
			if got := w.Since(stamp); got != want {
				t.Errorf("age of %v: got %v, want %v", stamp, got, want)
			}
		}
	})
}

func TestAgeSaturates(t *testing.T) {
	var w Wall
	w.SetSkips([]Skip{{At: time.Now(), By: math.MaxInt64 - 1}})
	if got := w.Since(time.UnixMilli(0)); got != math.MaxInt64 {
		t.Errorf("got %v, want the largest duration", got)
	}
}
