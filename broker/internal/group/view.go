package group

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// View is a copy of a group of any protocol, for people to look at.
type View struct {
	ID           string
	Type         string // "classic", "consumer", "share" or "streams".
	ProtocolType string
	State        string
	Epoch        int32  // The generation of a classic group.
	Assignor     string // The protocol of a classic group.
	Problem      string // Why a streams group is not ready.
	Members      []MemberView
	Offsets      []OffsetView
	Shared       []TopicPartition // The partitions in which a share group has a state.
	Rebalances   []Rebalance      // The latest under this coordinator, oldest first.
	Departures   []Departure      // Likewise.
	// FormerTopics are those that members subscribed to when they went.
	FormerTopics []string
	// Committers are the ids of the producers whose transactions have committed offsets.
	Committers []int64
}

// MemberView is one member of a View.
type MemberView struct {
	ID, InstanceID       string
	ClientID, ClientHost string
	Assigned             []TopicPartition // Empty unless the members are consumers.
	Topics               []string         // What it subscribes to, with the topics that its Pattern matches.
	Pattern              string

	// These are no earlier than the moment when this coordinator took the group over.
	JoinedAt, AssignedAt, HeardAt time.Time
	SessionEndsAt                 time.Time

	// Owes is what a rebalance waits for the member to do, if anything. At OwesUntil it goes on without the member.
	Owes      string
	OwesUntil time.Time
}

// OffsetView is one committed offset of a View.
type OffsetView struct {
	TopicPartition
	Offset      int64
	CommittedAt time.Time
	MovedAt     time.Time // When the offset last changed, if that was under this coordinator.
	IsFirst     bool      // A member committed it as the partition's first, and it has not changed since.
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

// View copies one group. It fails with GROUP_ID_NOT_FOUND only if this node is its coordinator.
func (c *Coordinator) View(ctx context.Context, groupID string) (v View, err error) {
	err = c.shards.Peek(ctx, groupID, func(m *machine) error {
		g := m.find(groupID)
		if g == nil {
			return errGroupNotFound(groupID)
		}
		v = g.view()
		return nil
	})
	return v, err
}

func (g *group) view() View {
	v := View{
		ID: g.id, Type: g.membership.kind(), ProtocolType: g.membership.memberType(), State: g.membership.currentState(),
		Rebalances: slices.Clone(g.rebalances), Departures: slices.Clone(g.departures),
		FormerTopics: g.formerlyRead(), Committers: slices.Clone(g.committers),
	}
	for _, tp := range g.offsets.sortedKeys() {
		o := g.offsets[tp]
		offset := OffsetView{TopicPartition: tp, Offset: o.offset, CommittedAt: o.commitTime(), IsFirst: o.isFirst}
		if o.movedAt != 0 {
			offset.MovedAt = time.UnixMilli(o.movedAt)
		}
		v.Offsets = append(v.Offsets, offset)
	}
	g.membership.viewMembers(&v)
	return v
}

func (g *consumerGroup) viewMembers(v *View) {
	v.Epoch, v.Assignor = g.epoch, g.assignor()
	for _, m := range sortedValues(g.members) {
		member := MemberView{ID: m.id, InstanceID: m.instanceID, ClientID: m.clientID, ClientHost: m.clientHost}
		member.Topics, member.Pattern = slices.Clone(g.subscriptionOf(m)), m.regex
		if m.regex != "" && g.topicsChecked != g.Catalog().Version() { // Only the next heartbeat looks at new topics.
			member.Topics = sortedSet(append(member.Topics, g.matching(m.regex)...))
		}
		member.setTimes(m.timeline, &m.session)
		if m.phase == phaseUnrevoked {
			member.setAwaited("give up partitions", &m.deadline)
		} else if m.epoch != g.targetEpoch {
			member.setAwaited("send a heartbeat", &m.deadline)
		}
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
		member.setTimes(m.timeline, &m.session)
		if g.state == statePreparingRebalance && m.heldJoin == nil {
			member.setAwaited("rejoin", &g.phase)
		} else if g.state == stateCompletingRebalance && m.id == g.leader {
			member.setAwaited("send the assignment", &g.phase)
		}
		member.Topics = g.topicsOf(m)
		var assignment kmsg.ConsumerMemberAssignment
		if g.protocolType == consumerProtocolType && assignment.ReadFrom(m.assignment) == nil {
			for _, t := range assignment.Topics {
				member.add(t.Topic, t.Partitions)
			}
		}
		v.addMember(member)
	}
}

func (m *MemberView) setTimes(t timeline, session *shard.Timer) {
	m.JoinedAt, m.AssignedAt, m.HeardAt, m.SessionEndsAt = t.joinedAt, t.assignedAt, t.heardAt, session.Due()
}

// setAwaited follows setTimes. The wait ends at its deadline or with the member's session, whichever comes first.
func (m *MemberView) setAwaited(action string, deadline *shard.Timer) {
	m.Owes, m.OwesUntil = action, m.SessionEndsAt
	if deadline.IsSet() && (m.OwesUntil.IsZero() || deadline.Due().Before(m.OwesUntil)) {
		m.OwesUntil = deadline.Due()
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
