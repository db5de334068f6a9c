package lab

import (
	"context"
	"iter"
)

// Clients lists who is connected or lately was, with what each reads and writes, and what keeps it from doing so.
func (c *Cluster) Clients(ctx context.Context) *ClientList {
	return c.inspector.Clients(ctx)
}

// Trace returns the requests that are kept: the last 1,000 refusals and injected faults, and the last 10,000 others
// that came while someone followed or Options.Trace was set.
func (c *Cluster) Trace(ctx context.Context, f TraceFilter) (*Trace, error) {
	return c.inspector.Trace(ctx, f)
}

// FollowTrace has every request recorded from its return on. The sequence yields the requests that were kept and then
// each new one, until ctx ends, the loop is left or the cluster closes. It can be used once.
func (c *Cluster) FollowTrace(ctx context.Context, f TraceFilter) (iter.Seq[Request], error) {
	return c.inspector.FollowTrace(ctx, f)
}
