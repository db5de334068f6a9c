package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Topics lists the topics by name, internal ones included.
func (c *Client) Topics() []api.Topic {
	topics := []api.Topic{}
	for _, t := range c.cluster.Metadata().SortedTopics() {
		topics = append(topics, api.TopicOf(t))
	}
	return topics
}

// Topic describes one topic.
func (c *Client) Topic(name string) (api.Topic, error) {
	t, err := refusal.FindTopic(c.cluster.Metadata(), name)
	if err != nil {
		return api.Topic{}, err
	}
	return api.TopicOf(t), nil
}

// CreateTopic returns once the topic takes writes.
func (c *Client) CreateTopic(ctx context.Context, t api.Topic) error {
	return c.cluster.Change(ctx, func(ctx context.Context) error { return c.createTopics(ctx, false, t) })
}

// Declare creates those of the topics that are missing, and leaves the others as they are.
func (c *Client) Declare(ctx context.Context, topics []api.Topic) error {
	return c.cluster.Change(ctx, func(ctx context.Context) error {
		image := c.cluster.Metadata()
		missing := slices.DeleteFunc(slices.Clone(topics), func(t api.Topic) bool { return image.Topics[t.Name] != nil })
		for _, t := range missing {
			if err := c.cluster.AwaitBrokersFor(ctx, t); err != nil {
				return err
			}
		}
		return c.createTopics(ctx, true, missing...)
	})
}

// CreateRequest asks for some topics.
func CreateRequest(topics []api.Topic) *kmsg.CreateTopicsRequest {
	req := &kmsg.CreateTopicsRequest{TimeoutMillis: adminTimeoutMs}
	for _, t := range topics {
		asked := kmsg.CreateTopicsRequestTopic{
			Topic: t.Name, NumPartitions: cmp.Or(t.Partitions, -1), ReplicationFactor: cmp.Or(t.ReplicationFactor, -1),
		}
		for key, value := range t.Configs {
			asked.Configs = append(asked.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
		}
		req.Topics = append(req.Topics, asked)
	}
	return req
}

func (c *Client) createTopics(ctx context.Context, mayExist bool, topics ...api.Topic) error {
	if len(topics) == 0 {
		return nil
	}
	resp, err := admin[*kmsg.CreateTopicsResponse](ctx, c, CreateRequest(topics))
	if err != nil {
		return err
	}
	for _, t := range resp.Topics {
		err := refusal.FromKafka(t.ErrorCode, t.ErrorMessage)
		if err != nil && (!mayExist || t.ErrorCode != kerr.TopicAlreadyExists.Code) {
			return fmt.Errorf("cannot create topic %q: %w", t.Topic, err)
		}
	}
	return nil
}

// CheckAlter refuses what AlterTopic would, and changes nothing.
func (c *Client) CheckAlter(ctx context.Context, name string, change api.TopicChange) error {
	if _, err := refusal.FindTopic(c.cluster.Metadata(), name); err != nil {
		return err
	}
	if change.Partitions == 0 && len(change.Set)+len(change.Unset) == 0 {
		return refusal.Invalidf("the change is empty; give a number of partitions, or settings to set or unset")
	}
	return c.alterTopic(ctx, name, change, true)
}

// AlterTopic checks the whole change before it makes any part of it.
func (c *Client) AlterTopic(ctx context.Context, name string, change api.TopicChange) error {
	return c.cluster.Change(ctx, func(ctx context.Context) error {
		if err := c.CheckAlter(ctx, name, change); err != nil {
			return err
		}
		return c.alterTopic(ctx, name, change, false)
	})
}

func (c *Client) alterTopic(ctx context.Context, name string, change api.TopicChange, validateOnly bool) error {
	err := c.configureTopic(ctx, name, change, validateOnly)
	if err == nil {
		err = c.growTopic(ctx, name, change.Partitions, validateOnly)
	}
	if err != nil {
		return fmt.Errorf("cannot alter topic %q: %w", name, err)
	}
	return nil
}

func (c *Client) growTopic(ctx context.Context, name string, partitions int32, validateOnly bool) error {
	if partitions == 0 {
		return nil
	}
	resp, err := admin[*kmsg.CreatePartitionsResponse](ctx, c, &kmsg.CreatePartitionsRequest{
		Topics:        []kmsg.CreatePartitionsRequestTopic{{Topic: name, Count: partitions}},
		TimeoutMillis: adminTimeoutMs, ValidateOnly: validateOnly,
	})
	if err != nil {
		return err
	}
	return refusal.FromKafka(resp.Topics[0].ErrorCode, resp.Topics[0].ErrorMessage)
}

func (c *Client) configureTopic(ctx context.Context, name string, change api.TopicChange, validateOnly bool) error {
	topic := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name}
	for key, value := range change.Set {
		topic.Configs = append(topic.Configs, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Value: &value})
	}
	for _, key := range change.Unset {
		topic.Configs = append(topic.Configs,
			kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Op: kmsg.IncrementalAlterConfigOpDelete})
	}
	if len(topic.Configs) == 0 {
		return nil
	}
	resp, err := admin[*kmsg.IncrementalAlterConfigsResponse](ctx, c, &kmsg.IncrementalAlterConfigsRequest{
		Resources: []kmsg.IncrementalAlterConfigsRequestResource{topic}, ValidateOnly: validateOnly,
	})
	if err != nil {
		return err
	}
	return refusal.FromKafka(resp.Resources[0].ErrorCode, resp.Resources[0].ErrorMessage)
}

// CheckDelete refuses a topic that does not exist, or that the cluster's settings protect.
func (c *Client) CheckDelete(name string) error {
	image, layers, err := c.cluster.View()
	if err != nil {
		return err
	}
	if !layers.Broker().DeleteTopics {
		return refusal.Conflictf("cannot delete topic %q, as the broker was started with delete.topic.enable=false", name)
	}
	_, err = refusal.FindTopic(image, name)
	return err
}

// DeleteTopic removes a topic with its records.
func (c *Client) DeleteTopic(ctx context.Context, name string) error {
	return c.cluster.Change(ctx, func(ctx context.Context) error {
		if _, err := refusal.FindTopic(c.cluster.Metadata(), name); err != nil {
			return err
		}
		resp, err := admin[*kmsg.DeleteTopicsResponse](ctx, c, &kmsg.DeleteTopicsRequest{
			Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}, TimeoutMillis: adminTimeoutMs,
		})
		if err == nil {
			err = refusal.FromKafka(resp.Topics[0].ErrorCode, resp.Topics[0].ErrorMessage)
		}
		if err != nil {
			return fmt.Errorf("cannot delete topic %q: %w", name, err)
		}
		return nil
	})
}
