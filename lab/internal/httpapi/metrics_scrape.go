package httpapi

import (
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

const counter, gauge, histogram = dto.MetricType_COUNTER, dto.MetricType_GAUGE, dto.MetricType_HISTOGRAM

// scrape holds the metrics of one request, by name.
type scrape map[string]family

// family is a metric with all its series.
type family struct{ *dto.MetricFamily }

// family returns the metric of a name, which every node adds its series to.
func (s scrape) family(kind dto.MetricType, name, help string) family {
	if _, found := s[name]; !found {
		s[name] = family{&dto.MetricFamily{Name: new("minikafka_" + name), Help: &help, Type: &kind}}
	}
	return s[name]
}

func (f family) add(value float64, l labels) {
	series := &dto.Metric{Label: l.pairs()}
	if f.GetType() == counter {
		series.Counter = &dto.Counter{Value: &value}
	} else {
		series.Gauge = &dto.Gauge{Value: &value}
	}
	f.Metric = append(f.Metric, series)
}

// addHistogram takes, for each bound, the number of observations that were at most that.
func (f family) addHistogram(atMost map[time.Duration]uint64, count uint64, sum time.Duration, l labels) {
	h := &dto.Histogram{SampleCount: &count, SampleSum: new(sum.Seconds())}
	for _, bound := range slices.Sorted(maps.Keys(atMost)) {
		h.Bucket = append(h.Bucket, &dto.Bucket{UpperBound: new(bound.Seconds()), CumulativeCount: new(atMost[bound])})
	}
	f.Metric = append(f.Metric, &dto.Metric{Label: l.pairs(), Histogram: h})
}

type labels map[string]string

func (l labels) pairs() (pairs []*dto.LabelPair) {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, &dto.LabelPair{Name: &name, Value: new(l[name])})
	}
	return pairs
}

// write puts the metrics in order of name and their series in order of labels. It leaves out a metric with no series.
func (s scrape) write(w io.Writer) error {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		f := s[name]
		if len(f.Metric) == 0 {
			continue
		}
		slices.SortFunc(f.Metric, compareLabels)
		if _, err := expfmt.MetricFamilyToText(w, f.MetricFamily); err != nil {
			return err
		}
	}
	return nil
}

func compareLabels(a, b *dto.Metric) int {
	return slices.CompareFunc(a.Label, b.Label, func(a, b *dto.LabelPair) int {
		return strings.Compare(a.GetValue(), b.GetValue())
	})
}
