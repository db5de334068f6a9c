package clone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/schemas"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/registry"
)

// topic is one of the copy's.
type topic struct {
	api.Topic
	records int
	used    *schemas.Used
}

func checkPatterns(patterns []string) error {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("--topic takes a name, or a pattern such as 'orders*', and not %q", pattern)
		}
	}
	return nil
}

func (c *cloner) listTopics(ctx context.Context) error {
	answer, err := new(kmsg.MetadataRequest).RequestWith(ctx, c.cluster)
	if err != nil {
		return c.cluster.Explain(err)
	}
	if len(answer.Brokers) == 0 {
		return errors.New("the source lists no broker; it may still be starting")
	}
	c.broker = answer.Brokers[0].NodeID
	c.others = map[string]bool{}
	for _, found := range answer.Topics {
		name := *cmp.Or(found.Topic, new(""))
		if err := metadata.CheckTopicName(name); err != nil { // It becomes the name of a file.
			c.note("Left out, as Kafka allows no such name", strconv.Quote(name))
			continue
		}
		switch {
		case !c.wants(name, found.IsInternal):
			c.others[name] = true
		case len(found.Partitions) == 0:
			c.note(fmt.Sprintf("Left out, as the source did not describe them (%v)", kerr.ErrorForCode(found.ErrorCode)), name)
		default:
			c.topics = append(c.topics, c.topicOf(name, found.Partitions))
		}
	}
	slices.SortFunc(c.topics, func(a, b *topic) int { return strings.Compare(a.Name, b.Name) })
	for _, pattern := range c.Patterns {
		if !slices.ContainsFunc(c.topics, func(t *topic) bool { return matches(pattern, t.Name) }) {
			return fmt.Errorf("--topic %q matches no topic that can be copied; it takes * and ? as a shell does, and "+
				"the source lists only the topics on which the user has Describe", pattern)
		}
	}
	if len(c.topics) == 0 {
		c.note("The source lists no topic of an application; it lists only those on which the user has Describe")
	}
	if c.others[registry.Topic] && c.cluster.Registry == nil {
		c.note("The source has a schema registry; to copy its schemas, clone with --schema-registry-url")
	}
	c.logf("found %s", english.Plural(len(c.topics), "topic", ""))
	return nil
}

func matches(pattern, name string) bool {
	found, _ := path.Match(pattern, name) // It has been checked.
	return found
}

// wants leaves out the topics that the copy keeps for itself. Those of a vendor's tools are copied only for a pattern
// that begins with an underscore, as they do.
func (c *cloner) wants(name string, internal bool) bool {
	if internal || metadata.IsInternal(name) || name == registry.Topic {
		return false
	}
	ofVendor := slices.ContainsFunc([]string{"__", "_confluent", "_redpanda"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
	if ofVendor && len(c.Patterns) == 0 {
		c.note("Left out, as they belong to the cluster's own tools; --topic can name them", name)
	}
	return len(c.Patterns) == 0 && !ofVendor || slices.ContainsFunc(c.Patterns, func(pattern string) bool {
		return matches(pattern, name) && (!ofVendor || pattern[0] == '_')
	})
}

func (c *cloner) topicOf(name string, partitions []kmsg.MetadataResponseTopicPartition) *topic {
	replicas := len(partitions[0].Replicas)
	for _, p := range partitions { // One that is being moved has more.
		replicas = min(replicas, len(p.Replicas))
	}
	if replicas > c.Brokers {
		c.note(fmt.Sprintf("Replicas and min.insync.replicas are lowered to fit %s; --brokers gives more",
			english.Plural(c.Brokers, "broker", "")))
	}
	return &topic{used: schemas.NewUsed(name), Topic: api.Topic{
		Name: name, Partitions: int32(len(partitions)), ReplicationFactor: int16(max(min(replicas, c.Brokers), 1)),
		Configs: map[string]string{},
	}}
}
