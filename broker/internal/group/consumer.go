package group

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/protocol"
)

// Member epochs that stand for a request.
const (
	joinEpoch        = 0
	leaveEpoch       = -1
	staticLeaveEpoch = -2 // The member means to come back, and keeps its partitions until its session ends.
)

// firstEpoch is that of a new group and of its empty target, so that no member is ever told to be at joinEpoch.
const firstEpoch = 1

// consumerGroup is a group of KIP-848. Three epochs chase each other: the group's rises with each change of members,
// subscriptions or topics; the target's follows when the assignor has run; each member's follows the target's once
// the member has given up what is no longer its own.
type consumerGroup struct {
	*group
	epoch       int32
	topicsHash  int64 // Of the subscribed topics as of epoch.
	targetEpoch int32
	assignedAt  time.Time

	members map[string]*consumerMember
	matches map[string][]string // The topics that each regular expression in use resolves to.

	// The rest is derived from the members.
	static         map[string]*consumerMember // By instance id.
	owners         map[partition]*consumerMember
	topicNames     tally
	regexes        tally
	assignors      tally
	supporters     tally // Of each classic protocol.
	classicMembers int
	topicsChecked  uint64 // The version of the catalog that topicsHash was last held against.
}

type consumerMember struct {
	id string
	profile
	progress
	target partitionSet
	timeline

	session shard.Timer
	// deadline bounds what the member has been asked to do: to revoke or, in the classic protocol, to join or sync.
	deadline shard.Timer
}

// profile is what a member says of itself.
type profile struct {
	instanceID, rackID     string
	clientID, clientHost   string
	topics                 []string // Sorted.
	regex, assignor        string
	rebalanceTimeoutMillis int32
	classic                *classicProtocols // Nil in the consumer protocol.
}

func newConsumerGroup(g *group) *consumerGroup {
	return &consumerGroup{
		group: g, epoch: firstEpoch, targetEpoch: firstEpoch,
		members: map[string]*consumerMember{}, matches: map[string][]string{},
		static: map[string]*consumerMember{}, owners: map[partition]*consumerMember{},
		topicNames: tally{}, regexes: tally{}, assignors: tally{}, supporters: tally{},
	}
}

func (g *consumerGroup) kind() string              { return consumerKind }
func (g *consumerGroup) memberType() string        { return consumerProtocolType }
func (g *consumerGroup) isEmpty() bool             { return len(g.members) == 0 }
func (g *consumerGroup) expectsMembers() bool      { return false }
func (g *consumerGroup) topicsRead() (tally, bool) { return g.subscribedTopics(), true }

// offsetsAgeFrom leaves each offset to age from its commit.
func (g *consumerGroup) offsetsAgeFrom() (time.Time, bool) { return time.Time{}, true }

// start also builds what is derived from the members, which the replay leaves out.
func (g *consumerGroup) start() {
	for _, m := range g.members {
		g.add(m)
		g.renewSession(m)
		g.demandRevocation(m)
	}
}

func (g *consumerGroup) currentState() string {
	switch {
	case len(g.members) == 0:
		return stateEmpty
	case g.epoch > g.targetEpoch:
		return stateAssigning
	}
	for _, m := range g.members {
		if m.phase != phaseStable || m.epoch != g.targetEpoch {
			return stateReconciling
		}
	}
	return stateStable
}

// add puts a member in the group and in all that is derived from it.
func (g *consumerGroup) add(m *consumerMember) {
	g.members[m.id], m.timeline = m, newTimeline(g.Clock.Now())
	g.index(m, 1)
	g.claim(m)
}

// remove takes a member out, with its records. The caller raises the epoch.
func (g *consumerGroup) remove(m *consumerMember) {
	g.env.Cancel(&m.session)
	g.env.Cancel(&m.deadline)
	g.index(m, -1)
	g.unclaim(m)
	delete(g.members, m.id)
	for _, r := range g.memberTombstones(m) {
		g.env.Record(r)
	}
}

// index counts a member's profile in, with delta 1, or out, with -1.
func (g *consumerGroup) index(m *consumerMember, delta int) {
	for _, topic := range m.topics {
		g.topicNames.add(topic, delta)
	}
	if m.regex != "" {
		g.regexes.add(m.regex, delta)
	}
	if m.assignor != "" {
		g.assignors.add(m.assignor, delta)
	}
	if m.classic != nil {
		g.classicMembers += delta
		m.classic.countIn(g.supporters, delta)
	}
	if delta < 0 {
		delete(g.static, m.instanceID)
	} else if m.instanceID != "" {
		g.static[m.instanceID] = m
	}
}

func (g *consumerGroup) claim(m *consumerMember) {
	for p := range m.held() {
		g.owners[p] = m
	}
}

func (g *consumerGroup) unclaim(m *consumerMember) {
	for p := range m.held() {
		if g.owners[p] == m {
			delete(g.owners, p)
		}
	}
}

// identify finds the sender of a request. A static member's former self is fenced.
func (g *consumerGroup) identify(memberID string, instanceID *string) (*consumerMember, error) {
	if text(instanceID) == "" {
		if m := g.members[memberID]; m != nil {
			return m, nil
		}
		return nil, errNoMember(memberID, g.id)
	}
	switch m := g.static[*instanceID]; {
	case m == nil:
		return nil, protocol.Errorf(kerr.UnknownMemberID, "Instance id %s is unknown.", *instanceID)
	case m.id != memberID:
		return nil, protocol.Errorf(kerr.FencedInstanceID, "Instance id %s now belongs to member %s.", *instanceID, m.id)
	default:
		return m, nil
	}
}

// findOrAdd finds or makes the member for a join. A static member that returns takes over from its former self.
func (g *consumerGroup) findOrAdd(memberID, instanceID string) (m *consumerMember, isNew bool) {
	former := g.static[instanceID]
	m = g.members[memberID]
	if m != nil && (former == nil || former == m) {
		return m, false
	}
	if m != nil { // The id was in use under another instance id.
		g.remove(m)
		g.bumpEpoch("member " + m.id + " changed its instance id")
	}
	m = &consumerMember{id: memberID}
	if former != nil {
		g.remove(former)
		m.profile, m.progress, m.target = former.profile, former.progress, former.target
		m.epoch, m.previousEpoch = joinEpoch, joinEpoch
		g.storeMember(m)
	}
	g.add(m)
	return m, former == nil
}

func (g *consumerGroup) checkRoom(memberID, instanceID string) error {
	if len(g.members) >= g.ConsumerMaxSize && g.members[memberID] == nil && g.static[instanceID] == nil {
		return protocol.Errorf(kerr.GroupMaxSizeReached,
			"The group is full: group.consumer.max.size is %d.", g.ConsumerMaxSize)
	}
	return nil
}

// subscriptionOf lists the names that a member subscribes to, in order.
func (g *consumerGroup) subscriptionOf(m *consumerMember) []string {
	if m.regex == "" {
		return m.topics
	}
	return sortedSet(slices.Concat(m.topics, g.matches[m.regex]))
}

// subscribedTopics holds the names that any member subscribes to.
func (g *consumerGroup) subscribedTopics() tally {
	topics := maps.Clone(g.topicNames)
	for _, matched := range g.matches {
		for _, name := range matched {
			topics[name]++
		}
	}
	return topics
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (g *consumerGroup) cancelTimers() {
	for _, m := range g.members {
		g.env.Cancel(&m.session)
		g.env.Cancel(&m.deadline)
	}
}
