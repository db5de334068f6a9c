//go:build unix && long

package tools

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func TestConfigsSetsAndDeletesATopicOverride(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	entity := "--entity-type topics --entity-name " + e.Topic(1, 1, "max.message.bytes=2048")

	script.Run(e, "kafka-configs.sh --alter %s --add-config segment.ms=60000 --delete-config max.message.bytes", entity)
	script.Same(t, "overrides", script.Configs(shows(e, entity, "segment.ms", "60000")), "segment.ms=60000")

	// One bad value refuses the whole command.
	out := script.Refused(e, "kafka-configs.sh --alter %s --add-config segment.ms=5,retention.ms=soon", entity)
	script.Mentions(t, out, "InvalidConfigurationException", "retention.ms")

	out = script.Run(e, "kafka-configs.sh --describe --all %s", entity)
	script.Same(t, "values in force", script.Configs(out, "cleanup.policy", "max.message.bytes", "retention.ms", "segment.ms"),
		"cleanup.policy=delete", "max.message.bytes=1048588", "retention.ms=604800000", "segment.ms=60000")
}

// Not parallel: it changes broker settings.
func TestConfigsLayersABrokersSettingOverTheClusterDefault(t *testing.T) {
	e := kit.Shared(t)
	const all, one = "--entity-type brokers --entity-default", "--entity-type brokers --entity-name 1"
	topic := "--all --entity-type topics --entity-name " + e.Topic(1, 1)
	t.Cleanup(func() {
		undo := []kadm.AlterConfig{{Op: kadm.DeleteConfig, Name: "message.max.bytes"}}
		_, _ = e.Admin.AlterBrokerConfigs(e.Ctx, undo)
		_, _ = e.Admin.AlterBrokerConfigs(e.Ctx, undo, 1)
	})

	script.Run(e, "kafka-configs.sh --alter %s --add-config message.max.bytes=2000000", all)
	shows(e, all, "message.max.bytes", "2000000")
	script.Run(e, "kafka-configs.sh --alter %s --add-config message.max.bytes=3000000", one)
	shows(e, one, "message.max.bytes", "3000000")
	script.Same(t, "layers under a topic", script.Synonyms(shows(e, topic, "max.message.bytes", "3000000"), "max.message.bytes"),
		"DYNAMIC_BROKER_CONFIG:message.max.bytes=3000000",
		"DYNAMIC_DEFAULT_BROKER_CONFIG:message.max.bytes=2000000",
		"DEFAULT_CONFIG:message.max.bytes=1048588")

	script.Run(e, "kafka-configs.sh --alter %s --delete-config message.max.bytes", one)
	out := shows(e, "--all "+one, "message.max.bytes", "2000000")
	script.Same(t, "settings from the file", script.Configs(out, "log.dirs", "node.id"), "log.dirs="+e.Node(1).DataDir, "node.id=1")

	script.Mentions(t, script.Refused(e, "kafka-configs.sh --alter %s --add-config node.id=2", one), "node.id")
}

// Every other logger is named after one of Kafka's classes, so only root is required.
func TestConfigsChangesTheRootLoggersLevel(t *testing.T) {
	e := kit.Shared(t)
	const entity = "--entity-type broker-loggers --entity-name 1"
	before := strings.Join(script.Configs(script.Run(e, "kafka-configs.sh --describe %s", entity), "root"), "")
	if before == "" {
		t.Fatal("there is no root logger")
	}
	script.Run(e, "kafka-configs.sh --alter %s --add-config root=ERROR", entity)
	defer script.Run(e, "kafka-configs.sh --alter %s --add-config %s", entity, before)
	shows(e, entity, "root", "ERROR")
}
