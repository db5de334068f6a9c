//go:build unix

package groups

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

type partition struct {
	topic [16]byte
	index int32
}

type partitions map[partition]bool

// indexes lists the partitions of one topic in order.
func (ps partitions) indexes(topic [16]byte) []int32 {
	var list []int32
	for p := range ps {
		if p.topic == topic {
			list = append(list, p.index)
		}
	}
	slices.Sort(list)
	return list
}

// consumer speaks the consumer protocol of KIP-848 by hand.
type consumer struct {
	g                         *group
	id                        string
	epoch                     int32
	topics                    []string
	instance, regex, assignor *string
	rebalance                 int32      // Timeout in ms.
	assigned                  partitions // What the coordinator last granted.
	reported                  partitions // What the member last said it owns.
}

// consumer returns one that subscribes to the group's topic and has not joined yet.
func (g *group) consumer() *consumer {
	c := &consumer{g: g, id: rand.Text()[:22], topics: []string{g.topic}, rebalance: 300_000}
	g.consumers = append(g.consumers, c)
	return c
}

func (c *consumer) request(epoch int32, owned partitions) *kmsg.ConsumerGroupHeartbeatRequest {
	req := &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: c.g.id, MemberID: c.id, MemberEpoch: epoch, InstanceID: c.instance, RebalanceTimeoutMillis: c.rebalance,
		SubscribedTopicNames: c.topics, SubscribedTopicRegex: c.regex, ServerAssignor: c.assignor,
		Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}
	seen := map[[16]byte]bool{}
	for p := range owned {
		if !seen[p.topic] {
			seen[p.topic] = true
			req.Topics = append(req.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: p.topic, Partitions: owned.indexes(p.topic)})
		}
	}
	return req
}

// try sends a heartbeat and leaves the consumer's own state alone.
func (c *consumer) try(epoch int32, owned partitions) *kmsg.ConsumerGroupHeartbeatResponse {
	c.g.T.Helper()
	return kit.Do[*kmsg.ConsumerGroupHeartbeatResponse](c.g.Env, 1, c.request(epoch, owned))
}

// report heartbeats as the owner of these partitions. It ends the test if it is granted one that another member may still be reading.
func (c *consumer) report(owned partitions) *kmsg.ConsumerGroupHeartbeatResponse {
	c.g.T.Helper()
	resp := c.try(c.epoch, owned)
	kit.Code(c.g.T, "heartbeat", resp.ErrorCode, nil)
	if resp.MemberEpoch < max(c.epoch, 1) {
		c.g.T.Fatalf("member epoch went from %d to %d", c.epoch, resp.MemberEpoch)
	}
	c.epoch, c.reported = resp.MemberEpoch, owned
	if resp.Assignment != nil {
		c.assigned = partitions{}
		for _, topic := range resp.Assignment.Topics {
			for _, index := range topic.Partitions {
				c.assigned[partition{topic.TopicID, index}] = true
			}
		}
	}
	for _, other := range c.g.consumers {
		for p := range c.assigned {
			if other != c && (other.assigned[p] || other.reported[p]) {
				c.g.T.Fatalf("partition %d was given to %s before %s let go of it", p.index, c.id, other.id)
			}
		}
	}
	return resp
}

// step is the heartbeat of a member that has done as it was told.
func (c *consumer) step() *kmsg.ConsumerGroupHeartbeatResponse {
	c.g.T.Helper()
	return c.report(c.assigned)
}

// awaitRevocation heartbeats until the member is asked to give something up, and gives up nothing.
func (c *consumer) awaitRevocation() {
	c.g.T.Helper()
	kit.Eventually(c.g.T, func() error {
		c.report(c.reported)
		if len(c.assigned) >= len(c.reported) {
			return fmt.Errorf("the member still has %d partitions", len(c.assigned))
		}
		return nil
	})
}

// leave sends epoch -1, or -2 for a static member that means to come back.
func (c *consumer) leave(epoch int32) {
	c.g.T.Helper()
	resp := c.try(epoch, nil)
	kit.Code(c.g.T, "leave", resp.ErrorCode, nil)
	kit.Equal(c.g.T, "epoch after leaving", resp.MemberEpoch, epoch)
	c.forget()
}

// forget leaves the consumer out of later rebalances and ownership checks.
func (c *consumer) forget() {
	c.g.consumers = slices.DeleteFunc(c.g.consumers, func(other *consumer) bool { return other == c })
}

func (g *group) describeConsumers() kmsg.ConsumerGroupDescribeResponseGroup {
	g.T.Helper()
	req := &kmsg.ConsumerGroupDescribeRequest{Version: 1, Groups: []string{g.id}}
	return kit.Do[*kmsg.ConsumerGroupDescribeResponse](g.Env, 1, req).Groups[0]
}

// settle heartbeats until the group is stable and its consumers own that many partitions between them.
func (g *group) settle(total int) {
	g.T.Helper()
	kit.Eventually(g.T, func() error {
		owned := 0
		for _, c := range g.consumers {
			c.step()
			owned += len(c.assigned)
		}
		d := g.describeConsumers()
		behind := slices.ContainsFunc(g.consumers, func(c *consumer) bool { return c.epoch != d.Epoch || !maps.Equal(c.assigned, c.reported) })
		if owned != total || d.State != "Stable" || behind {
			return fmt.Errorf("group is %q with %d of %d partitions owned; a member is behind: %v", d.State, owned, total, behind)
		}
		return nil
	})
}
