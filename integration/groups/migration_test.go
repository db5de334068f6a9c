//go:build unix

package groups

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// A rolling upgrade mixes both kinds of member in one group, and so does rolling it back.
func TestConsumerProtocolSharesAGroupWithAClassicMember(t *testing.T) {
	g := sharedGroup(t, 4)
	id := g.topicID(g.topic)
	var held sync.Map // The classic member's partitions.
	track := func(owns bool) func(context.Context, *kgo.Client, map[string][]int32) {
		return func(_ context.Context, _ *kgo.Client, changed map[string][]int32) {
			for _, p := range changed[g.topic] {
				held.Store(p, owns)
			}
		}
	}
	classicHolds := func(want int, besides partitions) error {
		count := 0
		for p := range int32(4) {
			if owns, _ := held.Load(p); owns == true {
				count++
				if besides[partition{id, p}] {
					t.Fatalf("both members own partition %d", p)
				}
			}
		}
		if count != want {
			return fmt.Errorf("the classic member has %d partitions, want %d", count, want)
		}
		return nil
	}
	g.Client(kgo.ConsumerGroup(g.id), kgo.ConsumeTopics(g.topic), kgo.Balancers(kgo.RangeBalancer()), kgo.HeartbeatInterval(100*time.Millisecond),
		kgo.OnPartitionsAssigned(track(true)), kgo.OnPartitionsRevoked(track(false)), kgo.OnPartitionsLost(track(false)))
	kit.Eventually(t, func() error { return classicHolds(4, nil) })
	kit.Equal(t, "listing before", g.listed(nil, nil), "classic/consumer/Stable")

	c := g.consumer()
	kit.Eventually(t, func() error {
		c.step()
		if err := classicHolds(2, c.assigned); err != nil || len(c.assigned) == 2 {
			return err
		}
		return fmt.Errorf("the new member has %d partitions", len(c.assigned))
	})
	types := map[int8]int{}
	for _, m := range g.describeConsumers().Members {
		types[m.MemberType]++
	}
	kit.Equal(t, "members by type, 0 being classic", fmt.Sprint(types), "map[0:1 1:1]")

	c.leave(-1)
	kit.Eventually(t, func() error { return classicHolds(4, nil) })
	kit.Equal(t, "listing after", g.listed(nil, nil), "classic/consumer/Stable")
}

func (g *group) fetchWithEmptyMemberID() int16 {
	req := &kmsg.OffsetFetchRequest{Version: 9, Groups: []kmsg.OffsetFetchRequestGroup{{Group: g.id, MemberID: new(""), MemberEpoch: -1}}}
	return kit.Do[*kmsg.OffsetFetchResponse](g.Env, 1, req).Groups[0].ErrorCode
}

func (g *group) joinWithoutProtocolType() int16 {
	req := g.member("a").joinRequest()
	req.ProtocolType = ""
	return kit.Do[*kmsg.JoinGroupResponse](g.Env, 1, req).ErrorCode
}

func TestARefusedJoinLeavesAnEmptyClassicGroup(t *testing.T) {
	g := sharedGroup(t, 1)
	kit.Code(t, "join", g.joinWithoutProtocolType(), kerr.InconsistentGroupProtocol)
	kit.Code(t, "deleting an offset", g.deleteOffset(g.topic, 0), nil) // On Kafka, this also waits for the group's record.
	kit.Equal(t, "listing", g.listed(nil, nil), "classic//Empty")
}

func TestARefusedJoinMakesAnEmptyConsumerGroupClassic(t *testing.T) {
	g := sharedGroup(t, 1)
	a := g.consumer()
	g.settle(1)
	kit.Code(t, "fetch beside a member", g.fetchWithEmptyMemberID(), kerr.UnknownMemberID)
	a.leave(-1)
	kit.Code(t, "fetch in the empty group", g.fetchWithEmptyMemberID(), kerr.UnknownMemberID)
	kit.Code(t, "join", g.joinWithoutProtocolType(), kerr.InconsistentGroupProtocol)
	kit.Eventually(t, func() error { // Kafka refuses the join before it has stored the group.
		return kerr.ErrorForCode(g.fetchWithEmptyMemberID())
	})
}
