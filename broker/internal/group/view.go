package group

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// View is a copy of a group of either protocol, for people to look at.
type View struct {
	ID           string
	Type         string // "classic" or "consumer".
	ProtocolType string
	State        string
	Epoch        int32  // The generation of a classic group.
	Assignor     string // The protocol of a classic group.
	Members      []MemberView
	Offsets      []OffsetView
	Rebalances   []Rebalance // The latest under this coordinator, oldest first.
}

// MemberView is one member of a View.
type MemberView struct {
	ID, InstanceID       string
	ClientID, ClientHost string
	Assigned             []TopicPartition // Empty unless the members are consumers.
}

// OffsetView is one committed offset of a View.
type OffsetView struct {
	TopicPartition
	Offset      int64
	CommittedAt time.Time
}

// Views copies the groups that this node coordinates, in the order of their ids. Shards that are loading are left out.
func (c *Coordinator) Views(ctx context.Context) []View {
	var views []View
	_ = c.shards.Each(ctx, func(m *machine) { // A partial picture serves a person better than none.
		for id := range m.groups {
			views = append(views, m.find(id).view())
		}
	})
	slices.SortFunc(views, func(a, b View) int { return cmp.Compare(a.ID, b.ID) })
	return views
}

func (g *group) view() View {
	v := View{
		ID: g.id, Type: g.membership.kind(), ProtocolType: g.membership.memberType(), State: g.membership.currentState(),
		Rebalances: slices.Clone(g.rebalances),
	}
	for _, tp := range g.offsets.sortedKeys() {
		v.Offsets = append(v.Offsets, OffsetView{tp, g.offsets[tp].offset, g.offsets[tp].commitTime()})
	}
	g.membership.viewMembers(&v)
	return v
}

func (g *consumerGroup) viewMembers(v *View) {
	v.Epoch, v.Assignor = g.epoch, g.assignor()
	for _, m := range sortedValues(g.members) {
		member := MemberView{ID: m.id, InstanceID: m.instanceID, ClientID: m.clientID, ClientHost: m.clientHost}
		for topic, indexes := range m.assigned.named(g.Catalog()) {
			member.add(topic.Name, indexes)
		}
		v.addMember(member)
	}
}

func (g *classicGroup) viewMembers(v *View) {
	v.Epoch, v.Assignor = g.generation, g.protocol
	for _, m := range g.byArrival() {
		member := MemberView{ID: m.id, InstanceID: m.instanceID, ClientID: m.clientID, ClientHost: m.clientHost}
		var assignment kmsg.ConsumerMemberAssignment
		if g.protocolType == consumerProtocolType && assignment.ReadFrom(m.assignment) == nil {
			for _, t := range assignment.Topics {
				member.add(t.Topic, t.Partitions)
			}
		}
		v.addMember(member)
	}
}

func (m *MemberView) add(topic string, indexes []int32) {
	for _, index := range indexes {
		m.Assigned = append(m.Assigned, TopicPartition{topic, index})
	}
}

func (v *View) addMember(m MemberView) {
	slices.SortFunc(m.Assigned, compareTopicPartitions)
	v.Members = append(v.Members, m)
}
