//go:build unix && long

package runbook

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

// Not parallel: it stops a node of the shared cluster.
func TestAnOperatorFindsWhatAStoppedNodeHeldAndMovesLeadersBack(t *testing.T) {
	e := kit.Shared(t)
	create(e, "outage-strict", "--replica-assignment 1:2:3 --config min.insync.replicas=3")
	create(e, "outage-usual", "--replica-assignment 3:1:2,1:2:3 --config min.insync.replicas=2")
	create(e, "outage-spared", "--replica-assignment 1:2")
	create(e, "outage-single", "--replica-assignment 3")
	script.Fill(e, "outage-usual", 0, "before")
	report := func(option string) []string {
		t.Helper()
		return script.Sorted(script.Described(script.Run(e, "kafka-topics.sh --describe --topic outage-.* %s", option), "Topic", "Partition"))
	}

	kit.Must(t, e.Node(3).Stop())
	stopped := true
	restart := func() {
		if stopped {
			stopped = false
			kit.Must(t, e.Node(3).Launch())
			kit.Must(t, e.WaitReady())
		}
	}
	defer restart()
	for _, node := range []int32{1, 2} {
		for _, topic := range []string{"outage-strict", "outage-usual"} {
			everyPartition(e, node, topic, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader > 0 && !slices.Contains(p.ISR, 3) })
		}
		everyPartition(e, node, "outage-single", func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader == -1 })
	}

	// Whether a partition's last replica stays in its ISR while offline is up to the broker.
	under := slices.DeleteFunc(report("--under-replicated-partitions"), func(p string) bool { return p == "outage-single 0" })
	script.Same(t, "under-replicated", under, "outage-strict 0", "outage-usual 0", "outage-usual 1")
	script.Same(t, "under min ISR", report("--under-min-isr-partitions"), "outage-single 0", "outage-strict 0")
	script.Same(t, "unavailable", report("--unavailable-partitions"), "outage-single 0")

	_, stderr, _ := script.Try(e, "refused\n", "kafka-console-producer.sh --topic outage-strict")
	script.Mentions(t, stderr, "NotEnoughReplicasException")
	script.Fill(e, "outage-usual", 0, "during")

	restart()
	for _, topic := range []string{"outage-strict", "outage-usual", "outage-single"} {
		inSync(e, topic)
	}
	script.Same(t, "under-replicated after the restart", report("--under-replicated-partitions"))

	const elect = "kafka-leader-election.sh --election-type preferred --topic outage-usual --partition 0"
	script.Mentions(t, script.Run(e, elect), "Successfully completed leader election (PREFERRED) for partitions outage-usual-0")
	for _, n := range e.Nodes {
		everyPartition(e, n.ID, "outage-usual", func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition != 0 || p.Leader == 3 })
	}
	script.Mentions(t, script.Run(e, elect), "Valid replica already elected for partitions outage-usual-0")
	script.Same(t, "records on the returned leader", script.Consume(e, 2, "--topic outage-usual --partition 0 --offset earliest"), "before", "during")
	script.Same(t, "refused records", script.Values(script.Committed(e, "outage-strict")))
}

func TestMetadataQuorumShowsOneLeaderAmongThreeVoters(t *testing.T) {
	e := kit.Shared(t)
	metadata, err := e.Admin.BrokerMetadata(e.Ctx)
	kit.Must(t, err)

	status := script.Run(e, "kafka-metadata-quorum.sh describe --status")
	script.Same(t, "cluster id", script.Described(status, "ClusterId"), metadata.Cluster)
	if leader := strings.Join(script.Described(status, "LeaderId"), ""); !slices.Contains([]string{"1", "2", "3"}, leader) {
		t.Errorf("the leader is %q, want one of the voters", leader)
	}
	for _, n := range e.Nodes {
		script.Mentions(t, strings.Join(script.Described(status, "CurrentVoters"), ""), fmt.Sprintf(`"id": %d`, n.ID))
	}

	replication := script.Run(e, "kafka-metadata-quorum.sh describe --replication")
	script.Same(t, "nodes", script.Table(replication, "NodeId"), "1", "2", "3")
	script.Same(t, "roles", script.Table(replication, "Status"), "Follower", "Follower", "Leader")
	for _, end := range script.Table(replication, "LogEndOffset") {
		if end == "0" || strings.HasPrefix(end, "-") {
			t.Errorf("a voter's log ends at %s, want it to hold the brokers' registrations", end)
		}
	}
}
