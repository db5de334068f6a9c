//go:build unix

package groups

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestRebalanceAndOffsetsSurviveTheDeathOfTheirCoordinator(t *testing.T) {
	t.Parallel()
	e := kit.Fresh(t, cluster.Options{Nodes: 3, Props: options.Props})
	g := &group{Env: e, id: e.Name(), topic: e.Topic(4, 3)}
	var coordinator, killed int32
	asked := int32(1)
	beat := func(c *consumer, owned partitions) {
		t.Helper()
		kit.Eventually(t, func() error {
			found := kit.Do[*kmsg.FindCoordinatorResponse](e, asked, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: g.id})
			if found.ErrorCode != 0 || found.NodeID == killed {
				return fmt.Errorf("no live coordinator: %+v", found)
			}
			coordinator = found.NodeID
			resp := kit.Do[*kmsg.ConsumerGroupHeartbeatResponse](e, coordinator, c.request(c.epoch, owned))
			if err := kerr.ErrorForCode(resp.ErrorCode); kerr.IsRetriable(err) {
				return err
			}
			kit.Code(t, "heartbeat", resp.ErrorCode, nil)
			c.epoch, c.assigned = resp.MemberEpoch, partitions{}
			for _, topic := range resp.Assignment.Topics {
				for _, index := range topic.Partitions {
					c.assigned[partition{topic.TopicID, index}] = true
				}
			}
			return nil
		})
	}
	a, b := g.consumer(), g.consumer()
	kit.Eventually(t, func() error {
		beat(a, a.assigned)
		if len(a.assigned) != 4 {
			return fmt.Errorf("a has %d partitions", len(a.assigned))
		}
		return nil
	})
	all := a.assigned
	kit.Eventually(t, func() error {
		beat(b, nil)
		beat(a, all)
		if len(a.assigned) != 2 {
			return fmt.Errorf("a may keep %d partitions", len(a.assigned))
		}
		return nil
	})
	commit := g.commitRequest(0, 42)
	commit.MemberID, commit.Generation = a.id, a.epoch
	kit.Code(t, "commit", kit.Do[*kmsg.OffsetCommitResponse](e, coordinator, commit).Topics[0].Partitions[0].ErrorCode, nil)

	killed, asked = coordinator, coordinator%3+1
	e.Node(killed).Kill()

	beat(b, nil)
	kit.Equal(t, "b's partitions before a has let go", len(b.assigned), 0)
	beat(a, a.assigned)
	beat(b, nil)
	kit.Equal(t, "b's partitions after", len(b.assigned), 2)
	fetched := kit.Do[*kmsg.OffsetFetchResponse](e, coordinator, &kmsg.OffsetFetchRequest{Version: 7, Group: g.id})
	kit.Equal(t, "offset", fetched.Topics[0].Partitions[0].Offset, 42)
}
