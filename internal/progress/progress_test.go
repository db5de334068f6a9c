package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALongTaskShowsAndItLeavesNoTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		line := NewLine(&terminal)
		line.Showf("%d", 1)
		line.Clear()
		time.Sleep(time.Second)
		line.Showf("%d", 2)
		line.Showf("%d", 3)
		line.Clear()
		if got := terminal.String(); got != eraseLine+"2"+eraseLine {
			t.Errorf("%q", got)
		}
	})
}
