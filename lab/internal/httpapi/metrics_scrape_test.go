package httpapi

import (
	"strings"
	"testing"
	"time"
)

func TestAScrapeIsInOrderAndLeavesOutWhatHasNoSeries(t *testing.T) {
	s := scrape{}
	s.family(gauge, "empty", "It has no series.")
	s.family(counter, "bytes_total", "Bytes.").add(2, labels{"topic": "t", "group": "b"})
	s.family(counter, "bytes_total", "Bytes.").add(1, labels{"topic": "t", "group": "a \"b\"\n"})
	atMost := map[time.Duration]uint64{10 * time.Second: 2, time.Second / 4: 1}
	s.family(histogram, "a_seconds", "Time.").addHistogram(atMost, 3, 90*time.Second, labels{"node": "1"})
	const want = `# HELP minikafka_a_seconds Time.
# TYPE minikafka_a_seconds histogram
minikafka_a_seconds_bucket{node="1",le="0.25"} 1
minikafka_a_seconds_bucket{node="1",le="10"} 2
minikafka_a_seconds_bucket{node="1",le="+Inf"} 3
minikafka_a_seconds_sum{node="1"} 90
minikafka_a_seconds_count{node="1"} 3
# HELP minikafka_bytes_total Bytes.
# TYPE minikafka_bytes_total counter
minikafka_bytes_total{group="a \"b\"\n",topic="t"} 1
minikafka_bytes_total{group="b",topic="t"} 2
`
	var got strings.Builder
	if err := s.write(&got); err != nil || got.String() != want {
		t.Errorf("got the error %v and:\n%s", err, &got)
	}
}
