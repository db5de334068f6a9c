package client

import (
	"cmp"
	"context"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/refusal"
)

// Check refuses a record that a topic would refuse, or that a new topic would if there is none of that name.
func (c *Client) Check(topic string, r api.Record) error {
	image, layers, err := c.cluster.View()
	if err != nil {
		return err
	}
	var overrides map[string]string
	if t := image.Topics[topic]; t != nil {
		if overrides = t.Configs; r.Partition != nil {
			err = refusal.CheckPartition(t, *r.Partition)
		}
	}
	return cmp.Or(err, checkBatch(fillBatch([]api.Record{r}, 0), layers.Topic(overrides)))
}

// Ensure creates a topic if it is missing, with the default number of partitions or, if that is less, the one given.
func (c *Client) Ensure(ctx context.Context, topic string, partitions int32) error {
	_, layers, err := c.cluster.View()
	if err != nil {
		return err
	}
	return c.Declare(ctx, []api.Topic{{Name: topic, Partitions: max(partitions, layers.Broker().NumPartitions)}})
}

// Ends gives what tells a topic from its namesakes, and the offset that each of its partitions will write next.
func (c *Client) Ends(ctx context.Context, topic string) (id metadata.UUID, ends []int64, _ error) {
	t, _, err := c.topic(topic)
	if err != nil {
		return id, nil, err
	}
	for _, span := range c.spans(ctx, t, &api.Selection{}, earliest) {
		ends, err = append(ends, int64(span.end)), cmp.Or(err, span.err)
	}
	return lifeOf(t), ends, err
}
