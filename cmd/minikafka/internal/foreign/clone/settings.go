package clone

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
)

// topicsPerRequest keeps an answer to a few MiB.
const topicsPerRequest = 500

const leftOut = "Settings that minikafka does not have, or that concern only the source's machines, are left out"

// changesBehaviour reports a broker's key that an application would notice. None of them holds a secret.
func changesBehaviour(key string) bool {
	return config.IsTopicDefault(key) || slices.Contains([]string{
		"auto.create.topics.enable", "delete.topic.enable", "num.partitions", "default.replication.factor",
		"log.cleaner.enable", "log.retention.check.interval.ms", "socket.request.max.bytes", "fetch.max.bytes",
		"offsets.retention.minutes", "offset.metadata.max.bytes", "producer.id.expiration.ms",
		"transaction.max.timeout.ms", "transactional.id.expiration.ms",
		"group.min.session.timeout.ms", "group.max.session.timeout.ms", "group.max.size",
		"group.consumer.session.timeout.ms", "group.consumer.min.session.timeout.ms",
		"group.consumer.max.session.timeout.ms", "group.consumer.max.size",
		"group.share.record.lock.duration.ms", "group.share.min.record.lock.duration.ms",
		"group.share.max.record.lock.duration.ms", "group.share.delivery.count.limit",
	}, key)
}

// isAboutMachines reports a key, of a topic or a broker, that names the source's brokers or tunes its disks.
func isAboutMachines(key string) bool {
	return slices.ContainsFunc([]string{"throttled", "remote.", "local.retention", "flush.", "preallocate"},
		func(part string) bool { return strings.Contains(key, part) })
}

// description is what the source says of a topic or a broker, without what it marks as sensitive.
type description struct {
	values map[string]string
	own    map[string]bool // The keys that are set on the topic itself.
	err    error
}

func descriptionOf(r kmsg.DescribeConfigsResponseResource) description {
	d := description{values: map[string]string{}, own: map[string]bool{}, err: kerr.ErrorForCode(r.ErrorCode)}
	for _, c := range r.Configs {
		d.own[c.Name] = c.Source == kmsg.ConfigSourceDynamicTopicConfig
		if c.Value != nil && !c.IsSensitive {
			d.values[c.Name] = *c.Value
		}
	}
	for _, prefix := range []string{"message.timestamp.", "log.message.timestamp."} { // Kafka 3.6 split one key in two.
		both, isOld := d.values[prefix+"difference.max.ms"]
		for _, key := range []string{prefix + "before.max.ms", prefix + "after.max.ms"} {
			if value, isNew := d.values[key]; isOld && (!isNew || value == noLimit) {
				d.values[key] = both
			}
		}
		delete(d.own, prefix+"difference.max.ms")
	}
	return d
}

const noLimit = "9223372036854775807"

func (c *cloner) describe(ctx context.Context, kind kmsg.ConfigResourceType, names []string,
) (map[string]description, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	described := map[string]description{}
	for _, name := range names {
		request.Resources = append(request.Resources,
			kmsg.DescribeConfigsRequestResource{ResourceType: kind, ResourceName: name})
		described[name] = description{err: errors.New("it left them out of its answer")}
	}
	answer, err := request.RequestWith(ctx, c.cluster)
	if err != nil {
		return nil, c.cluster.Explain(err)
	}
	for _, r := range answer.Resources {
		described[r.ResourceName] = descriptionOf(r)
	}
	return described, nil
}

func whyUnknown(err error) string {
	switch {
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return "the user lacks the permission DescribeConfigs on the topic"
	case errors.Is(err, kerr.ClusterAuthorizationFailed):
		return "the user lacks the permission DescribeConfigs on the cluster"
	}
	return "the source did not tell them (" + err.Error() + ")"
}

func (c *cloner) readSettings(ctx context.Context) error {
	if err := c.readBrokerSettings(ctx); err != nil {
		return err
	}
	c.makeRoomForPartitions()
	inherited := valuesOf(c.defaults.Layers(nil, nil).DescribeTopic(nil))
	done := 0
	for some := range slices.Chunk(c.topics, topicsPerRequest) {
		var names []string
		for _, t := range some {
			names = append(names, t.Name)
		}
		described, err := c.describe(ctx, kmsg.ConfigResourceTypeTopic, names)
		if err != nil {
			return err
		}
		for _, t := range some {
			c.takeTopicSettings(t, described[t.Name], inherited)
		}
		done += len(some)
		c.progress.Showf("read the settings of %d of %d topics", done, len(c.topics))
	}
	return nil
}

func valuesOf(entries []config.Entry) map[string]string {
	values := map[string]string{}
	for _, e := range entries {
		if !e.NoEffect {
			values[e.Key] = e.Value
		}
	}
	return values
}

// readBrokerSettings asks one broker, and takes the values that differ from minikafka's defaults.
func (c *cloner) readBrokerSettings(ctx context.Context) error {
	id := strconv.Itoa(int(c.broker))
	described, err := c.describe(ctx, kmsg.ConfigResourceTypeBroker, []string{id})
	if err != nil {
		return err
	}
	if err := described[id].err; err != nil {
		c.note("The brokers' defaults are unknown, since " + whyUnknown(err) + ". Each topic has what it inherits from them")
	}
	wanted := map[string]string{}
	for key, ours := range valuesOf(config.Defaults().DescribeBroker()) {
		value, told := described[id].values[key]
		if key == "min.insync.replicas" || key == "default.replication.factor" {
			value = atMost(value, c.Brokers)
		}
		if told && value != ours && changesBehaviour(key) && !isAboutMachines(key) {
			wanted[key] = value
		}
	}
	c.settings = wanted
	if c.defaults, err = load(wanted); err == nil {
		return nil
	}
	c.settings = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		c.settings[key] = wanted[key]
		if _, err := load(c.settings); err != nil {
			delete(c.settings, key)
			c.note(refused, key)
		}
	}
	c.defaults, err = load(c.settings)
	return err
}

const refused = "Settings whose values minikafka does not accept are left out"

func load(settings map[string]string) (*config.Static, error) {
	var sources config.Sources
	for key, value := range settings {
		sources.Base = append(sources.Base, config.Setting{Key: key, Value: value})
	}
	return config.Load(sources)
}

func atMost(value string, limit int) string {
	if number, err := strconv.Atoi(value); err == nil && number > limit {
		return strconv.Itoa(limit)
	}
	return value
}

// takeTopicSettings takes those that are set on the topic, and those that it would not inherit in the copy.
func (c *cloner) takeTopicSettings(t *topic, d description, inherited map[string]string) {
	if d.err != nil {
		c.note("The settings of these topics are unknown, since "+whyUnknown(d.err), t.Name)
	}
	for key, own := range d.own {
		if _, known := inherited[key]; own && (!known || isAboutMachines(key)) {
			c.note(leftOut, key)
		}
	}
	for key, ours := range inherited {
		value, told := d.values[key]
		if key == "min.insync.replicas" {
			value = atMost(value, int(t.ReplicationFactor))
		}
		switch {
		case !told, isAboutMachines(key), value == ours && !d.own[key]:
		case config.CheckTopic(map[string]string{key: value}) != nil:
			c.note(refused, key)
		default:
			t.Configs[key] = value
		}
	}
}

// makeRoomForPartitions raises minikafka's own limit for a source that comes near it.
func (c *cloner) makeRoomForPartitions() {
	needed := 10_000 // For the internal topics, and those that the user makes.
	for _, t := range c.topics {
		needed += int(t.Partitions)
	}
	if needed > c.defaults.Broker().MaxPartitions {
		c.settings["minikafka.max.partitions"] = strconv.Itoa(needed)
	}
}
