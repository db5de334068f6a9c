//go:build unix && long

package tools

import (
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func TestShareGroupsResetsDescribesAndDeletes(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic, group := e.Topic(1, 1), e.Name()
	script.Fill(e, topic, 0, script.Numbers(0, 3)...)
	script.Run(e, "kafka-share-groups.sh --reset-offsets --to-earliest --execute --group %s --topic %s", group, topic)
	out := script.Run(e, "kafka-console-share-consumer.sh --topic %s --group %s --max-messages 3", topic, group)
	script.Same(t, "records", script.Lines(out), script.Numbers(0, 3)...)
	script.Fill(e, topic, 0, "later")
	out = script.Run(e, "kafka-share-groups.sh --describe --group %s", group)
	script.Same(t, "offsets", script.Table(out, "TOPIC", "START-OFFSET", "LAG"), topic+" 3 1")
	script.Mentions(t, script.Run(e, "kafka-share-groups.sh --delete-offsets --group %s --topic %s", group, topic), "Successful")
	script.Mentions(t, script.Run(e, "kafka-share-groups.sh --delete --group %s", group), "was successful")
}
