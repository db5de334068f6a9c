package group

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// classicGroup goes round Empty or Stable, PreparingRebalance (members join), CompletingRebalance (the leader
// assigns) and Stable. A group that only stores offsets is an Empty one with no protocol type.
type classicGroup struct {
	*group
	state        string
	stateSince   time.Time
	generation   int32
	protocolType string
	protocol     string
	leader       string

	members map[string]*classicMember
	static  map[string]*classicMember // By instance id.
	// invited holds the ids that were handed out with MEMBER_ID_REQUIRED and have not come back yet.
	invited    map[string]*shard.Timer
	supporters tally // Of each protocol.
	joining    int   // Members whose JoinGroup is being held.
	arrivals   int   // Members ever added.

	phase   shard.Timer // Ends the wait for joins, and then the wait for syncs.
	delayed bool        // The join phase is waiting out group.initial.rebalance.delay.ms.
}

type classicMember struct {
	id, instanceID       string
	clientID, clientHost string
	classicProtocols
	rebalanceTimeoutMillis int32
	assignment             []byte
	arrival                int
	timeline

	session   shard.Timer
	heldJoin  chan<- *kmsg.JoinGroupResponse
	heldSync  chan<- *kmsg.SyncGroupResponse
	owesASync bool
}

// classicProtocols is what only members of the classic protocol tell the coordinator.
type classicProtocols struct {
	sessionTimeoutMillis int32
	protocols            []kmsg.JoinGroupRequestProtocol // Most wanted first, each name once.
}

// protocolsOf copies a request's protocols, whose bytes belong to the connection.
func protocolsOf(req *kmsg.JoinGroupRequest) classicProtocols {
	c := classicProtocols{sessionTimeoutMillis: req.SessionTimeoutMillis}
	seen := make(map[string]bool, len(req.Protocols))
	for _, p := range req.Protocols {
		if !seen[p.Name] {
			seen[p.Name] = true
			c.protocols = append(c.protocols, kmsg.JoinGroupRequestProtocol{Name: p.Name, Metadata: slices.Clone(p.Metadata)})
		}
	}
	return c
}

func (c *classicProtocols) metadata(protocol string) []byte {
	for _, p := range c.protocols {
		if p.Name == protocol {
			return p.Metadata
		}
	}
	return nil
}

func (c *classicProtocols) countIn(supporters tally, delta int) {
	for _, p := range c.protocols {
		supporters.add(p.Name, delta)
	}
}

// sharesProtocol reports whether one of the offered protocols is known to all of a group's members.
func sharesProtocol(offered []kmsg.JoinGroupRequestProtocol, supporters tally, members int) bool {
	return slices.ContainsFunc(offered, func(p kmsg.JoinGroupRequestProtocol) bool {
		return supporters[p.Name] == members
	})
}

func newClassicGroup(g *group) *classicGroup {
	return &classicGroup{
		group: g, state: stateEmpty, members: map[string]*classicMember{}, static: map[string]*classicMember{},
		invited: map[string]*shard.Timer{}, supporters: tally{},
	}
}

func (g *classicGroup) kind() string         { return classicKind }
func (g *classicGroup) memberType() string   { return g.protocolType }
func (g *classicGroup) currentState() string { return g.state }
func (g *classicGroup) isEmpty() bool        { return g.state == stateEmpty }
func (g *classicGroup) expectsMembers() bool { return len(g.invited) > 0 }

// checkFetcher lets anyone read the offsets.
func (g *classicGroup) checkFetcher(kmsg.OffsetFetchRequestGroup) error { return nil }

// offsetsAgeFrom is the moment at which the group emptied (KIP-211). During a rebalance nothing expires.
func (g *classicGroup) offsetsAgeFrom() (time.Time, bool) {
	if g.state == stateEmpty {
		return g.stateSince, true
	}
	return time.Time{}, g.state == stateStable
}

func (g *classicGroup) start() {
	for _, m := range g.members {
		g.renewSession(m)
	}
	if len(g.members) > g.MaxSize {
		g.rebalance("the group is over group.max.size")
	} else if len(g.members) > 0 && g.leader == "" {
		g.rebalance("the group had just returned to the classic protocol")
	}
}

func (g *classicGroup) enter(state string) { g.state, g.stateSince = state, g.Clock.Now() }

func (g *classicGroup) add(m *classicMember) {
	g.arrivals++
	m.arrival, m.timeline = g.arrivals, newTimeline(g.Clock.Now())
	g.members[m.id] = m
	if m.instanceID != "" {
		g.static[m.instanceID] = m
	}
	m.countIn(g.supporters, 1)
	g.leader = cmp.Or(g.leader, m.id)
}

// remove takes a member out and answers its held requests. The caller rebalances.
func (g *classicGroup) remove(m *classicMember, why string) {
	g.noteDeparture(Departure{MemberID: m.id, ClientID: m.clientID, JoinedAt: m.joinedAt, Why: why})
	g.rememberSubscription(g.topicsOf(m), "")
	g.answerJoin(m, refusedJoin("", kerr.UnknownMemberID))
	g.answerSync(m, refusedSync(kerr.UnknownMemberID))
	g.env.Cancel(&m.session)
	delete(g.members, m.id)
	delete(g.static, m.instanceID)
	m.countIn(g.supporters, -1)
	if g.leader == m.id {
		g.leader = "" // The end of the join phase picks another.
	}
}

// refuseHeld refuses whatever request of the member is being held.
func (g *classicGroup) refuseHeld(m *classicMember, why *kerr.Error) {
	g.answerJoin(m, refusedJoin(m.id, why))
	g.answerSync(m, refusedSync(why))
}

// byArrival lists the members, oldest first.
func (g *classicGroup) byArrival() []*classicMember {
	return slices.SortedFunc(maps.Values(g.members), func(a, b *classicMember) int { return a.arrival - b.arrival })
}

// identify finds the sender of a request. A static member's former self is fenced (KIP-345).
func (g *classicGroup) identify(memberID string, instanceID *string) (*classicMember, error) {
	m := g.members[memberID]
	if text(instanceID) != "" {
		m = g.static[*instanceID]
	}
	switch {
	case m == nil:
		return nil, kerr.UnknownMemberID
	case m.id != memberID:
		return nil, kerr.FencedInstanceID
	}
	return m, nil
}

// identifyIn is identify for a request that must be of the current generation.
func (g *classicGroup) identifyIn(generation int32, memberID string, instanceID *string) (*classicMember, error) {
	m, err := g.identify(memberID, instanceID)
	if err == nil && generation != g.generation {
		return nil, kerr.IllegalGeneration
	}
	return m, err
}

// electProtocol lets each member vote for its favourite among the protocols that all support.
// A tie goes to the oldest member's preference.
func (g *classicGroup) electProtocol() string {
	members, votes := g.byArrival(), tally{}
	for _, m := range members {
		for _, p := range m.protocols {
			if g.supporters[p.Name] == len(members) {
				votes[p.Name]++
				break
			}
		}
	}
	return slices.MaxFunc(members[0].protocols, func(a, b kmsg.JoinGroupRequestProtocol) int {
		return votes[a.Name] - votes[b.Name]
	}).Name
}

// topicsRead reads the topics out of the members' metadata. It cannot tell for other protocol types than the
// consumers', nor before a protocol is chosen.
func (g *classicGroup) topicsRead() (topics tally, known bool) {
	if !g.isEmpty() && g.protocolType != consumerProtocolType {
		return nil, false
	}
	topics = tally{}
	for _, m := range g.members {
		subscription, err := decodeSubscription(m.metadata(g.protocol))
		if err != nil {
			return nil, false
		}
		for _, topic := range subscription.Topics {
			topics[topic]++
		}
	}
	return topics, true
}

func (g *classicGroup) cancelTimers() {
	g.env.Cancel(&g.phase)
	for _, m := range g.members {
		g.env.Cancel(&m.session)
	}
	for _, timer := range g.invited {
		g.env.Cancel(timer)
	}
}
