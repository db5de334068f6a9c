package lab

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/log"
)

const (
	skipsFile = "minikafka-skips.json"

	// Every age is a sum over the skips, so their number is bounded, and their total stays far from overflowing.
	maxSkips   = 10_000
	maxSkipped = 200 * 365 * 24 * time.Hour
)

// Event is something that a verb had done to a run of segments, with the reason.
type Event struct {
	Node int32 `json:"node"`
	// Action is rolled, deleted, unlinked, compacted, or kept for a segment that a future timestamp spared.
	Action     string `json:"action"`
	Topic      string `json:"topic"`
	Partition  int32  `json:"partition"`
	BaseOffset int64  `json:"baseOffset"`
	NextOffset int64  `json:"nextOffset"`
	SizeBytes  int64  `json:"sizeBytes"`
	Reason     string `json:"reason"`
}

// Skipped is the total of all skips.
func (c *Cluster) Skipped() (total time.Duration) {
	for _, s := range c.clock.Skips() {
		total += s.By
	}
	return total
}

// Advance makes everything that exists older by d, and returns what retention and compaction then did.
// A record is judged by its timestamp, so those stamped later are spared. Skips add up, and survive a restart.
func (c *Cluster) Advance(ctx context.Context, d time.Duration) (events []Event, err error) {
	err = c.wholeVerb(ctx, "advance", func(ctx context.Context) error {
		switch {
		case d <= 0:
			return invalidf("cannot advance by %v; time only moves forward", Duration(d))
		case d > maxSkipped-c.Skipped() || len(c.clock.Skips()) == maxSkips:
			return conflictf("time can be skipped %d times and by 200 years in all; reset the cluster to skip more", maxSkips)
		}
		// Work that is due comes first, so that a tombstone has its stamp before the time in which it expires.
		before, err := c.runDue(ctx)
		if err != nil {
			return err
		}
		if err := c.setSkips(append(slices.Clone(c.clock.Skips()), clock.NewSkip(d))); err != nil {
			return err
		}
		c.logger.Info(fmt.Sprintf("lab: everything is %v older", Duration(d)))
		after, err := c.runDue(ctx)
		events = append(slices.DeleteFunc(before, func(e Event) bool { return e.Action == string(log.Kept) }), after...)
		return err
	})
	return events, err
}

func (c *Cluster) setSkips(skips []clock.Skip) error {
	if !c.folder.ephemeral {
		if err := c.folder.save(skipsFile, skips); err != nil {
			return err
		}
	}
	c.clock.SetSkips(skips)
	return nil
}

func (c *Cluster) loadSkips() error {
	var skips []clock.Skip
	err := c.folder.load(skipsFile, &skips)
	c.clock.SetSkips(skips)
	return err
}

// runDue begins with the coordinators, because a transaction that times out lets compaction go further.
func (c *Cluster) runDue(ctx context.Context) ([]Event, error) {
	for _, n := range c.nodes {
		if b := n.healthy(); b != nil {
			if err := b.Expire(ctx); err != nil { // Below min.insync.replicas, say. The logs can age all the same.
				c.logger.Warn("lab: some offsets or transactions could not expire: "+err.Error(), "node", n.id)
			}
		}
	}
	return c.onEveryBroker(ctx, func(b *broker.Broker) ([]log.Event, error) { return b.Store().RunDue(ctx) })
}

func (c *Cluster) onEveryBroker(ctx context.Context, do func(*broker.Broker) ([]log.Event, error)) ([]Event, error) {
	if err := c.awaitFollowers(ctx); err != nil {
		return nil, err
	}
	events := []Event{}
	for _, n := range c.nodes {
		b := n.Broker()
		if b == nil {
			continue
		}
		done, err := do(b)
		for _, e := range done {
			events = append(events, Event{
				n.id, string(e.Action), e.Topic, e.Partition, int64(e.BaseOffset), int64(e.NextOffset), e.SizeBytes, e.Reason,
			})
		}
		if err != nil {
			return events, fmt.Errorf("node %d: %w", n.id, err)
		}
	}
	return events, nil
}

// Roll closes the active segment of every replica of a topic, unless it is empty.
func (c *Cluster) Roll(ctx context.Context, topic string) ([]Event, error) {
	return c.onEveryLog(ctx, "roll", topic, func(_ context.Context, l *log.Log) ([]log.Event, error) {
		return l.Roll()
	})
}

// Compact rolls and compacts a topic now, whatever its dirty ratio and minimum lag.
// Tombstones stay for delete.retention.ms as ever.
func (c *Cluster) Compact(ctx context.Context, topic string) ([]Event, error) {
	return c.onEveryLog(ctx, "compact", topic, func(ctx context.Context, l *log.Log) ([]log.Event, error) {
		if !l.Config().Compact {
			return nil, conflictf("the cleanup.policy of %s does not include compact; "+
				"change it with minikafka topic alter %[1]s --config cleanup.policy=compact", topic)
		}
		return l.Compact(ctx)
	})
}

func (c *Cluster) onEveryLog(ctx context.Context, verb, topic string,
	do func(context.Context, *log.Log) ([]log.Event, error),
) (events []Event, err error) {
	err = c.wholeVerb(ctx, verb, func(ctx context.Context) error {
		t, err := findTopic(c.image(), topic)
		if err != nil {
			return err
		}
		events, err = c.onEveryBroker(ctx, func(b *broker.Broker) (all []log.Event, err error) {
			for i := range t.Partitions {
				if p, absent := b.View().Local(t, int32(i)); absent == nil && err == nil {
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
