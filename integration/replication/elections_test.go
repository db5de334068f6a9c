//go:build unix && long

package replication

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/replication/rig"
)

// strand commits "a" on nodes 2 and 3 and "b" on node 2 alone, then leaves only node 3 running.
func strand(r *rig.Rig, topics ...string) {
	r.T.Helper()
	for _, topic := range topics {
		r.Write(2, topic, rig.AcksAll, rig.Batch("a"))
	}
	r.Pause(3)
	for _, topic := range topics {
		r.Await(topic, 2, 2)
		r.Write(2, topic, rig.AcksAll, rig.Batch("b"))
	}
	r.Pause(2)
	r.Resume(3)
}

func TestAPartitionStaysOfflineRatherThanElectAStaleReplica(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3))
	strand(r, topic)
	offline := r.Await(topic, rig.Nobody)
	kit.Code(t, "Metadata", offline.ErrorCode, kerr.LeaderNotAvailable)
	kit.Must(t, rig.Want("offline replicas", offline.OfflineReplicas, rig.On(2)))
	kit.Code(t, "write to the stale replica", r.Produce(3, topic, rig.Batch("stray")).ErrorCode, kerr.NotLeaderForPartition)
	kit.Throughout(t, 2*time.Second, func() error { return rig.Want("leader", r.Partitions(topic)[0].Leader, rig.Nobody) })

	r.Resume(2)
	r.Await(topic, 2, 2, 3)
	kit.Equal(t, "records", r.Read(2, topic), "a b")
	r.AwaitStored(topic, "a b", 2, 3)
}

func TestAStaleReplicaLeadsWhenUncleanElectionIsEnabledOrRequested(t *testing.T) {
	r := rig.FourBrokers(t)
	enabled, requested := r.Place(rig.On(2, 3), "unclean.leader.election.enable=true"), r.Place(rig.On(2, 3))
	kit.Code(t, "unclean election with a live leader", r.Elect(rig.Unclean, requested), kerr.ElectionNotNeeded)
	strand(r, enabled, requested)
	r.Await(enabled, 3, 3)
	r.Await(requested, rig.Nobody)
	kit.Code(t, "unclean election", r.Elect(rig.Unclean, requested), nil)
	r.Await(requested, 3, 3)
	for _, topic := range []string{enabled, requested} {
		r.Write(3, topic, rig.AcksAll, rig.Batch("c"))
		kit.Equal(t, "records", r.Read(3, topic), "a c")
	}

	r.Resume(2) // It has to give up a record below its own high watermark.
	for _, topic := range []string{enabled, requested} {
		r.Await(topic, 3, 2, 3)
		r.AwaitStored(topic, "a c", 2, 3)
	}
}

func TestReplicasThatLeaveAnISRBelowItsMinimumRemainEligibleToLead(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 4, 3), "min.insync.replicas=2")
	eligible := func(when string, want ...int32) {
		t.Helper()
		req := kmsg.NewPtrDescribeTopicPartitionsRequest()
		req.Topics = []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: topic}}
		p := kit.Do[*kmsg.DescribeTopicPartitionsResponse](r.Env, 1, req).Topics[0].Partitions[0]
		kit.Must(t, rig.Want("eligible leader replicas "+when, rig.Sorted(p.EligibleLeaderReplicas), want))
	}
	r.Pause(4)
	r.Await(topic, 2, 2, 3)
	eligible("with the ISR at its minimum")
	r.Write(2, topic, rig.AcksAll, rig.Batch("a"))
	r.Pause(3)
	r.Await(topic, 2, 2)
	eligible("with the ISR below it", 3)

	r.Pause(2)
	r.Resume(4) // It comes before node 3 in the assignment, but lacks a committed record.
	r.Await(topic, rig.Nobody)
	eligible("with no leader", 2, 3)
	r.Resume(3)
	r.Await(topic, 3, 3, 4)
	eligible("with the ISR back at its minimum")
	r.AwaitRead(3, topic, "a")
}

func TestAPreferredElectionReturnsLeadershipToTheFirstReplica(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3))
	kit.Code(t, "while it leads", r.Elect(rig.Preferred, topic), kerr.ElectionNotNeeded)
	r.Pause(2)
	r.Await(topic, 3, 3)
	r.Write(3, topic, rig.AcksAll, rig.Batch("a"))
	kit.Code(t, "while it is away", r.Elect(rig.Preferred, topic), kerr.PreferredLeaderNotAvailable)

	r.Resume(2)
	r.Await(topic, 3, 2, 3)
	kit.Code(t, "once it is in sync", r.Elect(rig.Preferred, topic), nil)
	r.Await(topic, 2, 2, 3)
	kit.Equal(t, "records", r.Read(2, topic), "a")
	kit.Code(t, "write to the former leader", r.Produce(3, topic, rig.Batch("stray")).ErrorCode, kerr.NotLeaderForPartition)
}
