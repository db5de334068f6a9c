//go:build unix && long

package replication

import (
	"os"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/replication/rig"
)

// The leader alone sets offsets, epochs, append times and compression.
func TestFollowersStoreTheSameBytesAsTheLeader(t *testing.T) {
	r := rig.FourBrokers(t)
	for _, config := range []string{rig.SmallSegments, "message.timestamp.type=LogAppendTime", "compression.type=gzip"} {
		topic := r.Place(rig.On(2, 3, 4), config)
		r.Write(2, topic, rig.AcksAll, rig.Batch("a b c"), rig.Big("d"), rig.Big("e"), rig.Batch("f"))
		r.AwaitStored(topic, "a b c d e f", 2, 3, 4)
	}
}

func TestRetentionFreesTheFollowersDisksToo(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3, 4), rig.SmallSegments)
	r.Write(2, topic, rig.AcksAll, rig.Big("a"), rig.Big("b"), rig.Big("c"), rig.Big("d"))
	r.AwaitStored(topic, "a b c d", 2, 3, 4)
	r.Configure(1, topic, "retention.bytes", "1000000")
	r.AwaitStored(topic, "c d", 2, 3, 4)
}

func TestDeletedRecordsStayDeletedUnderTheNextLeader(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3, 4), rig.SmallSegments)
	r.Write(2, topic, rig.AcksAll, rig.Big("a"), rig.Big("b"), rig.Batch("c"), rig.Batch("d"))
	deleted := kit.Do[*kmsg.DeleteRecordsResponse](r.Env, 2, &kmsg.DeleteRecordsRequest{
		Version: 2, TimeoutMillis: 30_000,
		Topics: []kmsg.DeleteRecordsRequestTopic{{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 3}}}},
	}).Topics[0].Partitions[0]
	kit.Code(t, "DeleteRecords", deleted.ErrorCode, nil)
	kit.Equal(t, "low watermark", deleted.LowWatermark, 3)

	r.HandTo(topic, 3, 4, 2)
	kit.Equal(t, "log start on the new leader", r.ListOffset(3, topic, -2).Offset, 3)
	kit.Code(t, "fetch below it", r.Fetch(3, topic, 2).ErrorCode, kerr.OffsetOutOfRange)
	kit.Equal(t, "records", r.Read(3, topic), "d")
	r.AwaitStored(topic, "b c d", 2, 3, 4) // Only whole segments leave the disk.
}

func TestAFollowerBehindTheLeadersLogStartCatchesUp(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3), rig.SmallSegments, "retention.bytes=1000000")
	r.Write(2, topic, rig.AcksAll, rig.Batch("a"))
	r.Pause(3)
	r.Await(topic, 2, 2)
	r.Write(2, topic, rig.AcksAll, rig.Big("b"), rig.Big("c"), rig.Big("d"), rig.Big("e"))
	r.AwaitStored(topic, "d e", 2)

	r.Resume(3)
	r.Await(topic, 2, 2, 3)
	r.AwaitStored(topic, "d e", 2, 3)
	r.HandTo(topic, 3, 2)
	kit.Equal(t, "log start on the former follower", r.ListOffset(3, topic, -2).Offset, 3)
	kit.Equal(t, "its records", r.Read(3, topic), "d e")
}

func TestANodeWithAWipedDataFolderRebuildsItsReplicas(t *testing.T) {
	r := rig.FourBrokers(t)
	led, followed := r.Place(rig.On(4, 2)), r.Place(rig.On(3, 4), rig.SmallSegments)
	r.Write(4, led, rig.AcksAll, rig.Batch("a b"))
	r.Write(3, followed, rig.AcksAll, rig.Big("x"), rig.Big("y"))
	r.Kill(4)
	kit.Must(t, os.RemoveAll(r.Node(4).DataDir))
	r.Start(4) // At once: the empty node must not carry on as leader, even if nobody has missed it yet.

	r.Await(led, 2, 2, 4)
	r.Await(followed, 3, 3, 4)
	r.AwaitStored(led, "a b", 2, 4)
	r.AwaitStored(followed, "x y", 3, 4)
	kit.Code(t, "preferred election", r.Elect(rig.Preferred, led), nil)
	r.Await(led, 4, 2, 4)
	kit.Equal(t, "records served by the rebuilt node", r.Read(4, led), "a b")
}

func TestANodeDropsTopicsThatWereDeletedOrReplacedWhileItWasDown(t *testing.T) {
	r := rig.FourBrokers(t)
	replaced, deleted := r.Place(rig.On(2, 3)), r.Place(rig.On(2, 3))
	r.Write(2, replaced, rig.AcksAll, rig.Batch("old1"), rig.Batch("old2"))
	r.Write(2, deleted, rig.AcksAll, rig.Batch("old"))
	r.Stop(3)
	r.Delete(1, replaced, deleted)
	r.AwaitGone(replaced, 2)
	kit.Code(t, "create again", r.Create(1, rig.CreateRequest(replaced, [][]int32{{2, 3}})), nil)
	r.Await(replaced, 2, 2)
	// The new log is longer and has the same epoch, so only the topic id tells the two apart.
	r.Write(2, replaced, rig.AcksAll, rig.Batch("new1"), rig.Batch("new2"), rig.Batch("new3"))

	r.Start(3)
	r.Await(replaced, 2, 2, 3)
	r.AwaitStored(replaced, "new1 new2 new3", 2, 3)
	r.AwaitGone(deleted, 2, 3)
}
