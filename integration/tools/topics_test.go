//go:build unix && long

package tools

import (
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func TestTopicsCreatesListsGrowsAndDeletesATopic(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic := e.Name()
	listed := func() []string { return script.Having(topic, script.Lines(script.Run(e, "kafka-topics.sh --list"))) }

	script.Run(e, "kafka-topics.sh --create --topic %s --partitions 2 --replication-factor 1 --config cleanup.policy=compact", topic)
	known(e, topic, 2)
	script.Same(t, "list", listed(), topic)

	script.Run(e, "kafka-topics.sh --alter --topic %s --partitions 3", topic)
	known(e, topic, 3)
	out := script.Run(e, "kafka-topics.sh --describe --topic %s", topic)
	script.Same(t, "summary", script.Described(out, "Topic", "PartitionCount", "ReplicationFactor"), topic+" 3 1")
	script.Same(t, "partitions", script.Described(out, "Partition", "Leader", "Replicas", "Isr"), "0 1 1 1", "1 1 1 1", "2 1 1 1")
	script.Mentions(t, out, "TopicId: ", "cleanup.policy=compact")

	script.Run(e, "kafka-topics.sh --delete --topic %s", topic)
	known(e, topic, 0)
	script.Same(t, "list after the deletion", listed())
}

// The script names the exception that the broker's error code stands for.
func TestTopicsReportsTheBrokersRefusals(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	existing, absent := e.Topic(2, 1), e.Name()
	for _, c := range []struct {
		options string
		want    []string
	}{
		{"--create --topic " + existing, []string{"TopicExistsException"}},
		{"--create --topic no/slashes", []string{"InvalidTopicException"}},
		{"--create --replication-factor 2 --topic " + absent, []string{"InvalidReplicationFactorException"}},
		{"--create --config cleanup-policy=compact --topic " + absent, []string{"InvalidConfigurationException", "cleanup-policy"}},
		{"--alter --partitions 1 --topic " + existing, []string{"InvalidPartitionsException"}},
		{"--describe --topic " + absent, []string{"does not exist"}},
	} {
		script.Mentions(t, script.Refused(e, "kafka-topics.sh %s", c.options), c.want...)
	}
	script.Run(e, "kafka-topics.sh --create --if-not-exists --partitions 5 --topic %s", existing)
	known(e, existing, 2)
	known(e, absent, 0)
}
