package labtest

import (
	"html"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Browse asks the HTTP listener for a path. The caller closes the body.
func (f Fixture) Browse(path, accept string) *http.Response {
	f.T.Helper()
	req, err := http.NewRequestWithContext(f.Ctx, http.MethodGet, f.URL()+path, nil)
	f.Must(err)
	req.Header.Set("Accept", accept)
	resp, err := http.DefaultClient.Do(req)
	f.Must(err)
	return resp
}

// Source is the body at a path, which must come with this status.
func (f Fixture) Source(path string, status int) string {
	f.T.Helper()
	resp := f.Browse(path, "*/*")
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != status {
		f.T.Fatalf("%s: %s, %v: %s", path, resp.Status, err, body)
	}
	return string(body)
}

// Shows wants these phrases, in order, in what a person would read on a page.
func (f Fixture) Shows(path string, phrases ...string) {
	f.T.Helper()
	text := regexp.MustCompile(`<[^>]*>`).ReplaceAllString(f.Source(path, http.StatusOK), " ")
	text = strings.Join(strings.Fields(html.UnescapeString(text)), " ")
	rest := text
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			f.T.Fatalf("%s lacks %q:\n%s", path, phrase, text)
		}
	}
}

// Metric sums the series that have a label's value, of which there must be some. Of a histogram it takes the count.
func (f Fixture) Metric(name, labelValue string) (sum float64) {
	f.T.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(f.Source("/metrics", http.StatusOK)))
	f.Must(err)
	found := false
	for _, m := range families["minikafka_"+name].GetMetric() {
		for _, label := range m.GetLabel() {
			if label.GetValue() == labelValue {
				found = true
				sum += m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetHistogram().GetSampleCount())
			}
		}
	}
	if !found {
		f.T.Fatalf("there is no %s for %q", name, labelValue)
	}
	return sum
}
