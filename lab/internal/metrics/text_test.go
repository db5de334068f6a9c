package metrics

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

func TestPrometheusReadsThePageAndWritesTheSameText(t *testing.T) {
	const awkward = "a \"b\"\\n\n{é}\t"
	p := page{}
	p.family(gauge, "empty", "It has no series.")
	for i, value := range []float64{0, -1, 999_999, 1e6, 123_456_789, 1 << 62} {
		p.family(counter, "bytes_total", "Bytes.").add(value, labels{"topic": strings.Repeat("t", i+1), "group": awkward})
	}
	p.family(histogram, "a_seconds", "Time.").
		addHistogram(map[float64]uint64{10: 2_000_000, 0.00005: 1, 0.25: 2}, 3_000_000, 1.5, labels{"node": "1"})

	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(p.text()))
	if err != nil || len(families) != 2 {
		t.Fatalf("read %d metrics, with the error %v, from:\n%s", len(families), err, p.text())
	}
	if got := families["minikafka_bytes_total"].GetMetric()[0].GetLabel()[0].GetValue(); got != awkward {
		t.Errorf("the first label came back as %q", got)
	}
	var theirs bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(families)) {
		if _, err := expfmt.MetricFamilyToText(&theirs, families[name]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(p.text(), theirs.Bytes()) {
		t.Errorf("got:\n%s\nwant:\n%s", p.text(), &theirs)
	}
	if want := string(expfmt.NewFormat(expfmt.TypeTextPlain)); contentType != want {
		t.Errorf("the content type is %q, want %q", contentType, want)
	}
}
