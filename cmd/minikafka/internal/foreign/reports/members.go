package reports

import (
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
)

// describeMembers asks about each type of group by the API of that type.
func (r *Reader) describeMembers(ctx context.Context, groups []*group) {
	byType := map[string][]*group{}
	for _, g := range groups {
		g.MembersUnknown = "its coordinator did not describe it" // Until an answer names it.
		byType[g.Type] = append(byType[g.Type], g)
	}
	describeEach(ctx, r, byType["classic"], takeClassic,
		func(ids []string) kmsg.Request { return &kmsg.DescribeGroupsRequest{Groups: ids} })
	describeEach(ctx, r, byType["consumer"], takeConsumer,
		func(ids []string) kmsg.Request { return &kmsg.ConsumerGroupDescribeRequest{Groups: ids} })
	describeEach(ctx, r, byType[api.ShareGroup], takeShare,
		func(ids []string) kmsg.Request { return &kmsg.ShareGroupDescribeRequest{GroupIDs: ids} })
	describeEach(ctx, r, byType[api.StreamsGroup], takeStreams,
		func(ids []string) kmsg.Request { return &kmsg.StreamsGroupDescribeRequest{Groups: ids} })
	for _, g := range groups {
		if g.MembersUnknown != "" {
			r.withhold(api.Withheld{What: "the members", Why: g.MembersUnknown, Groups: []string{g.ID}})
		}
	}
}

func describeEach[Response kmsg.Response](ctx context.Context, r *Reader, groups []*group,
	take func([]*group, Response), request func(ids []string) kmsg.Request,
) {
	for some := range slices.Chunk(groups, groupsPerRequest) {
		askAll(ctx, r, atCoordinators(some, request), func(_ int32, answer Response, err error) {
			if err == nil {
				take(some, answer)
			}
		})
	}
}

func (g *group) described(code int16, state, assignor string, epoch int32) {
	if err := kerr.ErrorForCode(code); err != nil {
		g.MembersUnknown = why(err, "Describe")
		return
	}
	g.MembersUnknown, g.State, g.Assignor, g.Epoch = "", state, assignor, epoch
}

// addMember returns the member, which is valid until the next is added.
func (g *group) addMember(id string, instanceID *string, clientID, host string, topics []string) *api.GroupMember {
	g.Members = append(g.Members, api.GroupMember{
		ID: id, InstanceID: orEmpty(instanceID), ClientID: clientID, Host: strings.TrimPrefix(host, "/"),
		Topics: append([]string{}, topics...), Assigned: []api.TopicPartition{}, SinceHeartbeatMs: -1,
	})
	return &g.Members[len(g.Members)-1]
}

func assign(m *api.GroupMember, topic string, partitions []int32) {
	for _, index := range partitions {
		m.Assigned = append(m.Assigned, api.TopicPartition{Topic: topic, Partition: index})
	}
}

func takeClassic(groups []*group, answer *kmsg.DescribeGroupsResponse) {
	for _, one := range answer.Groups {
		g := named(groups, one.Group)
		g.described(one.ErrorCode, one.State, one.Protocol, -1)
		for _, m := range one.Members {
			var (
				joined   kmsg.ConsumerMemberMetadata
				assigned kmsg.ConsumerMemberAssignment
			)
			if one.ProtocolType == "consumer" { // Both are empty during a rebalance, and then there is nothing to show.
				_, _ = joined.ReadFrom(m.ProtocolMetadata), assigned.ReadFrom(m.MemberAssignment)
			}
			member := g.addMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost, joined.Topics)
			for _, t := range assigned.Topics {
				assign(member, t.Topic, t.Partitions)
			}
		}
	}
}

func takeConsumer(groups []*group, answer *kmsg.ConsumerGroupDescribeResponse) {
	for _, one := range answer.Groups {
		g := named(groups, one.Group)
		g.described(one.ErrorCode, one.State, one.AssignorName, one.Epoch)
		for _, m := range one.Members {
			member := g.addMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost, m.SubscribedTopics)
			member.Pattern = orEmpty(m.SubscribedTopicRegex)
			for _, t := range m.Assignment.TopicPartitions {
				assign(member, t.Topic, t.Partitions)
			}
		}
	}
}

func takeShare(groups []*group, answer *kmsg.ShareGroupDescribeResponse) {
	for _, one := range answer.Groups {
		g := named(groups, one.GroupID)
		g.described(one.ErrorCode, one.GroupState, one.Assignor, one.GroupEpoch)
		for _, m := range one.Members {
			member := g.addMember(m.MemberID, nil, m.ClientID, m.ClientHost, m.SubscribedTopicNames)
			for _, t := range m.Assignment.TopicPartitions {
				assign(member, t.Topic, t.Partitions)
			}
		}
	}
}

// takeStreams gives a member, for each of its active tasks, that partition of every topic that the task reads.
func takeStreams(groups []*group, answer *kmsg.StreamsGroupDescribeResponse) {
	for _, one := range answer.Groups {
		g := named(groups, one.Group)
		g.described(one.ErrorCode, one.State, orEmpty(one.AssignorName), one.Epoch)
		var all []string
		sources := sourcesOf(one.Topology)
		for _, topics := range sources {
			all = append(all, topics...)
		}
		slices.Sort(all)
		for _, m := range one.Members {
			member := g.addMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost, all)
			for _, tasks := range m.Assignment.ActiveTasks {
				for _, topic := range sources[tasks.SubtopologyID] {
					assign(member, topic, tasks.Partitions)
				}
			}
		}
	}
}

// sourcesOf lists the topics that each subtopology reads. The topology may be nil.
func sourcesOf(topology *kmsg.StreamsGroupDescribeResponseGroupTopology) map[string][]string {
	sources := map[string][]string{}
	if topology == nil {
		return sources
	}
	for _, s := range topology.Subtopologies {
		sources[s.SubtopologyID] = s.SourceTopics
		for _, t := range s.RepartitionSourceTopics {
			sources[s.SubtopologyID] = append(sources[s.SubtopologyID], t.Topic)
		}
	}
	return sources
}
