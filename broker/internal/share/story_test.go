package share

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/broker/internal/shard/shardtest"
	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/testkit/stories"
	"github.com/minikafka/minikafka/log"
)

// story plays the members of a group in one partition, over a real share coordinator.
type story struct {
	t        *testing.T
	journal  shardtest.Journal
	clock    clock.Wall
	states   *sharestate.Coordinator
	sessions *Sessions
	members  map[string]*Session
	settings config.ShareGroup
	log      fakeLog
	queue    fakeQueue
}

var storyKey = sharestate.Key{Group: "g"}

// fakeLog has only an epoch. The stories lock its batches themselves.
type fakeLog struct {
	Log
	epoch int32
}

func (l fakeLog) String() string                { return "t-0" }
func (l fakeLog) Epoch() int32                  { return l.epoch }
func (l fakeLog) IsOutdated() bool              { return false }
func (l fakeLog) Offsets() (log.Offsets, error) { return log.Offsets{}, nil }

// fakeQueue takes a second for each write.
type fakeQueue struct {
	mu      sync.Mutex
	written []string
	failure error
}

func (q *fakeQueue) Write(ctx context.Context, _ sharestate.Key, _ Log, letters []DeadLetter) error {
	if !clock.Sleep(ctx, time.Second) {
		return ctx.Err()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for i := 0; i < len(letters) && q.failure == nil; i++ {
		l := letters[i]
		q.written = append(q.written, fmt.Sprintf("%d-%d, delivery %d, rejected=%t", l.First, l.Last, l.Deliveries, l.Rejected))
	}
	return q.failure
}

func (q *fakeQueue) do(verb string) (written []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if verb == "refuse-dead-letters" {
		q.failure = errors.New("there is no such topic")
	}
	written, q.written = q.written, nil
	return written
}

func TestStories(t *testing.T) {
	stories.Run(t, func(t *testing.T) func(stories.Command) []string {
		s := &story{t: t, settings: config.Defaults().ShareGroup(nil)}
		s.states = sharestate.New(sharestate.Options{
			Exists: func(metadata.UUID, int32) bool { return true }, WriteTimeout: time.Second, Clock: &s.clock,
			Logger: slog.New(slog.DiscardHandler),
		})
		s.failOver()
		if err := s.states.Initialize(t.Context(), storyKey, 1, 0); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			s.sessions.Close()
			s.states.Close()
		})
		return func(c stories.Command) []string {
			defer synctest.Wait()
			return s.do(c)
		}
	})
}

func (s *story) failOver() {
	if s.sessions != nil {
		s.sessions.Close()
	}
	s.journal.Compact()
	s.states.Lead(1, s.journal.NextLease())
	s.log.epoch++
	s.members, s.sessions = map[string]*Session{}, New(Options{
		Store: s.states, Settings: func(string) config.ShareGroup { return s.settings }, MaxSessions: 10,
		DeadLetters: &s.queue, Clock: &s.clock, Logger: slog.New(slog.DiscardHandler),
	})
}

func (s *story) member(c stories.Command) *Session {
	if name := c.Words[0]; s.members[name] == nil {
		s.members[name], _ = s.sessions.Open(context.Background(), "g", name)
	}
	return s.members[c.Words[0]]
}

func (s *story) do(c stories.Command) []string {
	switch c.Verb {
	case "set":
		s.settings.MaxLocks, s.settings.DeliveryLimit = int(c.Int("max-locks", 2000)), int16(c.Int("delivery-limit", 5))
		s.settings.DeadLetters.Topic = c.Args["dead-letters"]
	case "dead-letters", "refuse-dead-letters":
		return s.queue.do(c.Verb)
	case "fetch":
		return s.fetch(c)
	case "accept", "release", "reject", "renew":
		first, last := offsets(c.Words[1])
		verdict := Verdict(slices.Index([]string{"gap", "accept", "release", "reject", "renew"}, c.Verb))
		err := s.member(c).Acknowledge(s.t.Context(), storyKey, s.log, s.settings, []Ack{{first, last, verdict}})
		return []string{shardtest.OutcomeOf(err)}
	case "close":
		s.member(c).End()
		delete(s.members, c.Words[0])
	case "sleep":
		time.Sleep(time.Duration(c.Int("seconds", 0)) * time.Second)
	case "advance":
		s.clock.SetSkips(append(s.clock.Skips(), clock.NewSkip(time.Duration(c.Int("seconds", 0))*time.Second)))
		s.sessions.Expire()
	case "refuse-writes":
		s.journal.Refuse(errors.New("the disk is broken"))
	case "accept-writes":
		s.journal.Refuse(nil)
	case "fail-over":
		s.failOver()
	case "stored":
		state, _ := s.states.Summary(s.t.Context(), storyKey)
		return slices.Concat([]string{fmt.Sprint("start ", state.Start)}, describe("", state.Runs), describe("gave up on ", state.Exhausted))
	default:
		s.t.Fatalf("unknown command %q", c.Verb)
	}
	return nil
}

// fetch offers a log that is one batch.
func (s *story) fetch(c stories.Command) []string {
	_, last := offsets(c.Args["batch"])
	a := acquisition{want: &FetchLimits{Records: int(c.Int("records", 100)), Exact: c.Args["records"] != ""}, settings: s.settings}
	err := s.member(c).with(s.t.Context(), storyKey, s.log, s.settings, func(p *partition, held lock) error {
		a.window = &p.window
		a.lock = held
		if a.wantsMore() {
			a.lockUpTo(last, last+1)
		}
		return nil
	})
	if len(a.Acquired) == 0 {
		return []string{"nothing: " + shardtest.OutcomeOf(err)}
	}
	return describe("", a.Acquired)
}

func offsets(text string) (first, last int64) {
	from, to, isRange := strings.Cut(text, "-")
	first, _ = strconv.ParseInt(from, 10, 64)
	last, _ = strconv.ParseInt(to, 10, 64)
	if !isRange {
		last = first
	}
	return first, last
}

func describe(prefix string, runs []sharestate.Run) (lines []string) {
	for _, r := range runs {
		status := []string{"available", "acquired", "acknowledged", "archiving", "archived"}[r.Status]
		lines = append(lines, fmt.Sprintf("%s%d-%d %s, delivery %d", prefix, r.First, r.Last, status, r.Deliveries))
	}
	return lines
}

func FuzzAcknowledge(f *testing.F) {
	f.Add(int64(1), int64(3), []byte{1, 2, 4})
	f.Add(int64(0), int64(1<<62), []byte{3})
	f.Fuzz(func(t *testing.T, first, last int64, types []byte) {
		var verdicts []int8
		for _, b := range types {
			verdicts = append(verdicts, int8(b))
		}
		acks, err := AppendAcks(nil, first, last, verdicts, true)
		var w window
		w.take(0, 9, lock{member: "a"})
		if err != nil || w.acknowledge(acks, lock{member: "a"}, config.ShareGroup{DeliveryLimit: 5}) != nil {
			return
		}
		next := w.start
		for _, r := range w.runs {
			if r.First != next || r.Last < r.First {
				t.Fatalf("the window has a gap: %+v", w)
			}
			next = r.Last + 1
		}
		if next != 10 {
			t.Fatalf("the window has changed its end: %+v", w)
		}
	})
}
