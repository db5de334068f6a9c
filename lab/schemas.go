package lab

import (
	"context"
)

// Subjects lists the schema registry's subjects. Like the calls below, it needs Options.SchemaRegistry.
func (c *Cluster) Subjects(ctx context.Context) ([]Subject, error) {
	return c.schemas.Subjects(ctx)
}

// Schema gives one version of a subject, or for 0 the latest.
func (c *Cluster) Schema(ctx context.Context, subject string, version int32) (Schema, error) {
	return c.schemas.Schema(ctx, subject, version)
}

// RegisterSchema adds a version to a subject, or finds the one that holds the schema already. An incompatible schema
// is ErrConflict.
func (c *Cluster) RegisterSchema(ctx context.Context, subject string, source SchemaSource) (Schema, error) {
	return c.schemas.Register(ctx, subject, source)
}

// CheckSchema says what a schema would break, and changes nothing.
func (c *Cluster) CheckSchema(ctx context.Context, subject string, source SchemaSource) (SchemaVerdict, error) {
	return c.schemas.Check(ctx, subject, source)
}

// DeleteSchema deletes a subject or one version of it, and returns the numbers of those that it deleted.
func (c *Cluster) DeleteSchema(ctx context.Context, subject string, o SchemaDeletion) ([]int32, error) {
	return c.schemas.Delete(ctx, subject, o)
}
