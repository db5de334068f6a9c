package lab

import (
	"context"

	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/mirror"
)

// Subjects lists the schema registry's subjects. Like the calls below, it needs Options.SchemaRegistry.
func (c *Cluster) Subjects(ctx context.Context) ([]Subject, error) {
	return mirror.Result[[]Subject](c.schemas.Subjects(ctx))
}

// Schema gives one version of a subject, or for 0 the latest.
func (c *Cluster) Schema(ctx context.Context, subject string, version int32) (Schema, error) {
	return mirror.Result[Schema](c.schemas.Schema(ctx, subject, version))
}

// RegisterSchema adds a version to a subject, or finds the one that holds the schema already. An incompatible schema
// is ErrConflict.
func (c *Cluster) RegisterSchema(ctx context.Context, subject string, source SchemaSource) (Schema, error) {
	return mirror.Result[Schema](c.schemas.Register(ctx, subject, mirror.Copy[api.SchemaSource](source)))
}

// CheckSchema says what a schema would break, and changes nothing.
func (c *Cluster) CheckSchema(ctx context.Context, subject string, source SchemaSource) (SchemaVerdict, error) {
	return mirror.Result[SchemaVerdict](c.schemas.Check(ctx, subject, mirror.Copy[api.SchemaSource](source)))
}

// DeleteSchema deletes a subject or one version of it, and returns the numbers of those that it deleted.
func (c *Cluster) DeleteSchema(ctx context.Context, subject string, o SchemaDeletion) ([]int32, error) {
	return c.schemas.Delete(ctx, subject, api.SchemaDeletion(o))
}
