package lab

import (
	"context"
)

// Groups describes every consumer group whose coordinator answers.
func (c *Cluster) Groups(ctx context.Context) (*GroupList, error) {
	return c.inspector.Groups(ctx)
}

// Group describes a consumer group: its state, its members, and its position and lag in each partition.
func (c *Cluster) Group(ctx context.Context, id string) (*Group, error) {
	return c.inspector.Group(ctx, id)
}

// ExplainGroup says why a group gets no records. It works for one that never came to exist.
func (c *Cluster) ExplainGroup(ctx context.Context, id string) (*GroupExplanation, error) {
	return c.inspector.ExplainGroup(ctx, id)
}

// DeleteGroup removes a group with its offsets. It refuses one that has members, and names them.
func (c *Cluster) DeleteGroup(ctx context.Context, id string) error {
	return c.client.Groups(c.inspector).Delete(ctx, id)
}

// ResetGroup moves the offsets of a group. It refuses one that has members, and names them.
func (c *Cluster) ResetGroup(ctx context.Context, id string, to GroupReset) (*Group, error) {
	return c.client.Groups(c.inspector).Reset(ctx, id, to)
}

// EvictMember removes a member from a group as if its session had just expired. member is its id, its instance id or
// its client id, or empty for all members. One that is still alive joins again.
func (c *Cluster) EvictMember(ctx context.Context, group, member string) (*Group, error) {
	return c.client.Groups(c.inspector).Evict(ctx, group, member)
}

// RebalanceGroup starts a rebalance, which the members learn of with their next heartbeats.
func (c *Cluster) RebalanceGroup(ctx context.Context, id string) (*Group, error) {
	return c.client.Groups(c.inspector).Rebalance(ctx, id)
}
