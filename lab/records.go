package lab

import (
	"context"
	"io"
	"iter"

	"github.com/minikafka/minikafka/api"
)

// Produce writes records with acks=all, in batches that fit the topic's segments. If it refuses one, it stores none.
// If it fails halfway, as when a node dies, the error is none of the refusals and comes with what had been written.
func (c *Cluster) Produce(ctx context.Context, topic string, records ...Record) ([]Written, error) {
	return c.ProduceWith(ctx, topic, ProduceOptions{}, records...)
}

// ProduceWith is Produce with options.
func (c *Cluster) ProduceWith(ctx context.Context, topic string, o ProduceOptions, records ...Record,
) ([]Written, error) {
	return c.client.ProduceWith(ctx, topic, o, records...)
}

// Consume yields the records that a selection picks. By default those are all that the topic holds now, partition by
// partition, with aborted ones marked. It belongs to no group. An error is the last thing that it yields: ErrTimeout
// if the selection has a Timeout, and too few records came.
func (c *Cluster) Consume(ctx context.Context, topic string, s Selection) iter.Seq2[Record, error] {
	return c.client.Consume(ctx, topic, s)
}

// ParseRecords reads JSON lines as a file of fixtures holds them, for Produce. A record that was printed as aborted
// comes with Aborted set. An error names its line, and is the last thing that it yields.
func ParseRecords(input io.Reader) iter.Seq2[Record, error] { return api.ParseRecords(input) }
