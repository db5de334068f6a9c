package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/lab"
)

// addImageTopics adds the topics of the wurstmeister image's KAFKA_CREATE_TOPICS, each as
// NAME:PARTITIONS:REPLICAS[:CLEANUP_POLICY]. A --topic of the same name beats one of them.
func addImageTopics(o *lab.Options) error {
	separators := cmp.Or(os.Getenv("KAFKA_CREATE_TOPICS_SEPARATOR"), ",")
	if strings.Contains(separators, `\n`) { // The image's guide writes a line break as $'\n'.
		separators = ""
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators+" \t\r\n\"'", r) }
	for _, item := range strings.FieldsFunc(os.Getenv("KAFKA_CREATE_TOPICS"), isSeparator) {
		fields := strings.SplitN(item, ":", 4)
		if len(fields) == 4 && !strings.Contains(fields[3], "=") {
			fields[3] = "cleanup.policy=" + fields[3]
		}
		topic, err := lab.ParseTopic(strings.Join(fields, ":"))
		if err != nil {
			return fmt.Errorf("KAFKA_CREATE_TOPICS: %w", err)
		}
		if !slices.ContainsFunc(o.Topics, func(t lab.Topic) bool { return t.Name == topic.Name }) {
			o.Topics = append(o.Topics, fitReplicas(o, topic))
		}
	}
	return nil
}

// fitReplicas spares a start that waits for no other process. In that image too, such a topic does not stop the broker.
func fitReplicas(o *lab.Options, topic lab.Topic) lab.Topic {
	settings, brokers := o.Config.Broker(), max(o.Brokers, 1)
	if settings.IsController && len(settings.Voters) == 1 && int(topic.ReplicationFactor) > brokers {
		o.Logger.Warn(fmt.Sprintf("KAFKA_CREATE_TOPICS: %s gets a replication factor of %d, not %d, "+
			"as no more brokers run in this process", topic.Name, brokers, topic.ReplicationFactor))
		topic.ReplicationFactor = int16(brokers)
	}
	return topic
}
