package lab

import (
	"context"
	"io"
)

// SaveSnapshot writes one consistent archive of the running cluster: topics, settings, records, group offsets, open
// transactions, users, ACLs, skipped time, broken nodes and faults. Clients notice nothing.
func (c *Cluster) SaveSnapshot(ctx context.Context, to io.Writer) error { return c.seed.Save(ctx, to) }

// LoadSnapshot returns the cluster to an archive, on the same ports. Records are as old as they were at the save.
// An archive that is refused changes nothing.
func (c *Cluster) LoadSnapshot(ctx context.Context, from io.Reader) error {
	return c.seed.Load(ctx, from)
}
