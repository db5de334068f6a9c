package lab

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/pairs"
)

// Topic describes a topic. When one is created, a zero count stands for the broker's default.
type Topic struct {
	Name              string            `json:"name"`
	Partitions        int32             `json:"partitions,omitempty"`
	ReplicationFactor int16             `json:"replicationFactor,omitempty"`
	Configs           map[string]string `json:"configs,omitempty"` // Its overrides, such as retention.ms.
}

// ParseTopic reads NAME[:PARTITIONS[:RF[:key=value…]]]. A colon or a comma separates the settings, and a value may
// hold either, as in orders:3:1:cleanup.policy=compact,delete:retention.ms=60000.
func ParseTopic(text string) (Topic, error) {
	const form = "write NAME[:PARTITIONS[:RF[:key=value…]]]"
	parts := append(strings.SplitN(text, ":", 4), "", "", "")
	partitions, err := strconv.ParseInt(cmp.Or(parts[1], "1"), 10, 32)
	if err != nil || partitions < 1 {
		return Topic{}, invalidf("topic %q: %q is not a number of partitions; %s", text, parts[1], form)
	}
	replicas, err := strconv.ParseInt(cmp.Or(parts[2], "1"), 10, 16)
	if err != nil || replicas < 1 {
		return Topic{}, invalidf("topic %q: %q is not a replication factor; %s", text, parts[2], form)
	}
	t := Topic{Name: parts[0]}
	if parts[1] != "" {
		t.Partitions = int32(partitions)
	}
	if parts[2] != "" {
		t.ReplicationFactor = int16(replicas)
	}
	if t.Configs, err = pairs.Parse(splitSettings(parts[3])); err != nil {
		return Topic{}, invalidf("topic %q: %v; %s", text, err, form)
	}
	return t, nil
}

// splitSettings takes a piece without an equals sign as more of the value before it.
func splitSettings(text string) (settings []string) {
	for separator := ""; text != ""; {
		end := strings.IndexAny(text+",", ":,")
		if piece := text[:end]; settings == nil || strings.Contains(piece, "=") {
			settings = append(settings, piece)
		} else {
			settings[len(settings)-1] += separator + piece
		}
		next := min(end+1, len(text))
		separator, text = text[end:next], text[next:]
	}
	return settings
}

// Topics lists the topics by name, internal ones included.
func (c *Cluster) Topics() []Topic {
	topics := []Topic{}
	for _, t := range c.image().SortedTopics() {
		topics = append(topics, describeTopic(t))
	}
	return topics
}

func describeTopic(t *metadata.Topic) Topic {
	first := t.Partitions[0]
	return Topic{t.Name, int32(len(t.Partitions)), int16(len(first.Replicas) - len(first.Removing)), maps.Clone(t.Configs)}
}

// CreateTopic returns once the topic takes writes.
func (c *Cluster) CreateTopic(ctx context.Context, t Topic) error {
	return c.verb(ctx, func(ctx context.Context) error { return c.createTopics(ctx, false, t) })
}

// declareTopics creates those of Options.Topics that are missing, and leaves the others as they are.
func (c *Cluster) declareTopics(ctx context.Context) error {
	image := c.image()
	missing := slices.DeleteFunc(slices.Clone(c.declared), func(t Topic) bool { return image.Topics[t.Name] != nil })
	for _, t := range missing {
		if err := c.awaitBrokersFor(ctx, t); err != nil {
			return err
		}
	}
	return c.createTopics(ctx, true, missing...)
}

// awaitBrokersFor lets nodes in other processes start later than the one that declares a topic.
func (c *Cluster) awaitBrokersFor(ctx context.Context, t Topic) error {
	need := cmp.Or(int(t.ReplicationFactor), int(c.nodes[0].Config().DefaultReplicationFactor))
	check := func() error {
		if have := len(c.image().Brokers); have < need {
			return fmt.Errorf("topic %s needs %d brokers, and %d have registered", t.Name, need, have)
		}
		return nil
	}
	if missing := check(); missing != nil && !c.whole() {
		c.logger.Info("waiting: " + missing.Error())
		return until(ctx, check)
	}
	return nil
}

func (c *Cluster) createTopics(ctx context.Context, mayExist bool, topics ...Topic) error {
	if len(topics) == 0 {
		return c.settle(ctx)
	}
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
	resp, err := send[*kmsg.CreateTopicsResponse](ctx, c, req)
	if err != nil {
		return err
	}
	for _, t := range resp.Topics {
		err := refused(t.ErrorCode, t.ErrorMessage)
		if err != nil && (!mayExist || t.ErrorCode != kerr.TopicAlreadyExists.Code) {
			return fmt.Errorf("cannot create topic %q: %w", t.Topic, err)
		}
	}
	return c.settle(ctx)
}

// TopicChange is a change to a topic. Whatever is left out stays as it is.
type TopicChange struct {
	Partitions int32             `json:"partitions,omitempty"` // The new number, which can only grow.
	Set        map[string]string `json:"set,omitempty"`
	Unset      []string          `json:"unset,omitempty"` // Overrides to remove.
}

// AlterTopic checks the whole change before it makes any part of it.
func (c *Cluster) AlterTopic(ctx context.Context, name string, change TopicChange) error {
	return c.verb(ctx, func(ctx context.Context) error {
		if _, err := findTopic(c.image(), name); err != nil {
			return err
		}
		if change.Partitions == 0 && len(change.Set)+len(change.Unset) == 0 {
			return invalidf("the change is empty; give a number of partitions, or settings to set or unset")
		}
		err := c.growTopic(ctx, name, change.Partitions, true)
		if err == nil {
			err = c.configureTopic(ctx, name, change)
		}
		if err == nil {
			err = c.growTopic(ctx, name, change.Partitions, false)
		}
		if err != nil {
			return fmt.Errorf("cannot alter topic %q: %w", name, err)
		}
		return c.settle(ctx)
	})
}

func (c *Cluster) growTopic(ctx context.Context, name string, partitions int32, validateOnly bool) error {
	if partitions == 0 {
		return nil
	}
	resp, err := send[*kmsg.CreatePartitionsResponse](ctx, c, &kmsg.CreatePartitionsRequest{
		Topics:        []kmsg.CreatePartitionsRequestTopic{{Topic: name, Count: partitions}},
		TimeoutMillis: adminTimeoutMs, ValidateOnly: validateOnly,
	})
	if err != nil {
		return err
	}
	return refused(resp.Topics[0].ErrorCode, resp.Topics[0].ErrorMessage)
}

func (c *Cluster) configureTopic(ctx context.Context, name string, change TopicChange) error {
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
	resp, err := send[*kmsg.IncrementalAlterConfigsResponse](ctx, c,
		&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{topic}})
	if err != nil {
		return err
	}
	return refused(resp.Resources[0].ErrorCode, resp.Resources[0].ErrorMessage)
}

// DeleteTopic removes a topic with its records.
func (c *Cluster) DeleteTopic(ctx context.Context, name string) error {
	return c.verb(ctx, func(ctx context.Context) error {
		if _, err := findTopic(c.image(), name); err != nil {
			return err
		}
		resp, err := send[*kmsg.DeleteTopicsResponse](ctx, c, &kmsg.DeleteTopicsRequest{
			Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}, TimeoutMillis: adminTimeoutMs,
		})
		if err == nil {
			err = refused(resp.Topics[0].ErrorCode, resp.Topics[0].ErrorMessage)
		}
		if err != nil {
			return fmt.Errorf("cannot delete topic %q: %w", name, err)
		}
		return c.settle(ctx)
	})
}
