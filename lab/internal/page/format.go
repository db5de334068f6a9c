package page

import (
	"html/template"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/minikafka/minikafka/internal/clock"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"size": size, "ago": ago, "offsets": offsets, "groupPath": groupPath, "count": count, "operand": operand,
		"datum": datumOf, "headerKey": func(key string) string { return shorten(key, maxHexBytes) },
		"has":     slices.Contains[[]int32],
		"clock":   func(t time.Time) string { return t.UTC().Format(time.TimeOnly) },
		"instant": func(unixMs int64) string { return time.UnixMilli(unixMs).UTC().Format(time.DateTime + ".000") },
		"within":  func(t time.Time) string { return span(time.Until(t)) },
		"age":     func(ms int64) string { return ago(time.Now().Add(-time.Duration(ms) * time.Millisecond)) },
	}
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

func span(d time.Duration) string { return clock.Span(max(d, time.Second).Truncate(time.Second)) }

func ago(t time.Time) string {
	if ahead := time.Until(t); ahead > time.Second {
		return span(ahead) + " ahead"
	}
	return span(time.Since(t)) + " ago"
}

// offsets writes the run from base up to next, which is not part of it.
func offsets(base, next int64) string {
	text := strconv.FormatInt(base, 10)
	switch {
	case next <= base:
		return text + "–"
	case next == base+1:
		return text
	}
	return text + "–" + strconv.FormatInt(next-1, 10)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// operand writes a topic as the last argument of a command. Of a name's characters, only a first dash needs care.
func operand(topic string) string {
	if strings.HasPrefix(topic, "-") {
		return "-- " + topic
	}
	return topic
}

// groupPath has a second form for the ids that a browser would take for steps in a path.
func groupPath(id string) string {
	if strings.Trim(id, "./") == "" {
		return "/groups/?id=" + url.QueryEscape(id)
	}
	return "/groups/" + url.PathEscape(id)
}

// shorten keeps the first characters of a text.
func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}
