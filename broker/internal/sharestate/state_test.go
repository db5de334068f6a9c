package sharestate

import (
	"log/slog"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/broker/internal/shard/shardtest"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
)

func TestOfOverlappingRunsTheFurthestCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		runs := rapid.SliceOf(rapid.Custom(func(t *rapid.T) Run {
			offset := rapid.Int64Range(0, 30)
			status := rapid.SampledFrom([]Status{Available, Acknowledged, Archived})
			return Run{offset.Draw(t, "first"), offset.Draw(t, "last"), status.Draw(t, "status"), rapid.Int16Range(0, 3).Draw(t, "count")}
		})).Draw(t, "runs")
		start := rapid.Int64Range(0, 10).Draw(t, "start")
		var want []Run
		for offset := start; offset <= 30; offset++ {
			best := Run{offset, offset, Available, -1}
			for _, r := range runs {
				if r.First <= offset && offset <= r.Last && (r.Deliveries > best.Deliveries || r.Deliveries == best.Deliveries && r.Status > best.Status) {
					best.Status, best.Deliveries = r.Status, r.Deliveries
				}
			}
			if best.Deliveries >= 0 {
				want = AppendRun(want, best)
			}
		}
		if got := combine(runs, start); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func lead(t *testing.T, journal *shardtest.Journal) *Coordinator {
	c := New(Options{
		Exists: func(metadata.UUID, int32) bool { return true }, WriteTimeout: time.Minute, Clock: &clock.Wall{},
		Logger: slog.New(slog.DiscardHandler),
	})
	t.Cleanup(c.Close)
	c.Lead(1, journal.NextLease())
	return c
}

func TestOldLeadersAndWritesFromBeforeAResetAreFenced(t *testing.T) {
	c, ctx, k := lead(t, new(shardtest.Journal)), t.Context(), Key{Group: "g"}
	read := func(epoch int32) error {
		_, err := c.Read(ctx, k, epoch)
		return err
	}
	var got []string
	for _, err := range []error{
		read(1), c.Initialize(ctx, k, 2, 5), read(3), read(2), c.Write(ctx, k, State{StateEpoch: 2, LeaderEpoch: 2}),
		c.Initialize(ctx, k, 4, 0), c.Initialize(ctx, k, 3, 9), c.Write(ctx, k, State{StateEpoch: 2, LeaderEpoch: 3}),
	} {
		got = append(got, shardtest.OutcomeOf(err))
	}
	want := []string{"INVALID_REQUEST", "ok", "ok", "FENCED_LEADER_EPOCH", "FENCED_LEADER_EPOCH", "ok", "FENCED_STATE_EPOCH", "FENCED_STATE_EPOCH"}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func update(k Key, start int64, runs ...Run) shard.Record {
	key := k.encode()
	key[1] = updateKey
	return shard.Record{Key: key, Value: append(AppendRuns(kbin.AppendInt64(make([]byte, 2+4+4), start), runs), 0)}
}

func TestKafkasUpdatesOutliveCompaction(t *testing.T) {
	var journal shardtest.Journal
	k := Key{Group: "g"}
	if _, err := journal.Append(shard.Batch{Records: []shard.Record{
		{Key: k.encode(), Value: snapshot{}.encode()}, update(k, NoOffset, Run{4, 5, Acknowledged, 1}), update(k, 2, Run{3, 3, Available, 2}),
	}}); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		s, err := lead(t, &journal).Summary(t.Context(), k)
		if want := []Run{{3, 3, Available, 2}, {4, 5, Acknowledged, 1}}; err != nil || s.Start != 2 || !slices.Equal(s.Runs, want) {
			t.Fatalf("got %+v, %v", s, err)
		}
		journal.Compact()
	}
}

func FuzzReplay(f *testing.F) {
	k, runs := Key{Group: "g"}, []Run{{1, 2, Archived, 5}}
	f.Add(k.encode(), snapshot{State: State{Runs: runs, Exhausted: runs}}.encode())
	f.Add(update(k, 1, runs...).Key, update(k, 1, runs...).Value)
	f.Fuzz(func(t *testing.T, key, value []byte) {
		m := &machine{states: map[Key]snapshot{k: {}}}
		if m.Replay(shard.Batch{Records: []shard.Record{{Key: key, Value: value}}}) != nil {
			return
		}
		for _, s := range m.states {
			if again, err := decodeValue(snapshotKey, s.encode()); err != nil || !reflect.DeepEqual(again.State, s.State) {
				t.Errorf("%+v is stored as %+v, %v", s, again, err)
			}
		}
	})
}
