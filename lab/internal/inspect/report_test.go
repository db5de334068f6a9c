package inspect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
	"github.com/minikafka/minikafka/log"
)

// reported is a cluster with one topic to report on.
type reported struct{ labtest.Fixture }

func newReported(t *testing.T, o lab.Options, topic string) reported {
	t.Helper()
	return reported{labtest.Start(t, o, topic)}
}

func (r reported) write(partition int32, at time.Time) {
	r.T.Helper()
	record := lab.Record{Key: []byte("k"), Partition: &partition, TimestampMs: new(at.UnixMilli())}
	_, err := r.Produce(r.T.Context(), "orders", record)
	r.Must(err)
}

func (r reported) explain(with map[string]string) *lab.Explanation {
	r.T.Helper()
	x, err := r.Explain(r.T.Context(), "orders", lab.ExplainOptions{With: with})
	r.Must(err)
	return x
}

func (r reported) wantReason(want log.Reason, applies bool) {
	r.T.Helper()
	segments := r.explain(nil).Replicas[0].Segments
	if slices.ContainsFunc(segments, func(s lab.Segment) bool { return slices.Contains(s.Reasons, want) }) != applies {
		r.T.Fatalf("%s should apply: %v; got %+v", want, applies, segments)
	}
}

func TestExplainWithPredictsWhatAChangeDeletesAndWhoLosesRecords(t *testing.T) {
	r := newReported(t, lab.Options{}, "orders")
	for range 3 {
		r.write(0, time.Now().Add(-2*time.Hour))
	}
	_, err := r.Roll(t.Context(), "orders")
	r.Must(err)
	r.write(0, time.Now())
	for group, offset := range map[string]int64{"slow": 1, "quick": 3} {
		var offsets kadm.Offsets
		offsets.AddOffset("orders", 0, offset, -1)
		r.Must(kadm.NewClient(r.Client()).CommitAllOffsets(t.Context(), group, offsets))
	}

	change := map[string]string{"retention.ms": "3600000"}
	effect, before := r.explain(change).Effect, r.explain(nil).Replicas[0]
	want := []lab.Loss{{Group: "slow", FromOffset: 1, Unread: 2}}
	if !slices.Equal(effect.Losses, want) || before.DueBytes != 0 {
		t.Fatalf("got %+v, with %d bytes due now", effect, before.DueBytes)
	}
	r.Must(r.AlterTopic(t.Context(), "orders", lab.TopicChange{Set: change}))
	_, err = r.Advance(t.Context(), time.Millisecond)
	r.Must(err)
	after := r.explain(nil)
	if freed := before.SizeBytes - after.Replicas[0].SizeBytes; freed != effect.FreedBytes || freed == 0 {
		t.Errorf("%d bytes were freed, and %d predicted", freed, effect.FreedBytes)
	}
	w := after.Warnings
	if len(w) != 2 || w[0].Code != log.ConsumerOvertaken || w[0].Group != "slow" || w[1].Code != log.SlowRoll {
		t.Errorf("warnings are %+v", w)
	}
}

func TestALaggingFollowerKeepsAnExpiredSegmentAboveTheHighWatermark(t *testing.T) {
	r := newReported(t, lab.Options{Brokers: 2}, "orders:1:2:retention.ms=3600000")
	follower := r.Node(r.explain(nil).Replicas[1].Node)
	r.Must(follower.Lag(t.Context()))
	old := &kgo.Record{Topic: "orders", Timestamp: time.Now().Add(-2 * time.Hour)}
	hasty := r.Client(kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	r.Must(hasty.ProduceSync(t.Context(), old).FirstErr())
	_, err := r.Advance(t.Context(), time.Hour)
	r.Must(err)
	r.wantReason(log.AboveHighWatermark, true)

	r.Must(follower.Heal(t.Context()))
	r.write(0, old.Timestamp) // Its acknowledgement shows that the follower has caught up.
	r.wantReason(log.AboveHighWatermark, false)
	_, err = r.Advance(t.Context(), time.Millisecond)
	r.Must(err)
	if start := r.explain(nil).Replicas[0].StartOffset; start != 2 {
		t.Errorf("the log starts at %d", start)
	}
}

func TestAnOpenTransactionHoldsCompactionBack(t *testing.T) {
	r := newReported(t, lab.Options{}, "orders:1:1:cleanup.policy=compact:min.cleanable.dirty.ratio=1")
	producer := r.Client(kgo.TransactionalID("open"))
	r.Must(producer.BeginTransaction())
	r.Must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Key: []byte("k")}).FirstErr())
	r.write(0, time.Now())
	compacts := func() bool {
		events, err := r.Compact(t.Context(), "orders")
		r.Must(err)
		return strings.Contains(fmt.Sprint(events), "compacted")
	}
	if compacts() {
		t.Error("the cleaner passed an open transaction")
	}
	r.wantReason(log.OpenTransaction, true)
	r.Must(producer.EndTransaction(t.Context(), kgo.TryCommit))
	r.Must(producer.BeginTransaction()) // A write of the next transaction shows that the marker is in the log.
	r.Must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Key: []byte("next")}).FirstErr())
	if !compacts() {
		t.Errorf("the commit did not free the cleaner: %+v", r.explain(nil).Replicas[0])
	}
}

func TestDiskCoversEveryReplicaAndNamesSilentNodes(t *testing.T) {
	r := newReported(t, lab.Options{Brokers: 3}, "orders:2:3:retention.bytes=1000:segment.bytes=2000")
	for _, partition := range []int32{1, 1, 1, 0} {
		r.write(partition, time.Now())
	}
	d, err := r.Disk(t.Context())
	r.Must(err)
	if o := d.Topics[0]; o.MaxBytes != 3000*2*3 || o.Skew != 1.5 || o.Partitions[0].Partition != 1 ||
		o.SizeBytes != 3*d.Nodes[0].SizeBytes || len(o.Partitions[0].Replicas) != 3 {
		t.Errorf("got %+v", d)
	}
	r.Must(r.Node(3).Kill(t.Context()))
	if d, err = r.Disk(t.Context()); err != nil || !slices.Equal(d.SilentNodes, []int32{3}) {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestConfigShowsSourcesAndHidesSecrets(t *testing.T) {
	settings := map[string]string{"log.retention.minutes": "90", "ssl.key.password": "hunter2"}
	r := newReported(t, lab.Options{Settings: settings}, "orders:1:1:retention.ms=5")
	topic, err := r.Config(t.Context(), "orders")
	r.Must(err)
	values := topic.Nodes[0].Values
	v := values[slices.IndexFunc(values, func(v lab.ConfigValue) bool { return v.Key == "retention.ms" })]
	if v.Setting.Source != "topic" || v.Overrides[0].Key != "log.retention.minutes" || v.Overrides[0].Value != "90" {
		t.Errorf("got %+v", v)
	}
	brokers, err := r.Config(t.Context(), "")
	text := fmt.Sprint(brokers)
	if err != nil || strings.Contains(text, "hunter2") || !strings.Contains(text, "ssl.key.password") {
		t.Errorf("got %v, %v", text, err)
	}
}
