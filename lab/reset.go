package lab

import (
	"context"
)

// Reset returns the cluster to how it started, on the same ports. It removes topics, groups, transactions, dynamic
// settings, faults and skipped time, and mends every node. The declared topics begin again at offset 0, with nothing
// but their fixtures. Users, ACLs and the registry's schemas stay.
func (c *Cluster) Reset(ctx context.Context) error { return c.ResetWith(ctx, ResetOptions{}) }

// EmptyTopics deletes every record of the users' topics, compacted ones too, and loads any fixtures again. It changes
// nothing else. Offsets are not rewound, so connected clients carry on.
func (c *Cluster) EmptyTopics(ctx context.Context) error {
	return c.ResetWith(ctx, ResetOptions{KeepTopics: true})
}

// ResetWith is Reset or EmptyTopics, and can spare some topics.
func (c *Cluster) ResetWith(ctx context.Context, o ResetOptions) error {
	return c.seed.Reset(ctx, o)
}
