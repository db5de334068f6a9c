package lab

import (
	"context"
	"time"
)

// Skipped is the total of all skips.
func (c *Cluster) Skipped() (total time.Duration) { return c.nodes.Time().Skipped() }

// Advance makes everything that exists older by d, and returns what retention and compaction then did.
// A record is judged by its timestamp, so those stamped later are spared. Skips add up, and survive a restart.
func (c *Cluster) Advance(ctx context.Context, d time.Duration) ([]Event, error) {
	return c.nodes.Time().Advance(ctx, d)
}

// Roll closes the active segment of every replica of a topic, unless it is empty.
func (c *Cluster) Roll(ctx context.Context, topic string) ([]Event, error) {
	return c.nodes.Time().Roll(ctx, topic)
}

// Compact rolls and compacts a topic now, whatever its dirty ratio and minimum lag.
// Tombstones stay for delete.retention.ms as ever.
func (c *Cluster) Compact(ctx context.Context, topic string) ([]Event, error) {
	return c.nodes.Time().Compact(ctx, topic)
}
