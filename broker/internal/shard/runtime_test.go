package shard_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/broker/internal/shard/shardtest"
)

// counter counts the records of its journal.
type counter struct {
	env   *shard.Env
	count int
	timer shard.Timer
}

func (c *counter) Replay(b shard.Batch) error { c.count += len(b.Records); return nil }
func (c *counter) Start()                     {}

func (c *counter) record() error {
	c.count++
	c.env.Record(shard.Record{})
	return nil
}

type rig struct {
	*testing.T
	*shard.Runtime[*counter]
	journal shardtest.Journal
	loads   int
}

func run(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t}
		r.Runtime = shard.New(shard.Options[*counter]{
			New:           func(env *shard.Env) *counter { r.loads++; return &counter{env: env} },
			CommitTimeout: 5 * time.Second, Logger: slog.New(slog.DiscardHandler),
		})
		defer r.Close()
		r.Lead(1, r.journal.NextLease())
		test(r)
	})
}

func (r *rig) expect(event func(*counter) error, want error) {
	r.Helper()
	if err := r.Do(r.Context(), "key", event); !errors.Is(err, want) {
		r.Fatalf("got %v, want %v", err, want)
	}
}

func (r *rig) expectCount(count, loads int) {
	r.Helper()
	r.expect(func(c *counter) error {
		if c.count != count || r.loads != loads {
			r.Errorf("count is %d after %d loads, want %d after %d", c.count, r.loads, count, loads)
		}
		return nil
	}, nil)
}

func TestNoReplyShowsAnUnreplicatedWrite(t *testing.T) {
	run(t, func(r *rig) {
		resume := r.journal.Stall()
		r.expect((*counter).record, kerr.CoordinatorNotAvailable)
		r.expect(func(*counter) error { return nil }, kerr.CoordinatorNotAvailable)
		resume()
		r.expectCount(1, 1)
	})
}

func TestFailedRecordReloadsAndFailedProposalDoesNot(t *testing.T) {
	run(t, func(r *rig) {
		r.expect((*counter).record, nil)
		r.journal.Refuse(errors.New("no"))
		r.expect(func(c *counter) error {
			c.env.Propose(shard.Batch{Records: []shard.Record{{}}}, func() { c.count++ })
			return nil
		}, kerr.CoordinatorNotAvailable)
		r.expectCount(1, 1)
		r.expect((*counter).record, kerr.CoordinatorNotAvailable)
		r.expectCount(1, 2)
	})
}

func TestBrokenInvariantCostsOnlyTheMachine(t *testing.T) {
	run(t, func(r *rig) {
		r.expect(func(c *counter) error { c.count = 7; panic("broken") }, kerr.UnknownServerError)
		r.expectCount(0, 2)
	})
}

func TestNewLeaderWaitsForWhatItsPredecessorWrote(t *testing.T) {
	run(t, func(r *rig) {
		resume := r.journal.Stall()
		r.expect((*counter).record, kerr.CoordinatorNotAvailable)
		r.Lead(1, r.journal.NextLease())
		r.expect((*counter).record, kerr.CoordinatorLoadInProgress)
		time.AfterFunc(100*time.Millisecond, resume)
		r.expectCount(1, 2)
	})
}

func TestResigningAnswersHeldRequestsAndStopsTimers(t *testing.T) {
	run(t, func(r *rig) {
		time.AfterFunc(time.Second, func() { r.Lead(1, nil) })
		_, err := shard.Ask(context.Background(), r.Runtime, "key", func(c *counter, reply chan<- int) error {
			c.env.Schedule(&c.timer, time.Minute, func() { r.Error("the timer fired"); reply <- 1 })
			return nil
		})
		if !errors.Is(err, kerr.NotCoordinator) {
			r.Errorf("the held request got %v", err)
		}
		time.Sleep(time.Hour)
		r.expect((*counter).record, kerr.NotCoordinator)
	})
}

func TestPartitionForAgreesWithJava(t *testing.T) {
	// The hash codes are 99162322, -2147483648, -1220935203 and 1772899.
	for key, want := range map[string]int32{"hello": 22, "polygenelubricants": 0, "helloo": 3, "😀": 49} {
		if got := shard.PartitionFor(key, 50); got != want {
			t.Errorf("%q is in partition %d, want %d", key, got, want)
		}
	}
}
