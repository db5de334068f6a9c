package lab_test

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

func (f fixture) advance(d time.Duration) []lab.Event {
	f.t.Helper()
	events, err := f.Advance(f.ctx, d)
	f.must(err)
	return events
}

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
	f := start(t, lab.Options{Brokers: 3}, "orders:1:3")
	f.put("orders", "old=1")
	same(t, "deleted after 4d", nodesThat("deleted", f.advance(4*day)), nil)
	f.must(errorOf(f.Roll(f.ctx, "orders")))
	f.must(f.send(f.client(), "orders", "young"))

	same(t, "deleted after 8d", nodesThat("deleted", f.advance(4*day)), []int32{1, 2, 3})
	f.spans("orders", 1, 2)
	same(t, "skipped", f.Skipped(), 8*day)
}

func TestARecordWrittenJustBeforeASkipAgesAndOneJustAfterDoesNot(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	for range 20 {
		f.put("orders", "a=1")
		f.advance(time.Second)
		f.holds("orders", "a=1")
		f.advance(8 * day)
		f.holds("orders", "")
	}
}

func TestSkipsSurviveARestartButNotAReset(t *testing.T) {
	o := lab.Options{Dir: t.TempDir()}
	f := start(t, o, "orders")
	f.put("orders", "a=1")
	f.advance(4 * day)
	f.must(f.Close())

	f = open(t, o)
	f.holds("orders", "a=1")
	f.advance(4 * day)
	f.spans("orders", 1, 1)
	f.must(f.Reset(f.ctx))
	f.must(f.Close())
	same(t, "skipped", open(t, o).Skipped(), 0)
}

func TestAdvanceNamesTheSegmentThatAFutureTimestampKept(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	f.must(errorOf(f.Produce(f.ctx, "orders", lab.Record{TimestampMs: new(time.Now().Add(30 * time.Minute).UnixMilli())})))
	same(t, "kept", nodesThat("kept", f.advance(8*day)), []int32{1})
	f.spans("orders", 0, 1)
}

func TestOneAdvanceStampsATombstoneAndThenExpiresIt(t *testing.T) {
	f := start(t, lab.Options{}, "users:::cleanup.policy=compact")
	f.put("users", "a=1", "b=1", "a")
	f.must(errorOf(f.Roll(f.ctx, "users")))
	f.put("users", "c=1")
	f.advance(2 * day)
	f.holds("users", "b=1 c=1")
}

func TestCompactIgnoresRatioAndLagAndKeepsYoungTombstones(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3},
		"users:1:3:cleanup.policy=compact:min.cleanable.dirty.ratio=1:min.compaction.lag.ms=3600000", "orders")
	f.put("users", "a=1", "b=1", "b=2", "a")
	events, err := f.Compact(f.ctx, "users")
	f.must(err)
	same(t, "compacted", nodesThat("compacted", events), []int32{1, 2, 3})
	f.must(errorOf(f.Compact(f.ctx, "users")))
	f.holds("users", "b=2 a")
	f.advance(2 * day)
	f.holds("users", "b=2")

	f.fails(errorOf(f.Compact(f.ctx, "orders")), lab.ErrConflict, "cleanup.policy=compact")
}

func TestRollClosesOnlySegmentsThatHoldRecords(t *testing.T) {
	f := start(t, lab.Options{}, "orders:2")
	f.put("orders", "a=1")
	for _, want := range []int{1, 0} {
		events, err := f.Roll(f.ctx, "orders")
		f.must(err)
		same(t, "segments rolled", len(events), want)
	}
}

func TestAdvanceExpiresTheOffsetsOfAnEmptyGroup(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	f.must(f.commit("shop", "orders", 5))
	for _, step := range []struct {
		by   time.Duration
		left int
	}{{6 * day, 1}, {2 * day, 0}} {
		f.advance(step.by)
		offsets, err := f.admin().FetchOffsets(f.ctx, "shop")
		f.must(err)
		same(t, "committed offsets", len(offsets), step.left)
	}
}

func TestAdvanceAbortsATransactionThatTimesOut(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	producer := f.client(kgo.TransactionalID("till"), kgo.TransactionTimeout(10*time.Minute))
	f.must(producer.BeginTransaction())
	f.must(f.send(producer, "orders", "undecided"))
	f.put("orders", "a=plain")

	f.advance(time.Hour)
	stable, err := f.admin().ListCommittedOffsets(f.ctx, "orders")
	f.must(err)
	same(t, "the last stable offset", stable["orders"][0].Offset, 3)
	reader := f.client(kgo.ConsumeTopics("orders"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	same(t, "the first committed record", string(f.next(reader).Value), "plain")
	if producer.EndTransaction(f.ctx, kgo.TryCommit) == nil {
		t.Error("the aborted transaction was committed")
	}
}

func TestAdvanceRefusesWhatIsNotForward(t *testing.T) {
	f := start(t, lab.Options{})
	f.fails(errorOf(f.Advance(f.ctx, 0)), lab.ErrInvalid)
	f.fails(errorOf(f.Advance(f.ctx, -day)), lab.ErrInvalid, "-1d")
	f.fails(errorOf(f.Advance(f.ctx, 250*365*day)), lab.ErrConflict, "200 years")
	same(t, "skipped", f.Skipped(), 0)
}

func TestDurationsReadAndPrint(t *testing.T) {
	for text, want := range map[string]string{
		"8d": "8d", "1w2d12h": "9d12h", "90m": "1h30m", "500ms": "500ms", "-8d": "-8d",
	} {
		var d lab.Duration
		same(t, text, d.UnmarshalText([]byte(text)), nil)
		same(t, text, d.String(), want)
	}
	for _, text := range []string{"", "8", "8 days", "1y", "99999999d"} {
		fixture{t: t}.fails(new(lab.Duration).UnmarshalText([]byte(text)), lab.ErrInvalid, "ms, s, m, h, d or w")
	}
}
