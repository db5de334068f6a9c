//go:build unix && long

// Package runbook does an operator's everyday work on three nodes, with Kafka's own scripts.
package runbook

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func TestMain(m *testing.M) {
	kit.Main(m, cluster.Options{Nodes: 3, Props: map[string]string{
		// The block that retention guides recommend.
		"log.cleanup.policy":  "delete",
		"log.retention.hours": "168",
		"log.retention.bytes": "1073741824",
		"log.segment.bytes":   "1073741824",
		"log.roll.hours":      "24",
		"log.cleaner.enable":  "true",

		// Minutes by default.
		"log.initial.task.delay.ms":       "500",
		"log.retention.check.interval.ms": "500",
		"log.cleaner.backoff.ms":          "200",
		"log.segment.delete.delay.ms":     "500",

		// Leaders go back only when the operator asks.
		"auto.leader.rebalance.enable": "false",
	}})
}

// create makes a topic with kafka-topics.sh and waits until it is fully replicated. It is deleted with the test.
func create(e *kit.Env, topic, options string) {
	e.T.Helper()
	script.Mentions(e.T, script.Run(e, "kafka-topics.sh --create --topic %s %s", topic, options), "Created topic "+topic)
	e.T.Cleanup(func() { _, _ = e.Admin.DeleteTopic(e.Ctx, topic) })
	inSync(e, topic)
}

// partitions returns a topic's partitions, in order, as one node knows them.
func partitions(e *kit.Env, node int32, topic string) ([]kmsg.MetadataResponseTopicPartition, error) {
	e.T.Helper()
	req := kmsg.NewPtrMetadataRequest()
	req.Version, req.Topics = 9, []kmsg.MetadataRequestTopic{{Topic: &topic}}
	found := kit.Do[*kmsg.MetadataResponse](e, node, req).Topics[0]
	slices.SortFunc(found.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int { return int(a.Partition - b.Partition) })
	return found.Partitions, kerr.ErrorForCode(found.ErrorCode)
}

// everyPartition waits until one node's view of each partition of a topic meets a condition.
func everyPartition(e *kit.Env, node int32, topic string, ok func(kmsg.MetadataResponseTopicPartition) bool) {
	e.T.Helper()
	kit.Eventually(e.T, func() error {
		all, err := partitions(e, node, topic)
		for _, p := range all {
			if !ok(p) {
				return fmt.Errorf("node %d has %s-%d on %v, led by %d, in sync on %v", node, topic, p.Partition, p.Replicas, p.Leader, p.ISR)
			}
		}
		return err
	})
}

func inSync(e *kit.Env, topic string) {
	e.T.Helper()
	for _, n := range e.Nodes {
		everyPartition(e, n.ID, topic, func(p kmsg.MetadataResponseTopicPartition) bool {
			return p.Leader > 0 && len(p.ISR) == len(p.Replicas)
		})
	}
}

// overrides waits until every node has just these settings on the topic, and then checks that kafka-configs.sh shows them.
func overrides(e *kit.Env, topic string, want ...string) string {
	e.T.Helper()
	script.Everywhere(e, func(node int32) error {
		req := kmsg.NewPtrDescribeConfigsRequest()
		req.Version = 4
		req.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic}}
		var got []string
		for _, c := range kit.Do[*kmsg.DescribeConfigsResponse](e, node, req).Resources[0].Configs {
			if c.Source == kmsg.ConfigSourceDynamicTopicConfig && c.Value != nil {
				got = append(got, c.Name+"="+*c.Value)
			}
		}
		return script.Differ(fmt.Sprint("overrides on node ", node), script.Sorted(got), want...)
	})
	out := script.Run(e, "kafka-configs.sh --describe --entity-type topics --entity-name %s", topic)
	script.Same(e.T, "overrides", script.Configs(out), want...)
	return out
}

// starts waits until the first offset of each partition meets a condition.
func starts(e *kit.Env, topic string, ok func(int64) bool) {
	e.T.Helper()
	kit.Eventually(e.T, func() error {
		listed, err := e.Admin.ListStartOffsets(e.Ctx, topic)
		listed.Each(func(o kadm.ListedOffset) {
			if o.Err != nil || !ok(o.Offset) {
				err = fmt.Errorf("%s-%d starts at %d (error: %w)", topic, o.Partition, o.Offset, o.Err)
			}
		})
		return err
	})
}

// kib returns n values of 1 KiB each.
func kib(n int) []string { return slices.Repeat([]string{strings.Repeat("x", 1024)}, n) }
