package group

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// This file serves classic members of a consumer group. The coordinator plays their leader: a join is a heartbeat that
// reports what the member owns, its generation is its member epoch, and a sync fetches its assignment.

// joinClassic refuses without a member id, as Kafka does in a consumer group.
func (g *consumerGroup) joinClassic(e joinEvent) error {
	if err := g.admitClassic(e); err != nil {
		e.reply <- refusedJoin("", err)
	}
	return nil
}

func (g *consumerGroup) admitClassic(e joinEvent) error {
	instanceID := text(e.InstanceID)
	if err := g.checkRoom(e.MemberID, instanceID); err != nil {
		return err
	}
	if e.ProtocolType != consumerProtocolType || !sharesProtocol(e.Protocols, g.supporters, g.classicMembers) {
		return kerr.InconsistentGroupProtocol
	}
	subscription, err := decodeSubscription(e.Protocols[0].Metadata)
	if err != nil {
		return kerr.InconsistentGroupProtocol
	}
	id := e.MemberID
	if id == "" {
		id = e.newMemberID()
	} else if instanceID != "" {
		if _, err := g.identify(id, e.InstanceID); err != nil {
			return err
		}
	}
	if e.needsMemberID() {
		e.reply <- refusedJoin(id, kerr.MemberIDRequired)
		return nil
	}

	m, isNew := g.findOrAdd(id, instanceID)
	replacesConsumer := !isNew && m.classic == nil
	g.advance(m, isNew, profile{
		instanceID: instanceID, rackID: text(subscription.Rack), clientID: e.client.ID, clientHost: e.client.Host,
		topics: sortedSet(subscription.Topics), rebalanceTimeoutMillis: e.RebalanceTimeoutMillis,
		classic: new(protocolsOf(e.JoinGroupRequest)),
	}, g.ownedByClassic(subscription), e.client)

	if replacesConsumer && g.mayDowngrade() {
		g.downgradeDuring(e, id)
		return nil
	}
	g.demand(m, "sync")
	e.reply <- &kmsg.JoinGroupResponse{
		Generation: m.epoch, ProtocolType: new(consumerProtocolType), Protocol: &m.classic.protocols[0].Name, MemberID: id,
	}
	return nil
}

// downgradeDuring follows a join in which a classic static member replaced the last member of the consumer protocol.
// A group that was stable goes on without a rebalance, as it does for any static member.
func (g *consumerGroup) downgradeDuring(e joinEvent, memberID string) {
	stable := g.currentState() == stateStable
	classic := g.downgrade(stable)
	m := classic.members[memberID]
	resp := classic.joined(m)
	resp.LeaderID, resp.Members = "", nil
	e.reply <- resp
	if !stable {
		classic.rebalance("static member " + m.instanceID + " returned with the classic protocol")
	}
}

func (g *consumerGroup) ownedByClassic(subscription kmsg.ConsumerMemberMetadata) partitionSet {
	owned := partitionSet{}
	for _, t := range subscription.OwnedPartitions {
		if topic, ok := g.Catalog().Topic(t.Topic); ok {
			owned.add(topic.ID, t.Partitions, 0)
		}
	}
	return owned
}

func (g *consumerGroup) identifyClassic(generation int32, id string, instanceID *string) (*consumerMember, error) {
	m, err := g.identify(id, instanceID)
	switch {
	case err != nil:
		return nil, err
	case m.classic == nil:
		return nil, kerr.UnknownMemberID
	case m.epoch != generation:
		return nil, kerr.IllegalGeneration
	}
	return m, nil
}

func (g *consumerGroup) syncClassic(req *kmsg.SyncGroupRequest, reply chan<- *kmsg.SyncGroupResponse) error {
	m, err := g.identifyClassic(req.Generation, req.MemberID, req.InstanceID)
	switch {
	case err != nil:
		return err
	case disagrees(req, consumerProtocolType, m.classic.protocols[0].Name):
		return kerr.InconsistentGroupProtocol
	case g.targetEpoch > m.epoch && m.phase != phaseUnrevoked: // One that must revoke learns what from this reply.
		return g.demandRejoin(m)
	}
	g.env.Cancel(&m.deadline)
	g.renewSession(m)
	reply <- &kmsg.SyncGroupResponse{
		ProtocolType: req.ProtocolType, Protocol: req.Protocol, MemberAssignment: g.classicAssignment(m),
	}
	return nil
}

// classicAssignment is what the member owns, in the version of its subscription.
func (g *consumerGroup) classicAssignment(m *consumerMember) []byte {
	subscription, _ := decodeSubscription(m.classic.protocols[0].Metadata) // It was checked at the join.
	return encodeAssignment(m.assigned, subscription.Version, g.Catalog())
}

func (g *consumerGroup) heartbeatClassic(client Client, req *kmsg.HeartbeatRequest) error {
	m, err := g.identifyClassic(req.Generation, req.MemberID, req.InstanceID)
	if err != nil {
		return err
	}
	g.renewSession(m)
	g.refresh("", client)
	if m.epoch < g.targetEpoch || m.phase == phaseUnrevoked || m.phase == phaseUnreleased && g.targetIsFree(m) {
		return g.demandRejoin(m)
	}
	return nil
}

func (g *consumerGroup) demandRejoin(m *consumerMember) error {
	if !m.deadline.IsSet() {
		g.demand(m, "rejoin")
	}
	return kerr.RebalanceInProgress
}

// releaseMember serves LeaveGroup, which operators also send to remove members of the consumer protocol.
func (g *consumerGroup) releaseMember(leaver kmsg.LeaveGroupRequestMember) (string, error) {
	if m := g.static[text(leaver.InstanceID)]; m != nil && leaver.MemberID == "" {
		leaver.MemberID = m.id
	}
	m, err := g.identify(leaver.MemberID, leaver.InstanceID)
	if err != nil {
		return "", err
	}
	g.evictMember(m.id, left)
	return m.id, nil
}
