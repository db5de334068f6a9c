//go:build unix && long

package replication

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/replication/rig"
)

// hidden is an error if a consumer of node 2 can learn of anything past the high watermark.
func hidden(r *rig.Rig, topic string, watermark int64) error {
	fetched := r.Fetch(2, topic, watermark)
	return errors.Join(
		kerr.ErrorForCode(fetched.ErrorCode),
		rig.Want("high watermark", fetched.HighWatermark, watermark),
		rig.Want("bytes fetched at the high watermark", len(fetched.RecordBatches), 0),
		rig.Want("end offset", r.ListOffset(2, topic, -1).Offset, watermark),
	)
}

// Two of the three replicas have the record, which meets min.insync.replicas and is still not enough.
func TestARecordIsNeitherAckedNorVisibleUntilTheWholeISRHasIt(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3, 4), "min.insync.replicas=2")
	r.Write(2, topic, rig.AcksAll, rig.Batch("a"))
	r.Pause(4)
	kit.Code(t, "acks=all", r.Send(2, topic, rig.AcksAll, 500*time.Millisecond, rig.Batch("b")).ErrorCode, kerr.RequestTimedOut)
	r.Write(2, topic, rig.AcksLeader, rig.Batch("c"))
	kit.Must(t, hidden(r, topic, 1))
	kit.Equal(t, "batches fetched from the start", len(kit.Batches(r.Fetch(2, topic, 0).RecordBatches)), 1)

	r.Resume(4)
	r.AwaitRead(2, topic, "a b c") // A timeout does not undo the write.
}

// Nothing else is written, so the shrink itself has to move the high watermark.
func TestAWaitingWriteIsAckedOnceTheStalledFollowerLeavesTheISR(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3, 4), "min.insync.replicas=2")
	r.Pause(4)
	r.Write(2, topic, rig.AcksAll, rig.Batch("a"))
	kit.Equal(t, "records", r.Read(2, topic), "a")
	kit.Must(t, rig.Want("replicas", r.Await(topic, 2, 2, 3).Replicas, rig.On(2, 3, 4)))

	r.Write(2, topic, rig.AcksAll, rig.Batch("b"))
	r.Resume(4)
	r.Await(topic, 2, 2, 3, 4)
	kit.Equal(t, "records on the follower once it is back in the ISR", r.StoredKeys(4, topic), "a b")
}

func TestBelowMinISRAcksAllIsRefusedAndOtherWritesStayInvisible(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3), "min.insync.replicas=2")
	r.Write(2, topic, rig.AcksAll, rig.Batch("a"))
	r.Pause(3)
	r.Await(topic, 2, 2)

	kit.Code(t, "acks=all", r.Produce(2, topic, rig.Batch("refused")).ErrorCode, kerr.NotEnoughReplicas)
	accepted := r.Send(2, topic, rig.AcksLeader, time.Second, rig.Batch("b"))
	kit.Code(t, "acks=1", accepted.ErrorCode, nil)
	kit.Equal(t, "its offset, as the refused batch took none", accepted.BaseOffset, 1)
	kit.Throughout(t, time.Second, func() error { return hidden(r, topic, 1) })
	kit.Equal(t, "records", r.Read(2, topic), "a")

	r.Resume(3)
	r.AwaitRead(2, topic, "a b")
	r.Await(topic, 2, 2, 3)
	r.Write(2, topic, rig.AcksAll, rig.Batch("c"))
}

func TestMinISRIsCappedAtTheReplicationFactor(t *testing.T) {
	r := rig.FourBrokers(t)
	for _, replicas := range [][]int32{{2}, {2, 3}} {
		topic := r.Place(replicas, "min.insync.replicas=3")
		r.Write(2, topic, rig.AcksAll, rig.Batch("a"))
		kit.Equal(t, "records", r.Read(2, topic), "a")
	}
}

func TestAChangeOfMinISRAppliesWithoutARestart(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3, 4), "min.insync.replicas=2")
	r.Pause(4)
	r.Await(topic, 2, 2, 3)
	r.Write(2, topic, rig.AcksAll, rig.Batch("a"))

	r.Configure(1, topic, "min.insync.replicas", "3")
	kit.Code(t, "acks=all after raising it", r.Produce(2, topic, rig.Batch("refused")).ErrorCode, kerr.NotEnoughReplicas)
	r.Configure(1, topic, "min.insync.replicas", "2")
	r.Write(2, topic, rig.AcksAll, rig.Batch("b"))
	kit.Equal(t, "records", r.Read(2, topic), "a b")
}

func TestRetentionStopsAtTheHighWatermark(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3), "min.insync.replicas=2", rig.SmallSegments)
	r.Write(2, topic, rig.AcksAll, rig.Big("a"))
	r.Pause(3)
	r.Await(topic, 2, 2)
	r.Write(2, topic, rig.AcksLeader, rig.Big("b"), rig.Big("c"), rig.Big("d"))

	r.Configure(1, topic, "retention.ms", "1")
	r.AwaitStored(topic, "b c d", 2)
	kit.Throughout(t, 2*time.Second, func() error { return rig.Want("log start", r.ListOffset(2, topic, -2).Offset, 1) })

	r.Configure(1, topic, "retention.ms", "-1")
	r.Resume(3)
	r.AwaitRead(2, topic, "b c d")
}
