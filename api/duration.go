package api

import (
	"fmt"
	"time"

	str2duration "github.com/xhit/go-str2duration/v2"

	"github.com/minikafka/minikafka/internal/refusal"
)

// Duration is a time.Duration that is written as text such as 500ms, 90m, 8d or 1w2d12h.
type Duration time.Duration

// String counts in days, not weeks, as retention is spoken of.
func (d Duration) String() string {
	const day = Duration(24 * time.Hour)
	rest := str2duration.String(time.Duration(d % day).Abs())
	switch {
	case d/day == 0:
		return str2duration.String(time.Duration(d))
	case d%day == 0:
		return fmt.Sprintf("%dd", int64(d/day))
	default:
		return fmt.Sprintf("%dd%s", int64(d/day), rest)
	}
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := str2duration.ParseDuration(string(text))
	if err != nil {
		return refusal.Invalidf("%q is not a duration of up to 292 years; write a number and one of the units "+
			"ms, s, m, h, d or w, such as 90m or 8d", text)
	}
	*d = Duration(parsed)
	return nil
}
