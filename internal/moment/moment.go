// Package moment reads a point in time as people write it.
package moment

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	str2duration "github.com/xhit/go-str2duration/v2"
)

// Parse returns Unix milliseconds. It takes those, a date with its zone, "now", or a signed distance such as -8d.
func Parse(text string, now time.Time) (int64, error) {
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
