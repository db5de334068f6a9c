package moment

import (
	"testing"
	"time"
)

func TestOnlyAnUnambiguousTimeIsRead(t *testing.T) {
	now := time.UnixMilli(1_000_000_000)
	for text, want := range map[string]int64{
		"42": 42, "now": 1e9, "-2d": 1e9 - 172_800_000, "+1m30s": 1e9 + 90_000, "1970-01-01T01:00:01.5+01:00": 1500,
		"1970-01-01 01:00:02+0100": 2000,
	} {
		if got, err := Parse(text, now); got != want || err != nil {
			t.Errorf("%q gives %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "2d", "-", "01/02/2026", "2026-01-31T12:00:00", "1.5"} {
		if got, err := Parse(text, now); err == nil {
			t.Errorf("%q gives %d", text, got)
		}
	}
}
