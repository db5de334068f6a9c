//go:build unix && long

package runbook

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

// Not parallel: the throttle is a broker setting.
func TestReassigningWithAThrottleDrainsANodeAndVerifyClearsTheThrottle(t *testing.T) {
	e := kit.Shared(t)
	const topic = "draining"
	create(e, topic, "--replica-assignment 1:2,3:1")
	script.Fill(e, topic, 0, script.Numbers(0, 500)...)
	script.Fill(e, topic, 1, script.Numbers(500, 1000)...)

	// It prints the current assignment and then the proposed one.
	out := script.Run(e, "kafka-reassign-partitions.sh --generate --broker-list 2,3 --topics-to-move-json-file %s",
		script.File(e, `{"version":1,"topics":[{"topic":%q}]}`, topic))
	script.Mentions(t, out, `"partition":0,"replicas":[1,2]`, `"partition":1,"replicas":[3,1]`)
	_, proposed, _ := strings.Cut(out, "Proposed partition reassignment configuration")
	plan := script.File(e, "%s", proposed)

	out = script.Run(e, "kafka-reassign-partitions.sh --execute --throttle 5000000 --reassignment-json-file %s", plan)
	script.Mentions(t, out, "Successfully started partition reassignments for draining-0,draining-1")
	for _, n := range e.Nodes {
		everyPartition(e, n.ID, topic, func(p kmsg.MetadataResponseTopicPartition) bool {
			return len(p.Replicas) == 2 && len(p.ISR) == 2 && !slices.Contains(p.Replicas, 1) && p.Leader > 1
		})
	}
	throttles := func(want ...string) {
		t.Helper()
		script.Everywhere(e, func(node int32) error {
			found, err := e.Admin.DescribeBrokerConfigs(e.Ctx, node)
			kit.Must(t, err)
			var got []string
			for _, c := range found[0].Configs {
				if c.Source == kmsg.ConfigSourceDynamicBrokerConfig {
					got = append(got, c.Key+"="+c.MaybeValue())
				}
			}
			return script.Differ(fmt.Sprint("settings of node ", node), script.Sorted(got), want...)
		})
	}
	throttles("follower.replication.throttled.rate=5000000", "leader.replication.throttled.rate=5000000")

	out = script.Run(e, "kafka-reassign-partitions.sh --verify --reassignment-json-file %s", plan)
	script.Mentions(t, out, "draining-0 is completed", "draining-1 is completed", "Clearing topic-level throttles")
	throttles()
	overrides(e, topic)

	script.Same(t, "records", script.Sorted(script.Values(script.Committed(e, topic))), script.Sorted(script.Numbers(0, 1000))...)
	kit.Eventually(t, func() error {
		left, _ := filepath.Glob(filepath.Join(e.Node(1).DataDir, topic+"-*"))
		return script.Differ("folders on the drained node", left)
	})
}
