//go:build unix && long

package replication

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/replication/rig"
)

func TestAReassignmentMovesTheRecordsAndRemovesTheOldFolders(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3), rig.SmallSegments)
	r.Write(2, topic, rig.AcksAll, rig.Big("a"), rig.Big("b"), rig.Batch("c"))
	kit.Code(t, "move to an unknown broker", r.Reassign(topic, 4, 9), kerr.InvalidReplicaAssignment)
	kit.Code(t, "move", r.Reassign(topic, 4, 1), nil)

	moved := r.Await(topic, rig.Anybody, 4, 1)
	kit.Must(t, rig.Want("replicas", moved.Replicas, rig.On(4, 1)))
	r.Write(moved.Leader, topic, rig.AcksAll, rig.Batch("d"))
	kit.Equal(t, "records", r.Read(moved.Leader, topic), "a b c d")
	r.AwaitStored(topic, "a b c d", 4, 1)
	r.AwaitGone(topic, 2, 3)
}

func TestAddingAReplicaIsListedUntilItHasCaughtUp(t *testing.T) {
	r := rig.FourBrokers(t)
	topic := r.Place(rig.On(2, 3))
	r.Write(2, topic, rig.AcksAll, rig.Batch("a"))
	r.Pause(4)
	kit.Code(t, "reassign", r.Reassign(topic, 2, 3, 4), nil)
	r.Await(topic, 2, 2, 3)
	r.Write(2, topic, rig.AcksAll, rig.Batch("b"))
	kit.Equal(t, "in progress", r.Reassigning(topic), "replicas [2 3 4] adding [4] removing []")

	r.Resume(4)
	kit.Must(t, rig.Want("replicas", r.Await(topic, 2, 2, 3, 4).Replicas, rig.On(2, 3, 4)))
	kit.Eventually(t, func() error { return rig.Want("in progress", r.Reassigning(topic), "") })
	r.AwaitStored(topic, "a b", 2, 3, 4)
}
