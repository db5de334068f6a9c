package replication

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/testkit/fake"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// pair is one partition on brokers 1 and 2, between which the test carries the fetches.
type pair struct {
	replicas map[int32]*Partition
	stores   []*log.Store
	state    metadata.Partition
}

func newPair(t *testing.T) *pair {
	t.Helper()
	p := &pair{replicas: map[int32]*Partition{}, state: metadata.Partition{Replicas: []int32{1, 2}, ISR: []int32{1, 2}}}
	for _, id := range p.state.Replicas {
		store := must(log.Open(must(log.OpenFolders(fake.NewDisk(), []string{"/data"}, id)), log.Options{}))
		t.Cleanup(store.Kill)
		p.stores = append(p.stores, store)
		m := &Member{id: id, options: MemberOptions{Logger: slog.New(slog.DiscardHandler)}}
		m.view.Store(&View{Config: config.Defaults().Broker()})
		m.proposals = newProposer(m)
		p.replicas[id] = newPartition(m, must(store.Log(log.ID{Topic: "t"}, config.Defaults().Topic(nil))))
	}
	return p
}

func (p *pair) elect(id int32) {
	p.state.Leader, p.state.LeaderEpoch, p.state.Epoch = id, p.state.LeaderEpoch+1, p.state.Epoch+1
	for _, replica := range p.replicas {
		replica.update(&metadata.Image{Brokers: map[int32]*metadata.Broker{1: {}, 2: {}}}, p.state, 1)
	}
}

func (p *pair) write(values ...string) (last Receipt) {
	for _, value := range values {
		var batch record.Builder
		batch.Add(time.Now().UnixMilli(), nil, []byte(value))
		last = must(p.replicas[p.state.Leader].Append(Write{
			Records: batch.Build(), AppendOptions: log.AppendOptions{LeaderEpoch: AnyEpoch},
		}))
	}
	return last
}

// fetch is one round trip of the follower's.
func (p *pair) fetch() { must(0, p.tryFetch()) }

func (p *pair) tryFetch() error {
	id := 3 - p.state.Leader
	asked, got := p.replicas[id].fetchRequest(p.state.LeaderEpoch, 1<<20), kmsg.NewFetchResponseTopicPartition()
	found := must(p.replicas[p.state.Leader].Read(Fetch{
		Offset: record.Offset(asked.FetchOffset), LeaderEpoch: AnyEpoch, LastEpoch: record.LeaderEpoch(asked.LastFetchedEpoch),
		MaxBytes: 1 << 20, Replica: id,
	}))
	defer found.Release()
	got.LogStartOffset = int64(found.Offsets.Start)
	got.HighWatermark, got.RecordBatches = int64(found.Offsets.HighWatermark), must(found.AppendTo(nil))
	if found.Diverged {
		got.DivergingEpoch.Epoch, got.DivergingEpoch.EndOffset = int32(found.Epoch), int64(found.EpochEnd)
	}
	return p.replicas[id].replicate(&asked, &got)
}

func (p *pair) stored(id int32) (values string) {
	found := must(p.replicas[id].log.Read(0, 1<<20, true, log.ToEnd))
	defer found.Release()
	for batch, err := range record.Batches(must(found.AppendTo(nil))) {
		s := must(batch, err).Scan()
		for s.Next() {
			values += string(s.Record.Value)
		}
		s.Close()
	}
	return values
}

func TestALeaderThatLeavesAndReturnsDoesNotAcknowledgeAnotherRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPair(t)
		p.elect(1)
		lost := p.write("x")
		p.elect(2)
		p.write("a")
		for range 4 {
			p.fetch()
		}
		p.elect(1)
		if p.stored(1) != "a" || p.replicas[1].log.Offsets().HighWatermark != lost.NextOffset {
			t.Fatalf("the first leader holds %q up to %+v", p.stored(1), p.replicas[1].log.Offsets())
		}
		if err := p.replicas[1].AwaitCommit(t.Context(), lost.LeaderEpoch, lost.NextOffset); !errors.Is(err, kerr.NotLeaderForPartition) {
			t.Errorf("the write that was cut off got %v", err)
		}
	})
}

// Each writes in epochs that the other never saw, so one truncation is not enough (KIP-279).
func TestLogsThatDifferOverSeveralEpochsComeTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPair(t)
		p.elect(1)
		p.write("a")
		p.fetch()
		p.write("x", "x")
		p.elect(2)
		p.write("b", "c", "d")
		p.elect(1)
		p.write("x")
		p.elect(2)
		p.write("e")
		p.fetch()
		if high := p.replicas[2].log.Offsets().HighWatermark; high != 0 {
			t.Errorf("a fetch from a log that differs moved the high watermark to %d", high)
		}
		for range 3 {
			p.fetch()
		}
		if got := p.stored(1); got != "abcde" {
			t.Errorf("the follower holds %q", got)
		}
	})
}

func TestANewLeaderSaysWhenAllThatItInheritedIsCommitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPair(t)
		p.elect(1)
		p.write("a")
		p.fetch()
		p.elect(2)
		for _, want := range []bool{false, true} {
			if _, _, committed, err := p.replicas[2].Position(AnyEpoch); committed != want || err != nil {
				t.Errorf("committed is %v (%v), want %v", committed, err, want)
			}
			p.fetch()
		}
	})
}

// Broker 2 comes back with an older log than it left with, so the leader had no reason to keep the tombstone.
func TestAFollowerThatMissedATombstoneCopiesTheLogAfresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPair(t)
		leader := p.replicas[1].log
		leader.SetConfig(config.Defaults().Topic(map[string]string{"cleanup.policy": "compact", "delete.retention.ms": "0"}))
		put := func(key string, value []byte) {
			var batch record.Builder
			batch.Add(time.Now().UnixMilli(), []byte(key), value)
			must(p.replicas[1].Append(Write{Records: batch.Build(), AppendOptions: log.AppendOptions{LeaderEpoch: AnyEpoch}}))
		}
		p.elect(1)
		put("gone", []byte("x"))
		p.fetch()
		p.fetch()
		p.state.ISR = []int32{1}
		p.elect(1)
		put("gone", nil)
		put("kept", []byte("a"))
		leader.HoldTombstones(nil)
		must(leader.Compact(t.Context()))
		time.Sleep(time.Minute)
		for range 3 {
			p.fetch()
		}
		if got := p.stored(2); got != "a" {
			t.Errorf("the follower holds %q", got)
		}
	})
}

// The new start and the record that needs its room come in one fetch, as they may when topics are emptied and refilled.
func TestAFollowerOnAFullDiskDropsWhatItsLeaderHasDeleted(t *testing.T) {
	p := newPair(t)
	for _, store := range p.stores {
		store.SetConfig(must(config.New(map[string]string{"minikafka.disk.max.bytes": "100000"})).Broker())
	}
	large := strings.Repeat("x", 60_000)
	p.elect(1)
	p.write(large)
	p.fetch()
	p.fetch()
	must(p.replicas[1].Trim(1))
	p.write(large)
	if err := p.tryFetch(); !errors.Is(err, log.ErrFull) {
		t.Fatalf("the first try ended with %v, though both records cannot fit", err)
	}
	if err := p.tryFetch(); err != nil {
		t.Fatal(err)
	}
	if got := p.replicas[2].log.Offsets(); got.Start != 1 || got.End != 2 {
		t.Errorf("the follower has %+v, want the offsets from 1 to 2", got)
	}
}

func TestDroppingCommittedRecordsIsAWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var warnings strings.Builder
		p := newPair(t)
		p.replicas[1].member.options.Logger = slog.New(slog.NewTextHandler(&warnings, &slog.HandlerOptions{Level: slog.LevelWarn}))
		p.state.ISR = []int32{1}
		p.elect(1)
		p.write("x", "x")
		p.state.ISR = []int32{2}
		p.elect(2)
		p.fetch()
		if !strings.Contains(warnings.String(), "offsets 0 to 1 were committed and are lost") {
			t.Errorf("the warnings are %q", &warnings)
		}

		p.state.ISR = []int32{1}
		p.elect(1)
		p.write("x")
		p.replicas[1].log.SetHighWatermark(0) // As after a crash.
		p.state.ISR, p.state.UncleanEpoch = []int32{2}, p.state.LeaderEpoch+1
		p.elect(2)
		p.fetch()
		if !strings.Contains(warnings.String(), "offsets 0 to 0 may have been committed") {
			t.Errorf("after an unclean election, the warnings are %q", &warnings)
		}
	})
}

// Broker 2 knows of no high watermark, as after a crash, so only the leader can tell that something is wrong.
func TestALeaderThatWasElectedAfterACrashYieldsToALongerLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPair(t)
		leader := p.replicas[1]
		p.elect(1)
		p.write("a", "b")
		p.fetch()
		must(0, leader.log.Truncate(1))
		p.state.Restarted = []int32{1}
		p.elect(1)
		_, err := leader.Read(Fetch{Offset: 2, LeaderEpoch: AnyEpoch, LastEpoch: 1, Replica: 2})
		if asked := leader.member.proposals.take(); !errors.Is(err, kerr.NotLeaderForPartition) || len(asked) != 1 {
			t.Errorf("the follower got %v, and the controller %+v", err, asked)
		}
	})
}

func TestAFollowerObjectsOnlyIfItsLeaderHasLostCommittedRecords(t *testing.T) {
	for name, c := range map[string]struct {
		leaderEnd    record.Offset
		uncleanEpoch int32
		want         error
	}{
		"the leader's log is short":         {leaderEnd: 1, want: errAwaitingController},
		"an epoch was compacted away":       {leaderEnd: 5},
		"an unclean election gave up those": {leaderEnd: 1, uncleanEpoch: 3},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := newPair(t)
			follower := p.replicas[1]
			p.state.ISR = []int32{1}
			for range 2 {
				p.elect(1)
				p.write("a")
			}
			follower.log.SetConfig(config.Defaults().Topic(map[string]string{"cleanup.policy": "compact"}))
			p.state.ISR, p.state.Restarted, p.state.UncleanEpoch = []int32{2}, []int32{2}, c.uncleanEpoch
			p.elect(2)
			if err := follower.truncate(1, c.leaderEnd); !errors.Is(err, c.want) {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
		})
	}
}
