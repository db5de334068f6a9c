//go:build unix

package groups

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestConsumerProtocolGivesALoneMemberEverythingAndDescribesIt(t *testing.T) {
	g := sharedGroup(t, 3)
	kit.Code(t, "describe before any join", g.describeConsumers().ErrorCode, kerr.GroupIDNotFound)
	a := g.consumer()
	joined := a.step()
	kit.Equal(t, "member id, which the client chose", text(joined.MemberID), a.id)
	kit.Equal(t, "heartbeat interval", joined.HeartbeatIntervalMillis, 200)
	g.settle(3)
	kit.Equal(t, "partitions", fmt.Sprint(a.assigned.indexes(g.topicID(g.topic))), "[0 1 2]")
	kit.Equal(t, "listing", g.listed(nil, []string{"Consumer"}), "consumer/consumer/Stable")

	d := g.describeConsumers()
	kit.Equal(t, "assignment epoch", d.AssignmentEpoch, a.epoch)
	kit.Equal(t, "default assignor", d.AssignorName, "uniform")
	m := d.Members[0]
	kit.Equal(t, "member", fmt.Sprint(m.MemberID, m.MemberEpoch, m.ClientID, m.SubscribedTopics), fmt.Sprint(a.id, a.epoch, "acceptance", a.topics))
	for _, assignment := range []kmsg.Assignment{m.Assignment, m.TargetAssignment} {
		got := assignment.TopicPartitions[0]
		kit.Equal(t, "described assignment", fmt.Sprint(got.Topic, slices.Sorted(slices.Values(got.Partitions))), g.topic+"[0 1 2]")
	}
	kit.Code(t, "delete with a member", g.delete(), kerr.NonEmptyGroup)
	a.leave(-1)
	kit.Equal(t, "state after leaving", g.describeConsumers().State, "Empty")
}

func TestConsumerProtocolAssignsAPartitionOnlyAfterItIsRevoked(t *testing.T) {
	g := sharedGroup(t, 4)
	a := g.consumer()
	g.settle(4)
	before := a.epoch
	b := g.consumer()
	b.step()
	a.awaitRevocation()
	kit.Equal(t, "partitions that a may keep", len(a.assigned), 2)
	kept := a.assigned

	// Heartbeats that still claim all four release nothing.
	kit.Throughout(t, time.Second, func() error {
		a.report(a.reported)
		b.step()
		if len(b.assigned) > 0 || a.epoch != before {
			return fmt.Errorf("b has %d partitions, and a went from epoch %d to %d", len(b.assigned), before, a.epoch)
		}
		return nil
	})
	kit.Equal(t, "state", g.describeConsumers().State, "Reconciling")
	g.settle(4)
	kit.Equal(t, "a has what it was left with", maps.Equal(a.assigned, kept), true)
	kit.Equal(t, "a's epoch rose", a.epoch > before, true)
}

func TestConsumerProtocolFencesWrongEpochsAndLetsTheMemberRejoin(t *testing.T) {
	g := sharedGroup(t, 2)
	a := g.consumer()
	g.settle(2)
	oldEpoch, oldPartitions := a.epoch, a.assigned
	b := g.consumer()
	g.settle(2)

	kit.Code(t, "old epoch, claiming a partition it gave up", a.try(oldEpoch, oldPartitions).ErrorCode, kerr.FencedMemberEpoch)
	kit.Code(t, "future epoch", b.try(b.epoch+1, b.assigned).ErrorCode, kerr.FencedMemberEpoch)
	stranger := *a
	stranger.id = "stranger"
	kit.Code(t, "unknown member", stranger.try(a.epoch, nil).ErrorCode, kerr.UnknownMemberID)

	for _, c := range g.consumers {
		c.epoch, c.assigned, c.reported = 0, nil, nil
	}
	g.settle(2)
	kit.Equal(t, "members after rejoining", len(g.describeConsumers().Members), 2)
	kit.Equal(t, "a's partitions", len(a.assigned), 1)
}

func TestConsumerProtocolRegexMatchesWholeNamesOfPresentAndFutureTopics(t *testing.T) {
	g := sharedGroup(t, 1)
	create := func(name string, partitions int32) {
		_, err := g.Admin.CreateTopic(g.Ctx, partitions, 1, nil, name)
		kit.Must(t, err)
	}
	create(g.id+".in-1", 2)
	create(g.id+".in-1-old", 8)
	a := g.consumer()
	a.topics, a.regex = nil, new("(unclosed")
	kit.Code(t, "bad expression", a.try(0, nil).ErrorCode, kerr.InvalidRegularExpression)
	a.regex = new(g.id + `\.in-\d`)
	g.settle(2)
	create(g.id+".in-2", 1)
	g.settle(3)
	kit.Equal(t, "the later topic's partitions", fmt.Sprint(a.assigned.indexes(g.topicID(g.id+".in-2"))), "[0]")
}

func TestConsumerProtocolAssignsNewPartitionsWithoutMovingOldOnes(t *testing.T) {
	g := sharedGroup(t, 2)
	a, b := g.consumer(), g.consumer()
	g.settle(2)
	before := map[*consumer]partitions{a: a.assigned, b: b.assigned}
	grown, err := g.Admin.UpdatePartitions(g.Ctx, 6, g.topic)
	kit.Must(t, err)
	kit.Must(t, grown.Error())
	g.settle(6)
	for c, had := range before {
		kit.Equal(t, "partitions each", len(c.assigned), 3)
		for p := range had {
			kit.Equal(t, fmt.Sprint("partition ", p.index, " stayed"), c.assigned[p], true)
		}
	}
}

func TestConsumerProtocolUniformBalancesTotalsAndRangeAlignsTopics(t *testing.T) {
	t.Parallel()
	for assignor, want := range map[string]string{"uniform": "[3 3]", "range": "[2 4]"} {
		t.Run(assignor, func(t *testing.T) {
			g := newGroup(kit.Shared(t), 3)
			other := g.Topic(3, 1)
			a, b := g.consumer(), g.consumer()
			a.assignor = new("no-such-assignor")
			kit.Code(t, "unknown assignor", a.try(0, nil).ErrorCode, kerr.UnsupportedAssignor)
			for _, c := range g.consumers {
				c.topics, c.assignor = []string{g.topic, other}, &assignor
			}
			g.settle(6)
			kit.Equal(t, "assignor", g.describeConsumers().AssignorName, assignor)
			kit.Equal(t, "partitions each", fmt.Sprint(slices.Sorted(slices.Values([]int{len(a.assigned), len(b.assigned)}))), want)
			if assignor == "range" {
				kit.Equal(t, "a's share of each topic", fmt.Sprint(a.assigned.indexes(g.topicID(other))), fmt.Sprint(a.assigned.indexes(g.topicID(g.topic))))
			}
		})
	}
}

func TestConsumerProtocolHoldsAStaticMembersPartitionsUntilItReturns(t *testing.T) {
	g := sharedGroup(t, 4)
	a, old := g.consumer(), g.consumer()
	old.instance = new("host-b")
	g.settle(4)
	epoch := a.epoch
	restarted := g.consumer()
	restarted.instance = old.instance
	kit.Code(t, "join while the instance id is in use", restarted.try(0, nil).ErrorCode, kerr.UnreleasedInstanceID)

	old.leave(-2)
	kit.Throughout(t, 1500*time.Millisecond, func() error {
		a.step()
		if len(a.assigned) != 2 {
			return fmt.Errorf("the other member has %d partitions", len(a.assigned))
		}
		return nil
	})
	g.settle(4)
	kit.Equal(t, "same partitions", maps.Equal(restarted.assigned, old.assigned), true)
	kit.Equal(t, "the other member's epoch", a.epoch, epoch)
	kit.Code(t, "the old process's heartbeat", old.try(old.epoch, old.assigned).ErrorCode, kerr.FencedInstanceID)
}

func TestConsumerProtocolChecksTheMemberEpochOfCommits(t *testing.T) {
	g := sharedGroup(t, 2)
	a := g.consumer()
	g.settle(2)
	oldEpoch := a.epoch
	b := g.consumer()
	g.settle(2)
	moved := b.assigned.indexes(g.topicID(g.topic))[0]

	kit.Code(t, "the new owner", g.commitAs(b.id, b.epoch, moved, 5), nil)
	kit.Code(t, "the former owner at its old epoch", g.commitAs(a.id, oldEpoch, moved, 6), kerr.StaleMemberEpoch)
	kit.Code(t, "a future epoch", g.commitAs(b.id, b.epoch+1, moved, 7), kerr.StaleMemberEpoch)
	kit.Code(t, "an unknown member", g.commitAs("stranger", b.epoch, moved, 8), kerr.UnknownMemberID)
	kit.Code(t, "from outside a live group", g.commitAs("", -1, moved, 9), kerr.UnknownMemberID)
	kit.Equal(t, "offset", g.committed(moved).Offset, 5)
}
