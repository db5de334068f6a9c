package nodes

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/log"
)

const (
	skipsFile = "minikafka-skips.json"

	// Every age is a sum over the skips, so their number is bounded, and their total stays far from overflowing.
	maxSkips   = 10_000
	maxSkipped = 200 * 365 * 24 * time.Hour
)

// Time ages what the nodes hold, and runs their background work on demand.
type Time struct{ set *Set }

// Time returns the verbs that deal with time.
func (s *Set) Time() Time { return Time{s} }

// Skipped is the total of all skips.
func (t Time) Skipped() (total time.Duration) {
	for _, skip := range t.set.clock.Skips() {
		total += max(skip.By, 0) // A negative one only undoes the time that a snapshot lay on a shelf.
	}
	return total
}

// CheckAdvance refuses what Advance would.
func (t Time) CheckAdvance(d time.Duration) error {
	switch {
	case d <= 0:
		return refusal.Invalidf("cannot advance by %v; time only moves forward", api.Duration(d))
	case d > maxSkipped-t.Skipped() || len(t.set.clock.Skips()) >= maxSkips:
		return refusal.Conflictf("time can be skipped %d times and by 200 years in all; "+
			"reset the cluster to skip more", maxSkips)
	}
	return t.set.CheckOneProcess("advance")
}

// Advance makes everything that exists older by d, and returns what retention and compaction then did.
func (t Time) Advance(ctx context.Context, d time.Duration) (events []api.Event, err error) {
	err = t.set.onAllNodes(ctx, "advance", func(ctx context.Context) error {
		if err := t.CheckAdvance(d); err != nil {
			return err
		}
		// Work that is due comes first, so that a tombstone has its stamp before the time in which it expires.
		before, err := t.runDue(ctx)
		if err != nil {
			return err
		}
		skipped := t.set.clock.Skipped()
		skipped.Skips = append(slices.Clone(skipped.Skips), clock.NewSkip(d))
		path, _ := t.set.folder.find(skipsFile)
		if err := t.set.writeNote(path, skipped); err != nil {
			return err
		}
		t.set.clock.Set(skipped)
		t.set.logger.Info(fmt.Sprintf("lab: everything is %v older", api.Duration(d)))
		after, err := t.runDue(ctx)
		events = append(slices.DeleteFunc(before, func(e api.Event) bool { return e.Action == string(log.Kept) }), after...)
		return err
	})
	return events, err
}

// loadSkips runs before any node does. If a replacement was under way, only they can tell whether its skips count.
func (t Time) loadSkips() error {
	current, err := t.set.readSkips(skipsFile)
	if err != nil {
		return err
	}
	candidates := []clock.Skipped{}
	for _, name := range t.set.planFolders() {
		if _, found := t.set.folder.find(filepath.Join(name, skipsFile)); found {
			next, err := t.set.readSkips(filepath.Join(name, skipsFile))
			if err != nil {
				return err
			}
			candidates = append(candidates, next)
		}
	}
	t.set.clock.Set(current)
	t.set.clock.Expect(candidates...)
	return nil
}

func (s *Set) readSkips(name string) (skipped clock.Skipped, err error) {
	text := json.RawMessage("{}")
	if err := s.ReadNote(name, &text); err != nil {
		return skipped, err
	}
	if text[0] == '[' { // The first form of the file was the list alone.
		err = json.Unmarshal(text, &skipped.Skips)
	} else {
		err = json.Unmarshal(text, &skipped)
	}
	if err != nil {
		path, _ := s.folder.find(name)
		return skipped, fmt.Errorf("%s is damaged; restore or remove it: %w", path, err)
	}
	return skipped, nil
}

// runDue begins with the coordinators, because a transaction that times out lets compaction go further.
func (t Time) runDue(ctx context.Context) ([]api.Event, error) {
	for _, n := range t.set.nodes {
		if b := n.healthy(); b != nil {
			if err := b.Expire(ctx); err != nil { // Below min.insync.replicas, say. The logs can age all the same.
				t.set.logger.Warn("lab: some offsets or transactions could not expire: "+err.Error(), "node", n.id)
			}
		}
	}
	return t.onEveryBroker(ctx, func(b *broker.Broker) ([]log.Event, error) { return b.Store().RunDue(ctx) })
}

func (t Time) onEveryBroker(ctx context.Context, do func(*broker.Broker) ([]log.Event, error)) ([]api.Event, error) {
	if err := t.set.awaitFollowers(ctx); err != nil {
		return nil, err
	}
	events := []api.Event{}
	for _, n := range t.set.nodes {
		b := n.Broker()
		if b == nil {
			continue
		}
		done, err := do(b)
		for _, e := range done {
			events = append(events, api.Event{
				Node: n.id, Action: string(e.Action), Topic: e.Topic, Partition: e.Partition, Reason: e.Reason,
				BaseOffset: int64(e.BaseOffset), NextOffset: int64(e.NextOffset), Segments: e.Segments, SizeBytes: e.SizeBytes,
			})
		}
		if err != nil {
			return events, fmt.Errorf("node %d: %w", n.id, err)
		}
	}
	return events, nil
}

// Roll closes the active segment of every replica of a topic, unless it is empty.
func (t Time) Roll(ctx context.Context, topic string) ([]api.Event, error) {
	return t.onEveryLog(ctx, "roll", topic, func(_ context.Context, l *log.Log) ([]log.Event, error) {
		return l.Roll()
	})
}

// Compact rolls and compacts a topic now, whatever its dirty ratio and minimum lag.
func (t Time) Compact(ctx context.Context, topic string) ([]api.Event, error) {
	return t.onEveryLog(ctx, "compact", topic, func(ctx context.Context, l *log.Log) ([]log.Event, error) {
		if !l.Config().Compact {
			return nil, refusal.Conflictf("the cleanup.policy of %s does not include compact; "+
				"change it with minikafka topic alter %[1]s --config cleanup.policy=compact", topic)
		}
		if l.Config().Held {
			return nil, refusal.Conflictf("%s is on hold, so nothing in it is compacted; lift that with %s",
				topic, log.HowToLiftHold(topic))
		}
		return l.Compact(ctx)
	})
}

func (t Time) onEveryLog(ctx context.Context, verb, topic string,
	do func(context.Context, *log.Log) ([]log.Event, error),
) (events []api.Event, err error) {
	err = t.set.onAllNodes(ctx, verb, func(ctx context.Context) error {
		found, err := refusal.FindTopic(t.set.Metadata(), topic)
		if err != nil {
			return err
		}
		events, err = t.onEveryBroker(ctx, func(b *broker.Broker) (all []log.Event, err error) {
			for i := range found.Partitions {
				if p, absent := b.View().Local(found, int32(i)); absent == nil && err == nil {
					var done []log.Event
					done, err = do(ctx, p.Log())
					all = append(all, done...)
				}
			}
			return all, err
		})
		return err
	})
	return events, err
}
