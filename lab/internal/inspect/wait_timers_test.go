package inspect

import (
	"fmt"
	"testing"
	"time"

	"github.com/minikafka/minikafka/lab/internal/inspect/reasons"
)

func TestOnlyStretchesOfOverASecondCount(t *testing.T) {
	began := time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)
	at := func(ms int) time.Time { return began.Add(time.Duration(ms) * time.Millisecond) }
	commit := func(sinceMs int) reasons.Hold {
		return reasons.Hold{Step: reasons.Commit, Setting: "commit", Since: at(sinceMs)}
	}
	for name, c := range map[string]struct {
		holdAt func(ms int) reasons.Hold
		want   string
	}{
		"one that began before the wait": {func(int) reasons.Hold { return commit(-9000) }, "commit=4000 "},
		"a commit every half second":     {func(ms int) reasons.Hold { return commit((ms-50)/500*500 + 50) }, ""},
		"a commit every two seconds":     {func(ms int) reasons.Hold { return commit((ms-50)/2000*2000 + 50) }, "commit=3900 "},
		"one of unknown age":             {func(int) reasons.Hold { return reasons.Hold{Setting: "metadata"} }, "metadata=3900 "},
		"a member that turns out dead": {func(ms int) reasons.Hold {
			if ms < 3000 {
				return reasons.Hold{Setting: "heartbeat", Since: at(0)}
			}
			return reasons.Hold{Setting: "session", Since: at(-500)}
		}, "session=4000 "},
	} {
		watch := timerWatch{began: began}
		for ms := 100; ms <= 4000; ms += 100 {
			watch.see(at(ms), map[string][]reasons.Hold{"g": {c.holdAt(ms)}})
		}
		got := ""
		for _, timer := range watch.slowTimers() {
			got += fmt.Sprintf("%s=%d ", timer.Setting, timer.SpentMs)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
