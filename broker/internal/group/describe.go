package group

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Kinds of member, as ConsumerGroupDescribe numbers them.
const (
	classicMemberType  = 0
	consumerMemberType = 1
)

// List answers ListGroups. An empty filter lets everything through.
func (c *Coordinator) List(ctx context.Context, states, kinds []string) ([]kmsg.ListGroupsResponseGroup, error) {
	passes := func(filter []string, value string) bool {
		return len(filter) == 0 ||
			slices.ContainsFunc(filter, func(s string) bool { return strings.EqualFold(strings.TrimSpace(s), value) })
	}
	var listed []kmsg.ListGroupsResponseGroup
	err := c.shards.Each(ctx, func(m *machine) {
		for _, g := range sortedValues(m.groups) {
			ms := g.membership
			if state := ms.currentState(); passes(states, state) && passes(kinds, ms.kind()) {
				listed = append(listed, kmsg.ListGroupsResponseGroup{
					Group: g.id, ProtocolType: ms.memberType(), GroupState: state, GroupType: ms.kind(),
				})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return listed, nil
}

// inspect calls look with a group of one kind, whose membership is a T.
func inspect[T membership](ctx context.Context, c *Coordinator, groupID, kind string, look func(T)) error {
	return c.shards.Peek(ctx, groupID, func(m *machine) error {
		g := m.groups[groupID]
		switch found, ok := membershipAs[T](g); {
		case g == nil:
			return errGroupNotFound(groupID)
		case !ok:
			return errWrongKind(g, kind)
		default:
			look(found)
			return nil
		}
	})
}

// DescribeClassic answers DescribeGroups for one group. One that is absent or of the other kind is Dead and not found.
func (c *Coordinator) DescribeClassic(ctx context.Context, groupID string) (kmsg.DescribeGroupsResponseGroup, error) {
	d := kmsg.NewDescribeGroupsResponseGroup()
	err := inspect(ctx, c, groupID, classicKind, func(g *classicGroup) { g.describe(&d) })
	if errors.Is(err, kerr.GroupIDNotFound) {
		d.State = stateDead
	}
	return d, err
}

func (g *classicGroup) describe(d *kmsg.DescribeGroupsResponseGroup) {
	d.State, d.ProtocolType = g.state, g.protocolType
	for _, m := range g.byArrival() {
		member := kmsg.DescribeGroupsResponseGroupMember{
			MemberID: m.id, InstanceID: nullable(m.instanceID), ClientID: m.clientID, ClientHost: m.clientHost,
			MemberAssignment: m.assignment,
		}
		if g.state == stateStable { // During a rebalance these are about to change.
			d.Protocol, member.ProtocolMetadata = g.protocol, m.metadata(g.protocol)
		}
		d.Members = append(d.Members, member)
	}
}

// DescribeConsumer answers ConsumerGroupDescribe for one group.
func (c *Coordinator) DescribeConsumer(
	ctx context.Context, groupID string,
) (kmsg.ConsumerGroupDescribeResponseGroup, error) {
	d := kmsg.NewConsumerGroupDescribeResponseGroup()
	d.Group = groupID
	if groupID == "" {
		return d, kerr.InvalidGroupID
	}
	err := inspect(ctx, c, groupID, consumerKind, func(g *consumerGroup) { g.describe(&d) })
	return d, err
}

func (g *consumerGroup) describe(d *kmsg.ConsumerGroupDescribeResponseGroup) {
	d.State, d.Epoch, d.AssignmentEpoch, d.AssignorName = g.currentState(), g.epoch, g.targetEpoch, g.assignor()
	for _, m := range sortedValues(g.members) {
		member := kmsg.ConsumerGroupDescribeResponseGroupMember{
			MemberID: m.id, InstanceID: nullable(m.instanceID), RackID: nullable(m.rackID), MemberEpoch: m.epoch,
			ClientID: m.clientID, ClientHost: m.clientHost, SubscribedTopics: m.topics, SubscribedTopicRegex: new(m.regex),
			Assignment: g.describeSet(m.owned()), TargetAssignment: g.describeSet(m.target),
			MemberType: consumerMemberType,
		}
		if m.classic != nil {
			member.MemberType = classicMemberType
		}
		d.Members = append(d.Members, member)
	}
}

// owned includes what the member has yet to give up.
func (m *consumerMember) owned() partitionSet {
	owned := partitionSet{}
	maps.Copy(owned, m.assigned)
	maps.Copy(owned, m.revoking)
	return owned
}

func (g *consumerGroup) describeSet(set partitionSet) kmsg.Assignment {
	var assignment kmsg.Assignment
	for topic, indexes := range set.named(g.Catalog()) {
		assignment.TopicPartitions = append(assignment.TopicPartitions,
			kmsg.AssignmentTopicPartition{TopicID: topic.ID, Topic: topic.Name, Partitions: indexes})
	}
	return assignment
}
