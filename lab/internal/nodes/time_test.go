package nodes_test

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

// nodesThat lists the nodes that reported an action.
func nodesThat(action string, events []lab.Event) (nodes []int32) {
	for _, e := range events {
		if e.Action == action {
			nodes = append(nodes, e.Node)
		}
	}
	return slices.Compact(nodes)
}

func TestSkipsAddUpOnEveryReplicaAndSpareLaterRecords(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3")
	f.Put("orders", "old=1")
	labtest.Same(t, "deleted after 4d", nodesThat("deleted", f.Skip(4*labtest.Day)), nil)
	f.Must(labtest.ErrorOf(f.Roll(f.Ctx, "orders")))
	f.Must(f.Send(f.Client(), "orders", "young"))

	labtest.Same(t, "deleted after 8d", nodesThat("deleted", f.Skip(4*labtest.Day)), []int32{1, 2, 3})
	f.Spans("orders", 1, 2)
	labtest.Same(t, "skipped", f.Skipped(), 8*labtest.Day)
}

func TestARecordWrittenJustBeforeASkipAgesAndOneJustAfterDoesNot(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	for range 20 {
		f.Put("orders", "a=1")
		f.Skip(time.Second)
		f.Holds("orders", "a=1")
		f.Skip(8 * labtest.Day)
		f.Holds("orders", "")
	}
}

func TestSkipsSurviveARestartButNotAReset(t *testing.T) {
	o := lab.Options{Dir: t.TempDir()}
	f := labtest.Start(t, o, "orders")
	f.Put("orders", "a=1")
	f.Skip(4 * labtest.Day)
	f.Must(f.Close())

	f = labtest.Open(t, o)
	f.Holds("orders", "a=1")
	f.Skip(4 * labtest.Day)
	f.Spans("orders", 1, 1)
	f.Must(f.Reset(f.Ctx))
	f.Must(f.Close())
	labtest.Same(t, "skipped", labtest.Open(t, o).Skipped(), 0)
}

func TestAdvanceNamesTheSegmentThatAFutureTimestampKept(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", lab.Record{TimestampMs: new(time.Now().Add(30 * time.Minute).UnixMilli())})))
	labtest.Same(t, "kept", nodesThat("kept", f.Skip(8*labtest.Day)), []int32{1})
	f.Spans("orders", 0, 1)
}

func TestAdvanceNamesTheSegmentThatAHoldKeptOnceItIsDue(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders:::minikafka.hold=true")
	f.Put("orders", "a=1")
	labtest.Same(t, "the events before it is due", len(f.Skip(labtest.Day)), 0)
	labtest.Same(t, "kept", nodesThat("kept", f.Skip(7*labtest.Day)), []int32{1})
	f.Holds("orders", "a=1")
}

func TestOneAdvanceStampsATombstoneAndThenExpiresIt(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "users:::cleanup.policy=compact")
	f.Put("users", "a=1", "b=1", "a")
	f.Must(labtest.ErrorOf(f.Roll(f.Ctx, "users")))
	f.Put("users", "c=1")
	f.Skip(2 * labtest.Day)
	f.Holds("users", "b=1 c=1")
}

func TestCompactIgnoresRatioAndLagAndKeepsYoungTombstones(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3},
		"users:1:3:cleanup.policy=compact:min.cleanable.dirty.ratio=1:min.compaction.lag.ms=3600000", "orders")
	f.Put("users", "a=1", "b=1", "b=2", "a")
	events, err := f.Compact(f.Ctx, "users")
	f.Must(err)
	labtest.Same(t, "compacted", nodesThat("compacted", events), []int32{1, 2, 3})
	f.Must(labtest.ErrorOf(f.Compact(f.Ctx, "users")))
	f.Holds("users", "b=2 a")
	f.Skip(2 * labtest.Day)
	f.Holds("users", "b=2")

	f.Fails(labtest.ErrorOf(f.Compact(f.Ctx, "orders")), lab.ErrConflict, "cleanup.policy=compact")
}

func TestRollClosesOnlySegmentsThatHoldRecords(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders:2")
	f.Put("orders", "a=1")
	for _, want := range []int{1, 0} {
		events, err := f.Roll(f.Ctx, "orders")
		f.Must(err)
		labtest.Same(t, "segments rolled", len(events), want)
	}
}

func TestAdvanceExpiresTheOffsetsOfAnEmptyGroup(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	f.Must(f.Commit("shop", "orders", 5))
	for _, step := range []struct {
		by   time.Duration
		left int
	}{{6 * labtest.Day, 1}, {2 * labtest.Day, 0}} {
		f.Skip(step.by)
		offsets, err := f.Admin().FetchOffsets(f.Ctx, "shop")
		f.Must(err)
		labtest.Same(t, "committed offsets", len(offsets), step.left)
	}
}

func TestAdvanceAbortsATransactionThatTimesOut(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	producer := f.Client(kgo.TransactionalID("till"), kgo.TransactionTimeout(10*time.Minute))
	f.Must(producer.BeginTransaction())
	f.Must(f.Send(producer, "orders", "undecided"))
	f.Put("orders", "a=plain")

	f.Skip(time.Hour)
	stable, err := f.Admin().ListCommittedOffsets(f.Ctx, "orders")
	f.Must(err)
	labtest.Same(t, "the last stable offset", stable["orders"][0].Offset, 3)
	reader := f.Client(kgo.ConsumeTopics("orders"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	labtest.Same(t, "the first committed record", string(f.Next(reader).Value), "plain")
	if producer.EndTransaction(f.Ctx, kgo.TryCommit) == nil {
		t.Error("the aborted transaction was committed")
	}
}

func TestAdvanceRefusesWhatIsNotForward(t *testing.T) {
	f := labtest.Start(t, lab.Options{})
	f.Fails(labtest.ErrorOf(f.Advance(f.Ctx, 0)), lab.ErrInvalid)
	f.Fails(labtest.ErrorOf(f.Advance(f.Ctx, -labtest.Day)), lab.ErrInvalid, "-1d")
	f.Fails(labtest.ErrorOf(f.Advance(f.Ctx, 250*365*labtest.Day)), lab.ErrConflict, "200 years")
	labtest.Same(t, "skipped", f.Skipped(), 0)
}

func TestDurationsReadAndPrint(t *testing.T) {
	for text, want := range map[string]string{
		"8d": "8d", "1w2d12h": "9d12h", "90m": "1h30m", "500ms": "500ms", "-8d": "-8d",
	} {
		var d lab.Duration
		labtest.Same(t, text, d.UnmarshalText([]byte(text)), nil)
		labtest.Same(t, text, d.String(), want)
	}
	for _, text := range []string{"", "8", "8 days", "1y", "99999999d"} {
		labtest.Fixture{T: t}.Fails(new(lab.Duration).UnmarshalText([]byte(text)), lab.ErrInvalid, "ms, s, m, h, d or w")
	}
}
