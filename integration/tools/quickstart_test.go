//go:build unix && long

package tools

import (
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

// The first five commands that a newcomer types.
func TestQuickstart(t *testing.T) {
	e := kit.Shared(t)
	topic := e.Name()

	script.Mentions(t, script.Run(e, "kafka-topics.sh --create --topic %s", topic), "Created topic "+topic)
	script.Run(e, "kafka-configs.sh --alter --entity-type topics --entity-name %s --add-config retention.ms=3600000", topic)

	out := script.Run(e, "kafka-configs.sh --describe --entity-type topics --entity-name %s", topic)
	script.Same(t, "overrides", script.Configs(out), "retention.ms=3600000")

	script.Pipe(e, "first\nsecond\nthird\n", "kafka-console-producer.sh --topic %s", topic)
	script.Same(t, "records", script.Consume(e, 3, "--topic %s --from-beginning", topic), "first", "second", "third")
}
