package lab

import (
	"context"

	"github.com/minikafka/minikafka/api"
)

// ParseTopic reads NAME[:PARTITIONS[:RF[:key=value…]]]. A colon or a comma separates the settings, and a value may
// hold either, as in orders:3:1:cleanup.policy=compact,delete:retention.ms=60000.
func ParseTopic(text string) (Topic, error) { return api.ParseTopic(text) }

// Topics lists the topics by name, internal ones included.
func (c *Cluster) Topics() []Topic { return c.client.Topics() }

// DescribeTopic gives a topic's own settings, and each partition's leader, replicas and offsets.
func (c *Cluster) DescribeTopic(ctx context.Context, name string) (*TopicDescription, error) {
	return c.inspector.DescribeTopic(ctx, name)
}

// CreateTopic returns once the topic takes writes.
func (c *Cluster) CreateTopic(ctx context.Context, t Topic) error {
	return c.suite.CreateTopic(ctx, t)
}

// Declare replaces Options.Topics. It creates those that are missing, and Reset returns to them from now on.
func (c *Cluster) Declare(ctx context.Context, topics []Topic) error {
	return c.seed.Declare(ctx, topics)
}

// AlterTopic checks the whole change before it makes any part of it.
func (c *Cluster) AlterTopic(ctx context.Context, name string, change TopicChange) error {
	return c.client.AlterTopic(ctx, name, change)
}

// DeleteTopic removes a topic with its records.
func (c *Cluster) DeleteTopic(ctx context.Context, name string) error {
	return c.client.DeleteTopic(ctx, name)
}
