package metrics

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// page is one scrape in Prometheus's text format, by metric name. Prometheus's own client would write the same text,
// but its package initialisation and its size would be part of every start, though most brokers are never scraped.
type page map[string]*family

const contentType = "text/plain; version=0.0.4; charset=utf-8"

type kind string

const counter, gauge, histogram kind = "counter", "gauge", "histogram"

// family is a metric with all its series.
type family struct {
	name, help string
	kind       kind
	series     []series
}

type series struct {
	labelValues []string // In the order of the labels' names.
	lines       string
}

type labels map[string]string

// family returns the metric of a name, which every node adds its series to.
func (p page) family(kind kind, name, help string) *family {
	if p[name] == nil {
		p[name] = &family{name: "minikafka_" + name, help: help, kind: kind}
	}
	return p[name]
}

func (f *family) add(value float64, l labels) {
	values, text := l.sorted()
	f.series = append(f.series, series{values, fmt.Sprintf("%s{%s} %v\n", f.name, text, value)})
}

// addHistogram takes, for each bound, the number of observations that were at most that.
func (f *family) addHistogram(atMost map[float64]uint64, count uint64, sum float64, l labels) {
	values, text := l.sorted()
	var lines strings.Builder
	bucket := func(bound float64, count uint64) {
		le := strconv.FormatFloat(bound, 'g', -1, 64)
		fmt.Fprintf(&lines, "%s_bucket{%s,le=%q} %v\n", f.name, text, le, float64(count))
	}
	for _, bound := range slices.Sorted(maps.Keys(atMost)) {
		bucket(bound, atMost[bound])
	}
	bucket(math.Inf(1), count)
	fmt.Fprintf(&lines, "%[1]s_sum{%[2]s} %[3]v\n%[1]s_count{%[2]s} %[4]v\n", f.name, text, sum, float64(count))
	f.series = append(f.series, series{values, lines.String()})
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (l labels) sorted() (values []string, text string) {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(l)) {
		values, pairs = append(values, l[name]), append(pairs, name+`="`+escapes.Replace(l[name])+`"`)
	}
	return values, strings.Join(pairs, ",")
}

// text has the metrics in order of name and their series in order of labels. It leaves out a metric with no series.
func (p page) text() []byte {
	var out bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(p)) {
		f := p[name]
		if len(f.series) == 0 {
			continue
		}
		fmt.Fprintf(&out, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", f.name, f.help, f.kind)
		slices.SortFunc(f.series, func(a, b series) int { return slices.Compare(a.labelValues, b.labelValues) })
		for _, s := range f.series {
			out.WriteString(s.lines)
		}
	}
	return out.Bytes()
}
