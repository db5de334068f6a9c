package lab

import (
	"context"
	"iter"

	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/mirror"
)

// Produce writes records with acks=all, in batches that fit the topic's segments. If it refuses one, it stores none.
// If it fails halfway, as when a node dies, the error is none of the refusals and comes with what had been written.
func (c *Cluster) Produce(ctx context.Context, topic string, records ...Record) ([]Written, error) {
	written, err := c.client.Produce(ctx, topic, mirror.Copy[[]api.Record](records)...)
	return mirror.Copy[[]Written](written), err
}

// Consume yields the records that a topic holds now, partition by partition, as a consumer with the default
// isolation level would read them. It belongs to no group. An error is the last thing that it yields.
func (c *Cluster) Consume(ctx context.Context, topic string, s Selection) iter.Seq2[Record, error] {
	return mirror.Each[Record](c.client.Consume(ctx, topic, mirror.Copy[api.Selection](s)))
}
