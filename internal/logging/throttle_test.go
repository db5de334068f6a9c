package logging

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFloodOfWarningsIsCutShortAndCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		logger := Throttle(slog.New(slog.NewTextHandler(&out, nil))).With("logger", "network")
		for range linesPerSecond + 7 {
			logger.Warn("again")
		}
		time.Sleep(time.Second)
		logger.Warn("later")
		if got := out.String(); strings.Count(got, "again") != linesPerSecond || !strings.HasSuffix(got, "linesDropped=7\n") {
			t.Error(got)
		}
	})
}
