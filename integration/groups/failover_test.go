//go:build unix

package groups

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestRebalanceAndOffsetsSurviveTheDeathOfTheirCoordinator(t *testing.T) {
	t.Parallel()
	e := kit.Fresh(t, cluster.Options{Nodes: 3, Props: options.Props})
	g := &group{Env: e, id: e.Name(), topic: e.Topic(4, 3)}
	client := e.Client(kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }))
	beat := func(c *consumer, owned partitions) {
		t.Helper()
		kit.Eventually(t, func() error {
			resp, err := c.request(c.epoch, owned).RequestWith(e.Ctx, client)
			if err != nil || kerr.IsRetriable(kerr.ErrorForCode(resp.ErrorCode)) {
				return fmt.Errorf("heartbeat: %+v, %w", resp, err)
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
		if beat(a, a.assigned); len(a.assigned) != 4 {
			return fmt.Errorf("a has %d partitions", len(a.assigned))
		}
		return nil
	})
	all := a.assigned
	kit.Eventually(t, func() error {
		beat(b, nil)
		if beat(a, all); len(a.assigned) != 2 {
			return fmt.Errorf("a may keep %d partitions", len(a.assigned))
		}
		return nil
	})
	commit := g.commitRequest(0, 42)
	commit.MemberID, commit.Generation, commit.Topics[0].TopicID = a.id, a.epoch, g.topicID(g.topic)
	committed, err := commit.RequestWith(e.Ctx, client)
	kit.Must(t, err)
	kit.Code(t, "commit", committed.Topics[0].Partitions[0].ErrorCode, nil)

	found := kit.Do[*kmsg.FindCoordinatorResponse](e, 1, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: g.id})
	e.Node(found.NodeID).Kill()

	beat(b, nil)
	kit.Equal(t, "b's partitions before a has let go", len(b.assigned), 0)
	beat(a, a.assigned)
	beat(b, nil)
	kit.Equal(t, "b's partitions after", len(b.assigned), 2)
	kit.Eventually(t, func() error {
		offsets, err := e.Admin.FetchOffsets(e.Ctx, g.id)
		if err == nil {
			kit.Equal(t, "offset", offsets[g.topic][0].At, 42)
		}
		return err
	})
}
