package lab

import (
	"context"
	"time"

	"github.com/minikafka/minikafka/internal/refusal"
)

// Status works in any state of the cluster, with no quorum and with no broker running too.
func (c *Cluster) Status(ctx context.Context) *Status {
	return c.inspector.Status(ctx)
}

// Disk reports the bytes stored by topic, partition and node, how they grow, and when each volume fills.
func (c *Cluster) Disk(ctx context.Context) (*DiskReport, error) {
	return c.inspector.Disk(ctx)
}

// PlanToFree finds the changes to retention that would free some bytes, and what each costs. It changes nothing.
func (c *Cluster) PlanToFree(ctx context.Context, bytes int64) (*Plan, error) {
	if bytes <= 0 {
		return nil, refusal.Invalidf("the bytes to free must be above 0, not %d", bytes)
	}
	r, err := c.inspector.DiskWithPlan(ctx, bytes)
	if err != nil {
		return nil, err
	}
	return r.Plan, nil
}

// Config reports each value in force, its source and what it overrides: a topic's, or with no name the brokers' own.
func (c *Cluster) Config(ctx context.Context, topic string) (*ConfigReport, error) {
	return c.inspector.Config(ctx, topic)
}

// Explain says why each segment of a topic is still there, when it will go, and what would make it go sooner.
// It reports the decisions that retention and the cleaner act on.
func (c *Cluster) Explain(ctx context.Context, name string, o ExplainOptions) (*Explanation, error) {
	return c.inspector.Explain(ctx, name, o)
}

// Troubles gathers what a failed test should know: warnings, refused requests, and the reasons of each group that is
// stuck. since leaves out the warnings and refusals that are older; 0 keeps them all.
func (c *Cluster) Troubles(ctx context.Context, since time.Duration) *Troubles {
	return c.inspector.Troubles(ctx, since)
}
