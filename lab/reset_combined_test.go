package lab_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

func (f fixture) resetExcept(topics ...string) {
	f.t.Helper()
	f.must(f.ResetWith(f.ctx, lab.ResetOptions{Except: topics}))
}

func TestASparedTopicKeepsTheRetentionThatASnapshotGaveIt(t *testing.T) {
	other := start(t, lab.Options{Settings: map[string]string{"log.retention.ms": "-1"}}, "orders")
	other.put("orders", "a=1")
	f := open(t, lab.Options{})
	f.must(f.load(other.save()))
	f.resetExcept("orders")
	f.must(errorOf(f.Advance(f.ctx, 30*day)))
	f.holds("orders", "a=1")
}

func TestAResetThatSparesATopicReturnsToASnapshotWithAStoppedBroker(t *testing.T) {
	other := start(t, lab.Options{Brokers: 3}, "orders:1:3")
	other.put("orders", "a=1")
	other.must(other.Node(3).Stop(other.ctx))
	f := open(t, lab.Options{Snapshot: other.save()})
	f.must(f.CreateTopic(f.ctx, lab.Topic{Name: "kept"}))
	f.put("kept", "k=1")
	f.resetExcept("kept")
	f.holds("orders", "a=1")
	f.holds("kept", "k=1")
}

func TestAResetAbortsTheOpenTransactionsOfSparedTopicsAlone(t *testing.T) {
	other := start(t, lab.Options{}, "orders")
	producer := other.client(kgo.TransactionalID("open"))
	other.must(producer.BeginTransaction())
	other.must(other.send(producer, "orders", "a"))
	f := open(t, lab.Options{Snapshot: other.save()}, "kept")
	f.resetExcept("kept")
	f.spans("orders", 0, 1) // No marker has been added.
}

func TestFixturesBesideASnapshotAvoidItsBrokenBrokers(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(), map[string]string{
		"users.jsonl": `{"value": 0, "partition": 0}` + "\n" + `{"value": 1, "partition": 1}` + "\n" +
			`{"value": 2, "partition": 2}`,
	})
	for _, verb := range []func(fixture) error{
		func(f fixture) error { return f.Node(3).Stop(f.ctx) },
		func(f fixture) error { return f.Node(3).Pause(f.ctx) },
	} {
		other := open(t, lab.Options{Brokers: 3})
		other.must(verb(other))
		path := other.save()
		for _, topic := range []string{"users:3:1", "users:3:3"} {
			f := open(t, lab.Options{Snapshot: path, Fixtures: dir}, topic)
			for i := range int32(3) {
				count := 0
				for _, err := range f.Consume(f.ctx, "users", lab.Selection{Partition: &i}) {
					f.must(err)
					count++
				}
				same(t, "the records of a partition", count, 1)
			}
		}
	}
}

func TestFixturesThatWouldWaitForASnapshotsLaggingBrokerAreRefused(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:1:3")
	f.must(f.Node(f.partition("orders").Leader%3 + 1).Lag(f.ctx))
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": `{"value": 1}`})
	_, err := lab.Start(t.Context(), lab.Options{Dir: t.TempDir(), Snapshot: f.save(), Fixtures: dir})
	f.fails(err, lab.ErrConflict, "lags in the snapshot")
}

func TestTopicsAreNotEmptiedIfTheirFixturesWouldWaitForALaggingReplica(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": `{"key": "a", "value": 1}`})
	f := start(t, lab.Options{Brokers: 2, Fixtures: dir}, "orders:1:2")
	f.put("orders", "b=2")
	f.must(f.Node(3 - f.partition("orders").Leader).Lag(f.ctx))
	f.fails(f.EmptyTopics(f.ctx), lab.ErrConflict, "does not fetch", "--mend")
	f.holds("orders", "a=1 b=2")
	f.must(f.ResetWith(f.ctx, lab.ResetOptions{KeepTopics: true, Mend: true}))
	f.holds("orders", "a=1")
}

var smallDisk = map[string]string{"minikafka.disk.max.bytes": "100000"}

func TestEmptiedTopicsMakeRoomForTheirFixtures(t *testing.T) {
	large := strings.Repeat("x", 60_000)
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": `{"value": "` + large + `"}`})
	f := start(t, lab.Options{Brokers: 2, Fixtures: dir, Settings: smallDisk}, "orders:1:2")
	for range 3 {
		f.must(f.EmptyTopics(f.ctx))
		f.holds("orders", large)
	}
}

func TestSmallFixturesInManyPartitionsFitUnderASmallLimit(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": strings.Repeat(`{"value": "x"}`+"\n", 8)})
	f := start(t, lab.Options{Fixtures: dir, Settings: smallDisk}, "orders:8")
	f.holds("orders", "x x x x x x x x")
}

func TestASnapshotThatLeavesNoRoomForTheFixturesIsNotLoaded(t *testing.T) {
	other := start(t, lab.Options{}, "saved")
	other.must(errorOf(other.Produce(other.ctx, "saved", lab.Record{Value: bytes.Repeat([]byte("x"), 200_000)})))
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": `{"value": 1}`})
	o := lab.Options{Dir: t.TempDir(), Snapshot: other.save(), Fixtures: dir, Settings: smallDisk}
	if _, err := lab.Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), "nothing was changed") {
		t.Fatalf("got the error %v", err)
	}
	f := open(t, lab.Options{Dir: o.Dir, Settings: smallDisk})
	same(t, "topics", len(f.Topics()), 0)
}
