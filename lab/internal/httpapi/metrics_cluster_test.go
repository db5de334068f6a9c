package httpapi_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestMetricsFollowATopicFromItsCreation(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3:cleanup.policy=compact,delete:min.insync.replicas=3")
	want := func(value float64, names ...string) {
		t.Helper()
		for _, name := range names {
			labtest.Same(t, name, f.Metric(name, "orders"), value)
		}
	}
	want(0, "bytes_in_total", "records_in_total", "bytes_out_total", "records_out_total", "log_size_bytes", "log_segments",
		"deleted_bytes_total", "compacted_bytes_total", "isr_shrinks_total", "isr_expansions_total",
		"offline_partitions", "under_min_isr_partitions", "under_replicated_partitions")

	producer := f.Client()
	for range 4 {
		f.Must(producer.ProduceSync(f.Ctx, &kgo.Record{Topic: "orders", Key: []byte("k"), Value: []byte("v")}).FirstErr())
	}
	written := f.Metric("bytes_in_total", "orders")
	want(3*written, "log_size_bytes")
	want(0, "bytes_out_total") // Followers do not count.
	labtest.Same(t, "timed writes", f.Metric("request_duration_seconds", "Produce"), 4)

	f.Next(f.Client(kgo.ConsumeTopics("orders")))
	for f.Metric("records_out_total", "orders") == 0 {
		time.Sleep(time.Millisecond)
	}
	want(4, "records_in_total", "records_out_total")
	want(written, "bytes_out_total")
	const group = "quote\" and\nline"
	f.Must(f.Commit(group, "orders", 1))
	labtest.Same(t, "lag", f.Metric("group_lag", group), 3)

	f.Must(labtest.ErrorOf(f.Compact(f.Ctx, "orders")))
	left := f.Metric("log_size_bytes", "orders")
	labtest.Same(t, "compaction saved", left < 3*written, true)
	want(3*written-left, "compacted_bytes_total")
	f.Skip(8 * 24 * time.Hour)
	want(left, "deleted_bytes_total")

	follower := f.Node(f.Partition("orders").Replicas[1])
	f.Must(follower.Kill(f.Ctx))
	want(1, "isr_shrinks_total", "under_min_isr_partitions", "under_replicated_partitions")
	f.Must(follower.Start(f.Ctx))
	want(1, "isr_expansions_total")
	want(0, "under_min_isr_partitions")
}
