//go:build unix

package wire

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// endOfEpoch asks where an epoch ends, as a consumer that believes the leader to be in epoch current.
func endOfEpoch(e *kit.Env, version int16, topic string, current, epoch int32) kmsg.OffsetForLeaderEpochResponseTopicPartition {
	e.T.Helper()
	req := kmsg.NewPtrOffsetForLeaderEpochRequest()
	req.Version, req.ReplicaID = version, -1
	req.Topics = []kmsg.OffsetForLeaderEpochRequestTopic{{
		Topic: topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{{CurrentLeaderEpoch: current, LeaderEpoch: epoch}},
	}}
	return kit.Do[*kmsg.OffsetForLeaderEpochResponse](e, 1, req).Topics[0].Partitions[0]
}

// claimEpoch checks the answer of each request that states which epoch the client believes the leader to be in.
func claimEpoch(e *kit.Env, topic string, claimed int32, want *kerr.Error) {
	e.T.Helper()
	read := kit.FetchRequest(topic, 0, 0)
	read.Topics[0].Partitions[0].CurrentLeaderEpoch = claimed
	p := fetch(e, read)
	kit.Code(e.T, "fetch", p.ErrorCode, want)
	kit.Equal(e.T, "fetch returns records", len(p.RecordBatches) > 0, want == nil)
	list := kit.ListOffsetsRequest(topic, 0, latest)
	list.Topics[0].Partitions[0].CurrentLeaderEpoch = claimed
	kit.Code(e.T, "list offsets", kit.Do[*kmsg.ListOffsetsResponse](e, 1, list).Topics[0].Partitions[0].ErrorCode, want)
	kit.Code(e.T, "offset for leader epoch", endOfEpoch(e, 4, topic, claimed, 0).ErrorCode, want)
}

func TestARequestFromALaterLeaderEpochIsRefusedAsUnknown(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	write(e, topic, letters("a"))
	epoch := leaderEpoch(e, topic)
	claimEpoch(e, topic, -1, nil)
	claimEpoch(e, topic, epoch, nil)
	claimEpoch(e, topic, epoch+1, kerr.UnknownLeaderEpoch)
}

func TestTheCurrentEpochEndsAtTheLogEndAndALaterOneHasNoEnd(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	epoch := leaderEpoch(e, topic)
	kit.Equal(t, "end before any write", endOfEpoch(e, 4, topic, epoch, epoch).EndOffset, 0)
	write(e, topic, letters("abc"))
	kit.Equal(t, "epoch stamped on the batch", storedBatch(e, topic, 0).PartitionLeaderEpoch, epoch)
	everyVersion(t, e, kmsg.OffsetForLeaderEpoch, 2, func(t *testing.T, e *kit.Env, v int16) {
		p := endOfEpoch(e, v, topic, epoch, epoch)
		kit.Code(t, "current epoch", p.ErrorCode, nil)
		kit.Equal(t, "its epoch", p.LeaderEpoch, epoch)
		kit.Equal(t, "its end", p.EndOffset, 3)
		p = endOfEpoch(e, v, topic, epoch, epoch+1)
		kit.Code(t, "later epoch", p.ErrorCode, nil)
		kit.Equal(t, "its epoch", p.LeaderEpoch, -1)
		kit.Equal(t, "its end", p.EndOffset, -1)
	})
}

// A crash may lose the log's tail. The new epoch is how a consumer comes to check its position (KIP-320).
func TestAfterACrashANewEpochBeginsAndTheOldOneIsFenced(t *testing.T) {
	e := kit.Fresh(t, cluster.Options{})
	topic := e.Topic(1, 1)
	write(e, topic, letters("abc"))
	old := leaderEpoch(e, topic)
	e.Node(1).Kill()
	relaunch(e, topic)
	write(e, topic, letters("de"))
	current := leaderEpoch(e, topic)
	if current <= old {
		t.Fatalf("leader epoch went from %d to %d", old, current)
	}
	claimEpoch(e, topic, old, kerr.FencedLeaderEpoch)
	claimEpoch(e, topic, current, nil)
	kit.Equal(t, "epoch of the old batch", storedBatch(e, topic, 0).PartitionLeaderEpoch, old)
	kit.Equal(t, "epoch of the new batch", storedBatch(e, topic, 3).PartitionLeaderEpoch, current)
	kit.Equal(t, "epoch of the earliest offset", e.ListOffset(1, topic, earliest).LeaderEpoch, old)
	p := endOfEpoch(e, 4, topic, current, old)
	kit.Equal(t, "epoch found", p.LeaderEpoch, old)
	kit.Equal(t, "end of the old epoch", p.EndOffset, 3)
	kit.Equal(t, "end of the new epoch", endOfEpoch(e, 4, topic, current, current).EndOffset, 5)
}
