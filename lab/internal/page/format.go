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
	"github.com/minikafka/minikafka/internal/disk"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"size": disk.FormatSize, "ago": ago, "offsets": offsets, "groupPath": groupPath, "count": count, "operand": operand,
		"hasPrefix": strings.HasPrefix, "asTyped": asTyped,
		"sizeOf": disk.FormatCountedSize, "pathTo": pathTo, "action": actionURL, "flag": flag, "comma": humanize.Comma,
		"millis":  func(t time.Time) string { return t.UTC().Format(time.TimeOnly + ".000") },
		"lasting": func(ms int64) string { return span(time.Duration(ms) * time.Millisecond) },
		"has":     slices.Contains[[]int32],
		"clock":   func(t time.Time) string { return t.UTC().Format(time.TimeOnly) },
		"instant": func(unixMs int64) string { return time.UnixMilli(unixMs).UTC().Format(time.DateTime + ".000") },
		"within":  func(t time.Time) string { return span(time.Until(t)) },
		"age":     func(ms int64) string { return ago(time.Now().Add(-time.Duration(ms) * time.Millisecond)) },
	}
}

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

// pathTo has a second form for the names that a browser would take for steps in a path.
func pathTo(list, name string) string {
	if strings.Trim(name, "./") == "" {
		return "/" + list + "/?id=" + url.QueryEscape(name)
	}
	return "/" + list + "/" + url.PathEscape(name)
}

func groupPath(id string) string { return pathTo("groups", id) }

// shorten keeps the first characters of a text.
func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}
