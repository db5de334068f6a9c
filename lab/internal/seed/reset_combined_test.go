package seed_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func resetExcept(f labtest.Fixture, topics ...string) {
	f.T.Helper()
	f.Must(f.ResetWith(f.Ctx, lab.ResetOptions{Except: topics}))
}

func TestASparedTopicKeepsTheRetentionThatASnapshotGaveIt(t *testing.T) {
	other := labtest.Start(t, lab.Options{Settings: map[string]string{"log.retention.ms": "-1"}}, "orders")
	other.Put("orders", "a=1")
	f := labtest.Open(t, lab.Options{})
	f.Must(load(f, save(other)))
	resetExcept(f, "orders")
	f.Must(labtest.ErrorOf(f.Advance(f.Ctx, 30*labtest.Day)))
	f.Holds("orders", "a=1")
}

func TestAResetThatSparesATopicReturnsToASnapshotWithAStoppedBroker(t *testing.T) {
	other := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3")
	other.Put("orders", "a=1")
	other.Must(other.Node(3).Stop(other.Ctx))
	f := labtest.Open(t, lab.Options{Snapshot: save(other)})
	f.Must(f.CreateTopic(f.Ctx, lab.Topic{Name: "kept"}))
	f.Put("kept", "k=1")
	resetExcept(f, "kept")
	f.Holds("orders", "a=1")
	f.Holds("kept", "k=1")
}

func TestAResetAbortsTheOpenTransactionsOfSparedTopicsAlone(t *testing.T) {
	other := labtest.Start(t, lab.Options{}, "orders")
	producer := other.Client(kgo.TransactionalID("open"))
	other.Must(producer.BeginTransaction())
	other.Must(other.Send(producer, "orders", "a"))
	f := labtest.Open(t, lab.Options{Snapshot: save(other)}, "kept")
	resetExcept(f, "kept")
	f.Spans("orders", 0, 1) // No marker has been added.
}

func TestFixturesBesideASnapshotAvoidItsBrokenBrokers(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(), map[string]string{
		"users.jsonl": `{"value": 0, "partition": 0}` + "\n" + `{"value": 1, "partition": 1}` + "\n" +
			`{"value": 2, "partition": 2}`,
	})
	for _, verb := range []func(labtest.Fixture) error{
		func(f labtest.Fixture) error { return f.Node(3).Stop(f.Ctx) },
		func(f labtest.Fixture) error { return f.Node(3).Pause(f.Ctx) },
	} {
		other := labtest.Open(t, lab.Options{Brokers: 3})
		other.Must(verb(other))
		path := save(other)
		for _, topic := range []string{"users:3:1", "users:3:3"} {
			f := labtest.Open(t, lab.Options{Snapshot: path, Fixtures: dir}, topic)
			for i := range int32(3) {
				count := 0
				for _, err := range f.Consume(f.Ctx, "users", lab.Selection{Partition: &i}) {
					f.Must(err)
					count++
				}
				labtest.Same(t, "the records of a partition", count, 1)
			}
		}
	}
}

func TestFixturesThatWouldWaitForASnapshotsLaggingBrokerAreRefused(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3")
	f.Must(f.Node(f.Partition("orders").Leader%3 + 1).Lag(f.Ctx))
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": `{"value": 1}`})
	_, err := lab.Start(t.Context(), lab.Options{Dir: t.TempDir(), Snapshot: save(f), Fixtures: dir})
	f.Fails(err, lab.ErrConflict, "lags in the snapshot")
}

func TestTopicsAreNotEmptiedIfTheirFixturesWouldWaitForALaggingReplica(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": `{"key": "a", "value": 1}`})
	f := labtest.Start(t, lab.Options{Brokers: 2, Fixtures: dir}, "orders:1:2")
	f.Put("orders", "b=2")
	f.Must(f.Node(3 - f.Partition("orders").Leader).Lag(f.Ctx))
	f.Fails(f.EmptyTopics(f.Ctx), lab.ErrConflict, "does not fetch", "--mend")
	f.Holds("orders", "a=1 b=2")
	f.Must(f.ResetWith(f.Ctx, lab.ResetOptions{KeepTopics: true, Mend: true}))
	f.Holds("orders", "a=1")
}

var smallDisk = map[string]string{"minikafka.disk.max.bytes": "100000"}

func TestEmptiedTopicsMakeRoomForTheirFixtures(t *testing.T) {
	large := strings.Repeat("x", 60_000)
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": `{"value": "` + large + `"}`})
	f := labtest.Start(t, lab.Options{Brokers: 2, Fixtures: dir, Settings: smallDisk}, "orders:1:2")
	for range 3 {
		f.Must(f.EmptyTopics(f.Ctx))
		f.Holds("orders", large)
	}
}

func TestSmallFixturesInManyPartitionsFitUnderASmallLimit(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": strings.Repeat(`{"value": "x"}`+"\n", 8)})
	f := labtest.Start(t, lab.Options{Fixtures: dir, Settings: smallDisk}, "orders:8")
	f.Holds("orders", "x x x x x x x x")
}

func TestASnapshotThatLeavesNoRoomForTheFixturesIsNotLoaded(t *testing.T) {
	other := labtest.Start(t, lab.Options{}, "saved")
	other.Must(labtest.ErrorOf(other.Produce(other.Ctx, "saved", lab.Record{Value: bytes.Repeat([]byte("x"), 200_000)})))
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": `{"value": 1}`})
	o := lab.Options{Dir: t.TempDir(), Snapshot: save(other), Fixtures: dir, Settings: smallDisk}
	if _, err := lab.Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), "nothing was changed") {
		t.Fatalf("got the error %v", err)
	}
	f := labtest.Open(t, lab.Options{Dir: o.Dir, Settings: smallDisk})
	labtest.Same(t, "topics", len(f.Topics()), 0)
}
