//go:build unix

package groups

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// group is an unused group id on a one-node cluster, and a topic to go with it.
type group struct {
	*kit.Env
	id, topic string
	members   []*member   // Of the classic protocol.
	consumers []*consumer // Of the consumer protocol.
}

// sharedGroup makes the test parallel and gives it a group on the package's cluster.
func sharedGroup(t *testing.T, partitions int32) *group {
	t.Parallel()
	return newGroup(kit.Shared(t), partitions)
}

func newGroup(e *kit.Env, partitions int32) *group {
	e.T.Helper()
	g := &group{Env: e, id: e.Name(), topic: e.Topic(partitions, 1)}
	g.awaitCoordinator()
	return g
}

// awaitCoordinator waits, as a client would, while the offsets topic is created or loaded.
func (g *group) awaitCoordinator() {
	g.T.Helper()
	kit.Eventually(g.T, func() error {
		find := &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: g.id}
		if code := kit.Do[*kmsg.FindCoordinatorResponse](g.Env, 1, find).ErrorCode; code != 0 {
			return kerr.ErrorForCode(code)
		}
		fetch := &kmsg.OffsetFetchRequest{Version: 7, Group: g.id}
		return kerr.ErrorForCode(kit.Do[*kmsg.OffsetFetchResponse](g.Env, 1, fetch).ErrorCode)
	})
}

// restart stops the broker, with SIGKILL or SIGTERM, and waits until it coordinates these groups again.
func restart(kill bool, groups ...*group) {
	e := groups[0].Env
	e.T.Helper()
	if kill {
		e.Node(1).Kill()
	} else {
		kit.Must(e.T, e.Node(1).Stop())
	}
	kit.Must(e.T, e.Node(1).Launch())
	kit.Must(e.T, e.WaitReady())
	for _, g := range groups {
		g.awaitCoordinator()
	}
}

// commitRequest commits from outside the group, as a consumer with manual assignment does.
func (g *group) commitRequest(partition int32, offset int64) *kmsg.OffsetCommitRequest {
	p := kmsg.NewOffsetCommitRequestTopicPartition()
	p.Partition, p.Offset = partition, offset
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Version, req.Group, req.Generation = 9, g.id, -1
	req.Topics = []kmsg.OffsetCommitRequestTopic{{Topic: g.topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{p}}}
	return req
}

func (g *group) sendCommit(req *kmsg.OffsetCommitRequest) int16 {
	g.T.Helper()
	return kit.Do[*kmsg.OffsetCommitResponse](g.Env, 1, req).Topics[0].Partitions[0].ErrorCode
}

func (g *group) commitAs(memberID string, generation, partition int32, offset int64) int16 {
	g.T.Helper()
	req := g.commitRequest(partition, offset)
	req.MemberID, req.Generation = memberID, generation
	return g.sendCommit(req)
}

func (g *group) commit(partition int32, offset int64) {
	g.T.Helper()
	kit.Code(g.T, "commit", g.commitAs("", -1, partition, offset), nil)
}

// committed fetches one partition of the group's topic.
func (g *group) committed(partition int32) kmsg.OffsetFetchResponseTopicPartition {
	g.T.Helper()
	resp := kit.Do[*kmsg.OffsetFetchResponse](g.Env, 1, &kmsg.OffsetFetchRequest{
		Version: 7, Group: g.id, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: g.topic, Partitions: []int32{partition}}},
	})
	kit.Code(g.T, "OffsetFetch", resp.ErrorCode, nil)
	kit.Code(g.T, "OffsetFetch partition", resp.Topics[0].Partitions[0].ErrorCode, nil)
	return resp.Topics[0].Partitions[0]
}

// allCommitted prints every offset of the group as map[topic/partition:offset ...].
func (g *group) allCommitted() string {
	g.T.Helper()
	resp := kit.Do[*kmsg.OffsetFetchResponse](g.Env, 1, &kmsg.OffsetFetchRequest{Version: 7, Group: g.id})
	kit.Code(g.T, "OffsetFetch", resp.ErrorCode, nil)
	all := map[string]int64{}
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			all[fmt.Sprint(topic.Topic, "/", p.Partition)] = p.Offset
		}
	}
	return fmt.Sprint(all)
}

// deleteOffset returns the error of the whole request or else of the partition.
func (g *group) deleteOffset(topic string, partition int32) int16 {
	g.T.Helper()
	resp := kit.Do[*kmsg.OffsetDeleteResponse](g.Env, 1, &kmsg.OffsetDeleteRequest{Group: g.id, Topics: []kmsg.OffsetDeleteRequestTopic{
		{Topic: topic, Partitions: []kmsg.OffsetDeleteRequestTopicPartition{{Partition: partition}}},
	}})
	if resp.ErrorCode != 0 {
		return resp.ErrorCode
	}
	return resp.Topics[0].Partitions[0].ErrorCode
}

func (g *group) describe() kmsg.DescribeGroupsResponseGroup {
	g.T.Helper()
	return kit.Do[*kmsg.DescribeGroupsResponse](g.Env, 1, &kmsg.DescribeGroupsRequest{Version: 5, Groups: []string{g.id}}).Groups[0]
}

func (g *group) awaitState(state string, members int) {
	g.T.Helper()
	kit.Eventually(g.T, func() error {
		if d := g.describe(); d.State != state || len(d.Members) != members {
			return fmt.Errorf("group is %q with %d members, want %q with %d", d.State, len(d.Members), state, members)
		}
		return nil
	})
}

// listed prints the group's row in ListGroups as "type/protocol type/state", or "absent".
func (g *group) listed(states, types []string) (row string) {
	g.T.Helper()
	var resp *kmsg.ListGroupsResponse
	kit.Eventually(g.T, func() error { // Any partition of the offsets topic may still be loading.
		resp = kit.Do[*kmsg.ListGroupsResponse](g.Env, 1, &kmsg.ListGroupsRequest{Version: 5, StatesFilter: states, TypesFilter: types})
		return kerr.ErrorForCode(resp.ErrorCode)
	})
	for _, l := range resp.Groups {
		if l.Group == g.id {
			return l.GroupType + "/" + l.ProtocolType + "/" + l.GroupState
		}
	}
	return "absent"
}

func (g *group) delete() int16 {
	g.T.Helper()
	return kit.Do[*kmsg.DeleteGroupsResponse](g.Env, 1, &kmsg.DeleteGroupsRequest{Version: 2, Groups: []string{g.id}}).Groups[0].ErrorCode
}

func (g *group) topicID(topic string) [16]byte {
	g.T.Helper()
	req := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}
	found := kit.Do[*kmsg.MetadataResponse](g.Env, 1, req).Topics[0]
	kit.Code(g.T, "Metadata", found.ErrorCode, nil)
	return found.TopicID
}

// text reads a nullable string, taking null as empty.
func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
