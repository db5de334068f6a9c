package lab

import "context"

// Reset returns the cluster to how it started, on the same ports. It removes topics, groups, transactions, dynamic
// settings, faults and skipped time, mends every node, and leaves the declared topics empty at offset 0.
// Users and ACLs stay.
func (c *Cluster) Reset(ctx context.Context) error {
	return c.nodes.Exclusively(ctx, func(ctx context.Context) error {
		if err := c.nodes.Reset(ctx); err != nil {
			return err
		}
		c.client.Rewind()
		return c.client.Declare(ctx, c.declared)
	})
}

// EmptyTopics deletes every record of the users' topics, compacted ones too, and changes nothing else.
// Offsets are not rewound, so connected clients carry on.
func (c *Cluster) EmptyTopics(ctx context.Context) error { return c.nodes.EmptyTopics(ctx) }
