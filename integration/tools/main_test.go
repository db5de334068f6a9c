//go:build unix && long

// Package tools drives one node with Kafka's own scripts.
package tools

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func TestMain(m *testing.M) { kit.Main(m, cluster.Options{}) }

// known waits until the node serves that many partitions of a topic. Zero means that it has no such topic.
func known(e *kit.Env, topic string, partitions int) {
	e.T.Helper()
	req := kmsg.NewPtrMetadataRequest()
	req.Version, req.Topics = 9, []kmsg.MetadataRequestTopic{{Topic: &topic}}
	kit.Eventually(e.T, func() error {
		if got := len(kit.Do[*kmsg.MetadataResponse](e, 1, req).Topics[0].Partitions); got != partitions {
			return fmt.Errorf("%s has %d partitions, want %d", topic, got, partitions)
		}
		return nil
	})
}

// shows waits until kafka-configs.sh --describe lists these values for a key, and returns its output.
// A change may be acknowledged just before it is visible.
func shows(e *kit.Env, entity, key string, values ...string) (out string) {
	e.T.Helper()
	var want []string
	for _, value := range values {
		want = append(want, key+"="+value)
	}
	kit.Eventually(e.T, func() error {
		out = script.Run(e, "kafka-configs.sh --describe %s", entity)
		return script.Differ(entity, script.Configs(out, key), want...)
	})
	return out
}
