package lab_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

// metric sums the series that have a label's value, of which there must be some. Of a histogram it takes the count.
func (f fixture) metric(name, labelValue string) (sum float64) {
	f.t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(f.source("/metrics", http.StatusOK)))
	f.must(err)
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
		f.t.Fatalf("there is no %s for %q", name, labelValue)
	}
	return sum
}

func TestMetricsFollowATopicFromItsCreation(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:1:3:cleanup.policy=compact,delete:min.insync.replicas=3")
	want := func(value float64, names ...string) {
		t.Helper()
		for _, name := range names {
			same(t, name, f.metric(name, "orders"), value)
		}
	}
	want(0, "bytes_in_total", "records_in_total", "bytes_out_total", "records_out_total", "log_size_bytes", "log_segments",
		"deleted_bytes_total", "compacted_bytes_total", "isr_shrinks_total", "isr_expansions_total",
		"offline_partitions", "under_min_isr_partitions", "under_replicated_partitions")

	producer := f.client()
	for range 4 {
		f.must(producer.ProduceSync(f.ctx, &kgo.Record{Topic: "orders", Key: []byte("k"), Value: []byte("v")}).FirstErr())
	}
	written := f.metric("bytes_in_total", "orders")
	want(3*written, "log_size_bytes")
	want(0, "bytes_out_total") // Followers do not count.
	same(t, "timed writes", f.metric("request_duration_seconds", "Produce"), 4)

	f.next(f.client(kgo.ConsumeTopics("orders")))
	for f.metric("records_out_total", "orders") == 0 {
		time.Sleep(time.Millisecond)
	}
	want(4, "records_in_total", "records_out_total")
	want(written, "bytes_out_total")
	const group = "quote\" and\nline"
	f.must(f.commit(group, "orders", 1))
	same(t, "lag", f.metric("group_lag", group), 3)

	f.must(errorOf(f.Compact(f.ctx, "orders")))
	left := f.metric("log_size_bytes", "orders")
	same(t, "compaction saved", left < 3*written, true)
	want(3*written-left, "compacted_bytes_total")
	f.advance(8 * 24 * time.Hour)
	want(left, "deleted_bytes_total")

	follower := f.Node(f.partition("orders").Replicas[1])
	f.must(follower.Kill(f.ctx))
	want(1, "isr_shrinks_total", "under_min_isr_partitions", "under_replicated_partitions")
	f.must(follower.Start(f.ctx))
	want(1, "isr_expansions_total")
	want(0, "under_min_isr_partitions")
}
