package clock

import (
	"strconv"
	"testing"
	"time"
)

func TestOnlyAnUnambiguousTimeIsRead(t *testing.T) {
	now := time.UnixMilli(1_000_000_000)
	for text, want := range map[string]int64{
		"42": 42, "now": 1e9, "-2d": 1e9 - 172_800_000, "+1m30s": 1e9 + 90_000, "1970-01-01T01:00:01.5+01:00": 1500,
		"1970-01-01 01:00:02+0100": 2000,
	} {
		if got, err := ParseTime(text, now); got != want || err != nil {
			t.Errorf("%q gives %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "2d", "-", "01/02/2026", "2026-01-31T12:00:00", "1.5"} {
		if got, err := ParseTime(text, now); err == nil {
			t.Errorf("%q gives %d", text, got)
		}
	}
}

func TestATimeIsTakenInEveryFormThatIsPrinted(t *testing.T) {
	at := time.Date(2026, 1, 31, 9, 30, 0, 0, time.UTC)
	for _, text := range []string{
		"2026-01-31 09:30:00.000", "2026-01-31T09:30:00.000Z", "2026-01-31T09:30", "2026-01-31 09:30:00 UTC", "09:30:00",
		"2026-01-31T10:30:00+01:00", "-1h", strconv.FormatInt(at.UnixMilli(), 10),
	} {
		if ms, err := ParseUTCTime(text, at.Add(time.Hour)); err != nil || ms != at.UnixMilli() {
			t.Errorf("%s gives %d, %v", text, ms, err)
		}
	}
}
