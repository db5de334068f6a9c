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

func TestKillingTheLeaderKeepsEveryAckedRecordAndStartsANewEpoch(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3, 4), "min.insync.replicas=2")
	before := r.Partitions(topic)[0]
	r.Write(2, topic, rig.AcksAll, rig.Batch("a b"), rig.Batch("c"))
	r.Kill(2) // The followers may not have heard yet that the last batch is committed.

	after := r.Await(topic, rig.Anybody, 3, 4)
	kit.Equal(t, "records, before any new write", r.Read(after.Leader, topic), "a b c")
	if after.LeaderEpoch <= before.LeaderEpoch {
		t.Errorf("leader epoch went from %d to %d", before.LeaderEpoch, after.LeaderEpoch)
	}
	r.Write(after.Leader, topic, rig.AcksAll, rig.Batch("d"))
	var epochs []int32
	for _, record := range r.ReadAll(after.Leader, topic) {
		epochs = append(epochs, record.LeaderEpoch)
	}
	old := before.LeaderEpoch
	kit.Must(t, rig.Want("epochs of the records", epochs, []int32{old, old, old, after.LeaderEpoch}))

	// Consumers ask where their last epoch ended to learn whether they read anything that was lost.
	end := kit.Do[*kmsg.OffsetForLeaderEpochResponse](r.Env, after.Leader, &kmsg.OffsetForLeaderEpochRequest{
		Version: 4, ReplicaID: -1, Topics: []kmsg.OffsetForLeaderEpochRequestTopic{{
			Topic: topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{{CurrentLeaderEpoch: after.LeaderEpoch, LeaderEpoch: old}},
		}},
	}).Topics[0].Partitions[0]
	kit.Code(t, "OffsetForLeaderEpoch", end.ErrorCode, nil)
	kit.Equal(t, "end of the old epoch", end.EndOffset, 3)
	for epoch, want := range map[int32]*kerr.Error{old: kerr.FencedLeaderEpoch, after.LeaderEpoch: nil, after.LeaderEpoch + 10: kerr.UnknownLeaderEpoch} {
		req := kit.FetchRequest(topic, 0, 0)
		req.Topics[0].Partitions[0].CurrentLeaderEpoch = epoch
		kit.Code(t, "fetch that names an epoch", kit.Do[*kmsg.FetchResponse](r.Env, after.Leader, req).Topics[0].Partitions[0].ErrorCode, want)
	}

	r.Start(2)
	r.Await(topic, after.Leader, 2, 3, 4)
	r.AwaitStored(topic, "a b c d", 2, 3, 4)
}

func TestAStoppingLeaderHandsOverWithoutWaitingToBeMissed(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3, 4), "min.insync.replicas=2")
	r.Write(2, topic, rig.AcksAll, rig.Batch("a"))
	r.Stop(2)
	for deadline := time.Now().Add(rig.Detection / 2); r.Partitions(topic)[0].Leader == 2; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("node 2 is still the leader %v after it exited", rig.Detection/2)
		}
	}
	leader := r.Await(topic, rig.Anybody, 3, 4).Leader
	r.Write(leader, topic, rig.AcksAll, rig.Batch("b"))
	kit.Equal(t, "records", r.Read(leader, topic), "a b")
}

// Below min.insync.replicas nothing is committed, so the follower that left the ISR is still fit to lead.
func TestAReturningLeaderCutsOffItsUnreplicatedTail(t *testing.T) {
	r := rig.FourBrokers(t)
	longer, shorter := r.Place(rig.On(2, 3), "min.insync.replicas=2"), r.Place(rig.On(2, 3), "min.insync.replicas=2", rig.SmallSegments)
	r.Write(2, longer, rig.AcksAll, rig.Batch("a"))
	r.Write(2, shorter, rig.AcksAll, rig.Batch("a"))
	time.Sleep(1200 * time.Millisecond) // The follower learns the high watermark from its next fetch.
	r.Pause(3)
	r.Await(longer, 2, 2)
	r.Await(shorter, 2, 2)
	r.Write(2, longer, rig.AcksLeader, rig.Batch("lost"))
	r.Write(2, shorter, rig.AcksLeader, rig.Big("lost1"), rig.Big("lost2"), rig.Big("lost3"))
	r.AwaitStored(longer, "a lost", 2)
	r.AwaitStored(shorter, "a lost1 lost2 lost3", 2)
	r.Kill(2)

	r.Resume(3)
	r.Await(longer, 3, 3)
	r.Await(shorter, 3, 3)
	r.Write(3, longer, rig.AcksLeader, rig.Batch("b"), rig.Batch("c"))
	r.Write(3, shorter, rig.AcksLeader, rig.Batch("b"))
	r.Start(2)
	for topic, keys := range map[string]string{longer: "a b c", shorter: "a b"} {
		r.Await(topic, 3, 2, 3)
		r.AwaitStored(topic, keys, 2, 3)
		r.AwaitRead(3, topic, keys)
	}
}

func TestAnIdempotentRetryToTheNextLeaderIsNotWrittenTwice(t *testing.T) {
	r := rig.FourBrokers(t)
	topic, producer := r.Place(rig.On(2, 3, 4), "min.insync.replicas=2"), r.ProducerID()
	first, second := rig.Sequenced(producer, 0, "a b"), rig.Sequenced(producer, 2, "c")
	r.Write(2, topic, rig.AcksAll, first, second)
	r.Pause(2)
	leader := r.Await(topic, rig.Anybody, 3, 4).Leader

	var offsets []int64
	for _, batch := range [][]byte{first, second, rig.Sequenced(producer, 3, "d")} {
		written := r.Produce(leader, topic, batch)
		kit.Code(t, "produce", written.ErrorCode, nil)
		offsets = append(offsets, written.BaseOffset)
	}
	kit.Must(t, rig.Want("offsets of two retries and a new batch", offsets, []int64{0, 2, 3}))
	kit.Equal(t, "records", r.Read(leader, topic), "a b c d")
}
