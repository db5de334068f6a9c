package clock

import (
	"fmt"
	"time"
)

// Span prints a duration in its two largest units, such as 6d23h or 1m30s.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return d.Round(time.Second / 10).String()
	case d < time.Hour:
		return twoUnits(d, time.Minute, "m", time.Second, "s")
	case d < day:
		return twoUnits(d, time.Hour, "h", time.Minute, "m")
	}
	return twoUnits(d, day, "d", time.Hour, "h")
}

func twoUnits(d, large time.Duration, largeName string, small time.Duration, smallName string) string {
	if d%large < small {
		return fmt.Sprint(int64(d/large), largeName)
	}
	return fmt.Sprint(int64(d/large), largeName, int64(d%large/small), smallName)
}
