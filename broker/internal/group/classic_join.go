package group

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/protocol"
)

const (
	memberIDRequiredVersion = 4 // KIP-394
	skipAssignmentVersion   = 9 // KIP-814
)

// maxInvited bounds the member ids that a group has handed out and not seen again.
const maxInvited = 10_000

// Join answers JoinGroup, which it holds until the join phase ends.
func (c *Coordinator) Join(ctx context.Context, client Client, req *kmsg.JoinGroupRequest) *kmsg.JoinGroupResponse {
	session := millis(req.SessionTimeoutMillis)
	switch {
	case req.Group == "":
		return refusedJoin(req.MemberID, kerr.InvalidGroupID)
	case tooLong(req.MemberID, text(req.InstanceID), req.ProtocolType) ||
		slices.ContainsFunc(req.Protocols, func(p kmsg.JoinGroupRequestProtocol) bool { return tooLong(p.Name) }):
		return refusedJoin(req.MemberID, kerr.InvalidRequest)
	case session < c.options.MinSessionTimeout || session > c.options.MaxSessionTimeout:
		return refusedJoin(req.MemberID, kerr.InvalidSessionTimeout)
	}
	if req.Version == 0 {
		req.RebalanceTimeoutMillis = req.SessionTimeoutMillis
	}
	resp, err := shard.Ask(ctx, c.shards, req.Group, func(m *machine, reply chan<- *kmsg.JoinGroupResponse) error {
		return m.join(joinEvent{req, client, reply})
	})
	if err != nil {
		return refusedJoin(req.MemberID, err)
	}
	return resp
}

type joinEvent struct {
	*kmsg.JoinGroupRequest
	client Client
	reply  chan<- *kmsg.JoinGroupResponse
}

// needsMemberID reports whether the sender must come back with a member id. Otherwise a client whose first join
// times out again and again would fill the group with members that nobody is behind.
func (e joinEvent) needsMemberID() bool {
	return e.MemberID == "" && text(e.InstanceID) == "" && e.Version >= memberIDRequiredVersion
}

// newMemberID makes an id of Kafka's shape: the instance or client id, and a UUID.
func (e joinEvent) newMemberID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // It never fails.
	prefix := cmp.Or(text(e.InstanceID), e.client.ID)
	return fmt.Sprintf("%.1000s-%x-%x-%x-%x-%x", prefix, id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// withReason adds the client's own explanation (KIP-800) to a cause. Java's client explains every first join by the
// MEMBER_ID_REQUIRED that precedes it, in words that read like an error, so that is left out.
func withReason(cause string, reason *string) string {
	if said := text(reason); said == "" || strings.Contains(said, "MemberIdRequiredException") ||
		strings.HasPrefix(said, "need to re-join with the given member-id") {
		return cause
	}
	return cause + ": " + *reason
}

func refusedJoin(memberID string, why error) *kmsg.JoinGroupResponse {
	return &kmsg.JoinGroupResponse{ErrorCode: protocol.Code(why), Generation: -1, MemberID: memberID}
}

func (m *machine) join(e joinEvent) (err error) {
	g := m.find(e.Group)
	host, isHost := membershipAs[classicHost](g)
	switch {
	case isHost && (g.membership.kind() == classicKind || !g.membership.isEmpty()):
		return host.joinClassic(e)
	case e.MemberID != "":
		return kerr.UnknownMemberID
	case g != nil && !isHost && (g.membership.kind() == shareKind || !g.membership.isEmpty()):
		return kerr.InconsistentGroupProtocol
	case g == nil:
		if g, err = m.newGroup(e.Group); err != nil {
			return err
		}
		g.keep()
	default: // An empty group takes the protocol of whoever comes next.
		g.eraseMembership()
	}
	classic := newClassicGroup(g)
	g.membership = classic
	classic.store() // As in Kafka, it stays even if the join is refused.
	return classic.joinClassic(e)
}

func (g *classicGroup) joinClassic(e joinEvent) error {
	if !g.hasRoomFor(e) {
		e.reply <- refusedJoin("", kerr.GroupMaxSizeReached)
		return nil
	}
	if !g.supports(e) {
		return kerr.InconsistentGroupProtocol
	}
	switch former := g.static[text(e.InstanceID)]; {
	case e.needsMemberID() && len(g.invited) >= maxInvited:
		return kerr.CoordinatorLoadInProgress // Invitations lapse, so it is worth trying again.
	case e.needsMemberID():
		g.givePendingID(e)
	case e.MemberID == "" && former != nil:
		g.replaceStatic(former, e)
	case e.MemberID == "":
		g.admit(e.newMemberID(), e)
	case g.invited[e.MemberID] != nil && former == nil:
		g.dropPendingID(e.MemberID)
		g.admit(e.MemberID, e)
	default:
		m, err := g.identify(e.MemberID, e.InstanceID)
		if err != nil {
			return err
		}
		g.rejoin(m, e)
	}
	return nil
}

// hasRoomFor applies group.max.size. During the join phase it counts only those who have joined, so a group that is
// over a lowered limit shrinks to it.
func (g *classicGroup) hasRoomFor(e joinEvent) bool {
	m := cmp.Or(g.members[e.MemberID], g.static[text(e.InstanceID)])
	if g.state == statePreparingRebalance {
		return m != nil && m.heldJoin != nil || g.joining < g.MaxSize
	}
	return m != nil || len(g.members) < g.MaxSize
}

func (g *classicGroup) supports(e joinEvent) bool {
	if len(g.members) == 0 {
		return e.ProtocolType != "" && len(e.Protocols) > 0
	}
	return e.ProtocolType == g.protocolType && sharesProtocol(e.Protocols, g.supporters, len(g.members))
}

func (g *classicGroup) givePendingID(e joinEvent) {
	id, timer := e.newMemberID(), new(shard.Timer)
	g.invited[id] = timer
	g.env.Schedule(timer, millis(e.SessionTimeoutMillis), func() {
		g.dropPendingID(id)
		g.endJoinPhaseIfAllJoined()
	})
	e.reply <- refusedJoin(id, kerr.MemberIDRequired)
}

func (g *classicGroup) dropPendingID(id string) {
	g.env.Cancel(g.invited[id])
	delete(g.invited, id)
}

func (g *classicGroup) admit(id string, e joinEvent) {
	g.protocolType = e.ProtocolType
	m := &classicMember{id: id, instanceID: text(e.InstanceID)}
	g.add(m)
	g.update(m, e)
	g.holdJoin(m, e)
	g.rebalance(withReason("member "+id+" joined", e.Reason))
}

func (g *classicGroup) update(m *classicMember, e joinEvent) {
	m.countIn(g.supporters, -1)
	m.classicProtocols, m.rebalanceTimeoutMillis = protocolsOf(e.JoinGroupRequest), e.RebalanceTimeoutMillis
	m.clientID, m.clientHost = e.client.ID, e.client.Host
	m.countIn(g.supporters, 1)
}

func (g *classicGroup) rejoin(m *classicMember, e joinEvent) {
	unchanged := slices.EqualFunc(m.protocols, e.Protocols, func(a, b kmsg.JoinGroupRequestProtocol) bool {
		return a.Name == b.Name && bytes.Equal(a.Metadata, b.Metadata)
	})
	// A member that missed its reply gets it again. But the leader of a stable group rejoins to ask for a rebalance,
	// since it has seen something that the subscriptions do not show, such as new partitions.
	if unchanged && (g.state == stateCompletingRebalance || g.state == stateStable && m.id != g.leader) {
		e.reply <- g.joined(m)
		return
	}
	cause := "member " + m.id + " changed its subscription or gave up partitions"
	if unchanged {
		cause = "leader " + m.id + " asked for it"
	}
	g.update(m, e)
	g.holdJoin(m, e)
	g.rebalance(withReason(cause, e.Reason))
}

// replaceStatic gives a restarted static member a new id, which fences its former self, and its old assignment.
func (g *classicGroup) replaceStatic(m *classicMember, e joinEvent) {
	g.refuseHeld(m, kerr.FencedInstanceID)
	formerLeader := g.leader
	delete(g.members, m.id)
	led := m.id == g.leader
	m.id = e.newMemberID()
	g.members[m.id] = m
	if led {
		g.leader = m.id
	}
	g.update(m, e)

	// While the leader is assigning, it does so under the old id, so only a stable group can carry on.
	if g.state != stateStable || g.electProtocol() != g.protocol {
		g.holdJoin(m, e)
		g.rebalance(withReason("static member "+m.instanceID+" returned", e.Reason))
		return
	}
	g.store()
	g.renewSession(m)
	m.timeline = newTimeline(g.Clock.Now())
	resp := g.joined(m)
	if e.Version >= skipAssignmentVersion {
		resp.SkipAssignment = led
	} else { // An older client would assign if it knew that it leads, and nobody would hear of the result.
		resp.LeaderID, resp.Members = formerLeader, nil
	}
	e.reply <- resp
}

func (g *classicGroup) holdJoin(m *classicMember, e joinEvent) {
	g.answerJoin(m, refusedJoin(m.id, kerr.RebalanceInProgress)) // An earlier one, which the client has given up on.
	m.heldJoin, m.heardAt = e.reply, g.Clock.Now()
	g.joining++
}

func (g *classicGroup) answerJoin(m *classicMember, resp *kmsg.JoinGroupResponse) {
	if m.heldJoin != nil {
		m.heldJoin <- resp
		m.heldJoin = nil
		g.joining--
	}
}

// joined is the reply to a successful join. Only the leader is shown the members.
func (g *classicGroup) joined(m *classicMember) *kmsg.JoinGroupResponse {
	resp := &kmsg.JoinGroupResponse{
		Generation: g.generation, ProtocolType: new(g.protocolType), Protocol: new(g.protocol),
		LeaderID: g.leader, MemberID: m.id,
	}
	if m.id == g.leader {
		for _, other := range g.byArrival() {
			resp.Members = append(resp.Members, kmsg.JoinGroupResponseMember{
				MemberID: other.id, InstanceID: nullable(other.instanceID), ProtocolMetadata: other.metadata(g.protocol),
			})
		}
	}
	return resp
}
