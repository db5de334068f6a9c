//go:build unix && long

package replication

import (
	"fmt"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/replication/rig"
)

func TestDescribeQuorumReportsTheVotersAndTheirProgress(t *testing.T) {
	r := rig.ThreeVoters(t)
	before := r.AwaitController()
	var voters []int32
	for _, voter := range before.CurrentVoters {
		voters = append(voters, voter.ReplicaID)
	}
	kit.Must(t, rig.Want("voters", rig.Sorted(voters), rig.On(1, 2, 3)))

	r.Place(rig.On(1, 2, 3))
	kit.Eventually(t, func() error {
		after, err := r.Quorum(1)
		if err == nil && after.HighWatermark <= before.HighWatermark {
			err = fmt.Errorf("a new topic left the high watermark at %d", after.HighWatermark)
		}
		for _, voter := range after.CurrentVoters {
			if voter.LogEndOffset <= before.HighWatermark {
				err = fmt.Errorf("voter %d is still at offset %d", voter.ReplicaID, voter.LogEndOffset)
			}
		}
		return err
	})
}

func TestTheClusterCarriesOnWhenItsControllerIsKilled(t *testing.T) {
	r := rig.ThreeVoters(t)
	before := r.AwaitController()
	dead := before.LeaderID
	a, b := dead%3+1, (dead+1)%3+1
	topic := r.Place(rig.On(dead, a, b), "min.insync.replicas=2")
	r.Write(dead, topic, rig.AcksAll, rig.Batch("a"))
	r.Kill(dead)

	if after := r.AwaitController(); after.LeaderEpoch <= before.LeaderEpoch {
		t.Errorf("quorum epoch went from %d to %d", before.LeaderEpoch, after.LeaderEpoch)
	}
	// The new controller has to notice that the broker in the same process is gone too.
	leader := r.Await(topic, rig.Anybody, a, b).Leader
	r.Write(leader, topic, rig.AcksAll, rig.Batch("b"))
	created := r.Place(rig.On(a, b), "retention.ms=3600000")

	r.Start(dead)
	r.AwaitConfig(created, "retention.ms", "3600000")
	r.Await(topic, rig.Anybody, 1, 2, 3)
	r.AwaitStored(topic, "a b", 1, 2, 3)
}

func TestCommittedOffsetsSurviveTheLossOfTheCoordinator(t *testing.T) {
	r := rig.ThreeVoters(t)
	topic, group := r.Place(rig.On(1, 2, 3)), r.Name()
	r.Commit(group, topic, 5)
	r.Kill(r.Commit(group, topic, 7))

	r.AwaitCommitted(group, topic, 7)
	r.Commit(group, topic, 9)
	r.Heal()
	r.AwaitCommitted(group, topic, 9)
}

func TestKillingEveryNodeAtOnceLosesNothingThatWasAcknowledged(t *testing.T) {
	r := rig.ThreeVoters(t)
	topic, deleted, group := r.Place(rig.On(1, 2, 3), "min.insync.replicas=2"), r.Place(rig.On(2, 3)), r.Name()
	r.Configure(1, topic, "retention.ms", "3600000")
	r.Delete(1, deleted)
	r.Commit(group, topic, 2)
	before, err := r.Metadata(1, topic)
	kit.Must(t, err)
	r.Write(1, topic, rig.AcksAll, rig.Batch("a b"), rig.Batch("c"))
	for _, id := range r.Up() {
		r.Kill(id)
	}

	r.Heal()
	leader := r.Await(topic, rig.Anybody, 1, 2, 3).Leader
	r.AwaitRead(leader, topic, "a b c") // With no new write to push the high watermark.
	after, err := r.Metadata(1, topic)
	kit.Must(t, err)
	kit.Equal(t, "cluster id", *after.ClusterID, *before.ClusterID)
	kit.Equal(t, "topic id", after.Topics[0].TopicID, before.Topics[0].TopicID)
	r.AwaitConfig(topic, "retention.ms", "3600000")
	r.AwaitCommitted(group, topic, 2)
	if _, err := r.Metadata(1, deleted); err == nil {
		t.Error("the deleted topic is back")
	}
	r.Write(leader, topic, rig.AcksAll, rig.Batch("d"))
	r.AwaitStored(topic, "a b c d", 1, 2, 3)
}
