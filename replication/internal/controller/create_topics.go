package controller

import (
	"cmp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// useDefault in place of a count asks for the broker's setting.
const useDefault = -1

var errDuplicateTopic = protocol.Errorf(kerr.InvalidRequest, "Duplicate topic name.")

// creation is what the topics of one request share.
type creation struct {
	*placer
	layers    *config.Layers
	lookalike map[string]string // Topics with a dot or an underscore, by their metric name. Nil until needed.
	// folded holds the topics by their names in lower case. It is nil unless some broker's disk ignores case.
	folded map[string]string
}

func (d *Decision) createTopics(req *kmsg.CreateTopicsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.CreateTopicsResponse)
	layers := d.layers()
	c := creation{placer: d.newPlacer(layers.Broker()), layers: layers, folded: d.foldedNames()}
	name := func(t kmsg.CreateTopicsRequestTopic) string { return t.Topic }
	for wanted, repeated := range protocol.Distinct(req.Topics, name) {
		result := kmsg.NewCreateTopicsResponseTopic()
		topic, err := (*metadata.Topic)(nil), errDuplicateTopic
		if !repeated {
			topic, err = c.plan(wanted)
		}
		result.Topic, result.ErrorCode, result.ErrorMessage = wanted.Topic, protocol.Code(err), protocol.Message(err)
		if err == nil {
			c.describe(topic, &result)
		}
		if err == nil && !req.ValidateOnly {
			d.Edit(metadata.Edit{Topic: topic})
			d.noteTopicf(topic.Name, "created", "created topic %s with %d partition(s) and %d replica(s)",
				topic.Name, result.NumPartitions, result.ReplicationFactor)
		}
		resp.Topics = append(resp.Topics, result)
	}
	return resp
}

// plan checks a topic in Kafka's order, so that a request with two faults gets the same error.
func (c *creation) plan(wanted kmsg.CreateTopicsRequestTopic) (*metadata.Topic, error) {
	if err := c.checkName(wanted.Topic); err != nil {
		return nil, err
	}
	overrides := map[string]string{}
	for _, setting := range wanted.Configs {
		if setting.Value == nil {
			return nil, protocol.Errorf(kerr.InvalidConfig, "Null value not supported for topic configs: %s", setting.Name)
		}
		overrides[setting.Name] = *setting.Value
	}
	if err := c.layers.ValidateTopic(overrides); err != nil {
		return nil, protocol.Errorf(kerr.InvalidConfig, "%v", err)
	}
	partitions, err := c.place(wanted)
	if err != nil {
		return nil, err
	}
	if c.lookalike != nil {
		c.lookalike[metricName(wanted.Topic)] = wanted.Topic
	}
	if c.folded != nil {
		c.folded[strings.ToLower(wanted.Topic)] = wanted.Topic
	}
	return &metadata.Topic{
		Name: wanted.Topic, ID: metadata.NewUUID(), Configs: overrides, Partitions: partitions,
		MinISR: c.layers.Topic(overrides).MinInsyncReplicas,
	}, nil
}

func (c *creation) checkName(name string) error {
	if name == "__cluster_metadata" {
		return protocol.Errorf(kerr.InvalidRequest, "the name %s is reserved", name)
	}
	if err := metadata.CheckTopicName(name); err != nil {
		return err
	}
	if c.d.Topics[name] != nil {
		return protocol.Errorf(kerr.TopicAlreadyExists, "Topic '%s' already exists.", name)
	}
	if other := c.folded[strings.ToLower(name)]; other != "" && other != name {
		return protocol.Errorf(kerr.InvalidTopicException, "Topic '%s' collides with existing topic: %s. "+
			"A broker's disk ignores case in file names, so the two would share their folders", name, other)
	}
	if c.lookalike == nil && strings.ContainsAny(name, "._") {
		c.lookalike = map[string]string{}
		for other := range c.d.Topics {
			if strings.ContainsAny(other, "._") {
				c.lookalike[metricName(other)] = other
			}
		}
	}
	if other := c.lookalike[metricName(name)]; other != "" {
		return protocol.Errorf(kerr.InvalidTopicException,
			"Topic '%s' collides with existing topic: %s. Names may not differ by '.' and '_' alone", name, other)
	}
	return nil
}

func (d *Decision) foldedNames() map[string]string {
	if !slices.ContainsFunc(d.SortedBrokers(), func(b *metadata.Broker) bool { return b.IgnoresCase }) {
		return nil
	}
	folded := map[string]string{}
	// The coordinators' topics may not exist yet, and must not find their names taken.
	for _, name := range []string{metadata.OffsetsTopic, metadata.TransactionsTopic, metadata.ShareStateTopic} {
		folded[name] = name
	}
	for name := range d.Topics {
		folded[strings.ToLower(name)] = name
	}
	return folded
}

// metricName is a topic's name in Kafka's metrics, which is why two topics may not share it.
func metricName(topic string) string { return strings.ReplaceAll(topic, ".", "_") }

func (c *creation) place(wanted kmsg.CreateTopicsRequestTopic) ([]metadata.Partition, error) {
	count, replicationFactor := wanted.NumPartitions, wanted.ReplicationFactor
	if len(wanted.ReplicaAssignment) > 0 {
		if count != useDefault || replicationFactor != useDefault {
			return nil, protocol.Errorf(kerr.InvalidRequest,
				"with a manual assignment, the partition count and the replication factor must be -1")
		}
		return c.placeByHand(wanted.ReplicaAssignment)
	}
	if replicationFactor == useDefault {
		replicationFactor = c.layers.Broker().DefaultReplicationFactor
	}
	if count == useDefault {
		count = c.layers.Broker().NumPartitions
	}
	if replicationFactor < 1 {
		return nil, protocol.Errorf(kerr.InvalidReplicationFactor,
			"Replication factor must be larger than 0, or -1 to use the default value.")
	}
	if count < 1 {
		return nil, protocol.Errorf(kerr.InvalidPartitions,
			"Number of partitions must be larger than 0, or -1 to use the default value.")
	}
	return c.spread(int(count), int(replicationFactor))
}

func (c *creation) placeByHand(given []kmsg.CreateTopicsRequestTopicReplicaAssignment) ([]metadata.Partition, error) {
	assignments := make([][]int32, len(given))
	for _, a := range given {
		if a.Partition < 0 || int(a.Partition) >= len(given) || assignments[a.Partition] != nil {
			return nil, protocol.Errorf(kerr.InvalidReplicaAssignment,
				"the assignment must name each partition from 0 to %d once", len(given)-1)
		}
		assignments[a.Partition] = a.Replicas
	}
	return c.assign(assignments, len(assignments[0]))
}

func (c *creation) describe(topic *metadata.Topic, result *kmsg.CreateTopicsResponseTopic) {
	result.TopicID, result.NumPartitions = topic.ID, int32(len(topic.Partitions))
	result.ReplicationFactor = int16(len(topic.Partitions[0].Replicas))
	for _, e := range c.layers.DescribeTopic(topic.Configs) {
		result.Configs = append(result.Configs, kmsg.CreateTopicsResponseTopicConfig{
			Name: e.Key, Value: new(cmp.Or(topic.Configs[e.Key], e.Value)), Source: int8(e.Source),
		})
	}
}
