package avro

import (
	"fmt"
	"math/big"
	"strings"
	"time"
)

// timeUnit is how one of the logical types for dates and times counts.
type timeUnit struct {
	kind    string // The type that it is for.
	tick    time.Duration
	layouts []string
	example string
	isLocal bool // It counts the clock on the wall, so a zone in the text is passed over.
}

func (n *node) timeUnit() (_ timeUnit, found bool) {
	const instant, local = "2026-01-31T10:00:00Z", "2026-01-31T10:00:00"
	zoned := []string{time.RFC3339, "2006-01-02T15:04:05Z0700"}
	zoneless := []string{"2006-01-02T15:04:05", time.RFC3339}
	ofDay := []string{time.TimeOnly, "15:04"}
	var u timeUnit
	switch n.logicalType() {
	case "date":
		u = timeUnit{"int", 24 * time.Hour, []string{time.DateOnly, time.RFC3339}, "2026-01-31", true}
	case "time-millis":
		u = timeUnit{"int", time.Millisecond, ofDay, "10:00:00.250", true}
	case "time-micros":
		u = timeUnit{"long", time.Microsecond, ofDay, "10:00:00.250", true}
	case "timestamp-millis":
		u = timeUnit{"long", time.Millisecond, zoned, instant, false}
	case "timestamp-micros":
		u = timeUnit{"long", time.Microsecond, zoned, instant, false}
	case "timestamp-nanos":
		u = timeUnit{"long", time.Nanosecond, zoned, instant, false}
	case "local-timestamp-millis":
		u = timeUnit{"long", time.Millisecond, zoneless, local, true}
	case "local-timestamp-micros":
		u = timeUnit{"long", time.Microsecond, zoneless, local, true}
	case "local-timestamp-nanos":
		u = timeUnit{"long", time.Nanosecond, zoneless, local, true}
	}
	return u, u.kind == n.kind
}

// parse counts the ticks since 1970 or, for a time of day, since midnight.
func (u timeUnit) parse(text string) (int64, error) {
	for _, layout := range u.layouts {
		t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1))
		if err != nil {
			continue
		}
		if !strings.HasPrefix(layout, time.DateOnly) {
			t = t.AddDate(1970, 0, 0)
		}
		seconds := t.Unix()
		if _, offset := t.Zone(); u.isLocal {
			seconds += int64(offset)
		}
		nanoseconds := new(big.Int).Mul(big.NewInt(seconds), big.NewInt(int64(time.Second)))
		nanoseconds.Add(nanoseconds, big.NewInt(int64(t.Nanosecond())))
		ticks, rest := new(big.Int).DivMod(nanoseconds, big.NewInt(int64(u.tick)), new(big.Int))
		switch {
		case rest.Sign() != 0:
			return 0, fmt.Errorf("%.60q is finer than its type, which counts in steps of %v", text, u.tick)
		case !ticks.IsInt64():
			return 0, fmt.Errorf("%.60q is too far from 1970 for its type", text)
		}
		return ticks.Int64(), nil
	}
	return 0, fmt.Errorf("%.60q is not of the form %q; write that, or a number", text, u.example)
}

// format is the reverse of parse. It has no text for a time of day past midnight.
func (u timeUnit) format(ticks int64) (_ string, ok bool) {
	if u.tick > time.Second {
		return time.Unix(ticks*int64(u.tick/time.Second), 0).UTC().Format(time.DateOnly), true
	}
	perSecond := int64(time.Second / u.tick)
	t := time.Unix(ticks/perSecond, ticks%perSecond*int64(u.tick)).UTC()
	layout := strings.Replace(u.layouts[0], ":05", ":05.999999999", 1)
	isOfDay := u.layouts[0] == time.TimeOnly
	return t.Format(layout), !isOfDay || ticks >= 0 && ticks/perSecond < 24*60*60
}
