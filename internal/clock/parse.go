package clock

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	str2duration "github.com/xhit/go-str2duration/v2"
)

// ParseUTCTime is ParseTime for a time that someone asks about, and that is not stored. It also takes each form without
// a zone that the page or a subcommand prints, as UTC: a date, a time of today, or both.
func ParseUTCTime(text string, now time.Time) (int64, error) {
	bare := strings.Replace(strings.TrimSuffix(text, " UTC"), "T", " ", 1)
	today := now.UTC().Format(time.DateOnly) + " "
	for _, candidate := range []string{bare, bare + ":00", bare + " 00:00:00", today + bare, today + bare + ":00"} {
		if t, err := time.Parse(time.DateTime, candidate); err == nil {
			return t.UnixMilli(), nil
		}
	}
	return ParseTime(text, now)
}

// ParseTime returns Unix milliseconds. It takes those, a date with its zone, "now", or a signed distance such as -8d.
func ParseTime(text string, now time.Time) (int64, error) {
	if ms, err := strconv.ParseInt(text, 10, 64); err == nil {
		return ms, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t.UnixMilli(), nil
		}
	}
	if distance, err := str2duration.ParseDuration(text); err == nil && strings.ContainsAny(text[:1], "+-") {
		return now.Add(distance).UnixMilli(), nil
	}
	if text == "now" {
		return now.UnixMilli(), nil
	}
	return 0, fmt.Errorf("a time is Unix milliseconds, a date such as 2026-01-31T12:00:00Z, "+
		"or a distance from now such as -8d or +30m, not %.60q", text)
}
