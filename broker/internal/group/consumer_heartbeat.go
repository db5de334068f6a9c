package group

import (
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
	clientChosenIDVersion = 1  // KIP-1082
	unchangedTimeout      = -1 // In a heartbeat, as null is for the other fields.
)

type (
	heartbeatRequest  = kmsg.ConsumerGroupHeartbeatRequest
	heartbeatResponse = kmsg.ConsumerGroupHeartbeatResponse
)

// ConsumerHeartbeat answers ConsumerGroupHeartbeat, the one request with which a member of the consumer protocol
// joins, reports what it owns, learns what it should own, and leaves.
func (c *Coordinator) ConsumerHeartbeat(
	ctx context.Context, client Client, req *kmsg.ConsumerGroupHeartbeatRequest,
) *kmsg.ConsumerGroupHeartbeatResponse {
	var resp *heartbeatResponse
	err := validateHeartbeat(req, c.options.ConsumerAssignors)
	if err == nil {
		err = c.shards.Do(ctx, req.Group, func(m *machine) (err error) {
			resp, err = m.consumerHeartbeat(client, req)
			return err
		})
	}
	if err != nil {
		return &heartbeatResponse{ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err)}
	}
	return resp
}

func validateHeartbeat(req *heartbeatRequest, assignors []string) error {
	if problem := malformed(req); problem != "" {
		return protocol.Errorf(kerr.InvalidRequest, "%s", problem)
	}
	if req.ServerAssignor != nil && !slices.Contains(assignors, *req.ServerAssignor) {
		return protocol.Errorf(kerr.UnsupportedAssignor, "ServerAssignor %s is not supported. Supported assignors: %s.",
			*req.ServerAssignor, strings.Join(assignors, ", "))
	}
	return nil
}

func malformed(req *heartbeatRequest) string {
	blank := func(s *string) bool { return s != nil && strings.TrimSpace(*s) == "" }
	joins := req.MemberEpoch == joinEpoch
	needsID := req.Version >= clientChosenIDVersion || req.MemberEpoch > 0 || req.MemberEpoch == leaveEpoch
	switch {
	case blank(&req.MemberID) && needsID:
		return "MemberId can't be empty."
	case tooLong(req.MemberID, text(req.InstanceID)):
		return "MemberId or InstanceId is too long."
	case blank(&req.Group):
		return "GroupId can't be empty."
	case blank(req.InstanceID):
		return "InstanceId can't be empty."
	case blank(req.RackID):
		return "RackId can't be empty."
	case joins && req.RebalanceTimeoutMillis == unchangedTimeout:
		return "A member that joins must give RebalanceTimeoutMs."
	case joins && (req.Topics == nil || len(req.Topics) > 0):
		return "A member that joins must give an empty TopicPartitions."
	case joins && req.SubscribedTopicNames == nil && req.SubscribedTopicRegex == nil:
		return "A member that joins must give SubscribedTopicNames or SubscribedTopicRegex."
	case req.MemberEpoch == staticLeaveEpoch && req.InstanceID == nil:
		return "InstanceId can't be null."
	case req.MemberEpoch < staticLeaveEpoch:
		return "MemberEpoch is invalid."
	}
	return ""
}

func (m *machine) consumerHeartbeat(client Client, req *heartbeatRequest) (*heartbeatResponse, error) {
	g := m.find(req.Group)
	if err := g.checkRegex(text(req.SubscribedTopicRegex)); err != nil {
		return nil, err
	}
	var err error
	if req.MemberEpoch == joinEpoch && g == nil {
		g, err = m.newGroup(req.Group)
	}
	if req.MemberEpoch == joinEpoch && err == nil {
		err = g.becomeConsumerGroup()
	}
	switch consumer, ok := membershipAs[*consumerGroup](g); {
	case err != nil:
		return nil, err
	case g == nil:
		return nil, errGroupNotFound(req.Group)
	case !ok:
		return nil, errWrongKind(g, consumerKind)
	case req.MemberEpoch < 0:
		return consumer.leave(req)
	default:
		return consumer.heartbeat(client, req)
	}
}

// checkRegex compiles an expression, unless the group, which may be nil, uses it already.
func (g *group) checkRegex(regex string) error {
	if consumer, ok := membershipAs[*consumerGroup](g); regex == "" || ok && consumer.regexes[regex] > 0 {
		return nil
	}
	if tooLong(regex) {
		return protocol.Errorf(kerr.InvalidRegularExpression, "SubscribedTopicRegex is too long.")
	}
	if _, err := shard.CompileWhole(regex); err != nil {
		return protocol.Errorf(kerr.InvalidRegularExpression, "SubscribedTopicRegex is not valid: %v.", err)
	}
	return nil
}

func errWrongKind(g *group, wanted string) error {
	return protocol.Errorf(kerr.GroupIDNotFound, "Group %s is not a %s group.", g.id, wanted)
}

func (g *consumerGroup) heartbeat(client Client, req *heartbeatRequest) (*heartbeatResponse, error) {
	owned := ownedIn(req)
	m, isNew, err := g.sender(req, owned)
	if err != nil {
		return nil, err
	}
	had := m.assigned
	g.advance(m, isNew, updatedProfile(m.profile, client, req), owned, client)

	resp := &heartbeatResponse{
		MemberID: &m.id, MemberEpoch: m.epoch,
		HeartbeatIntervalMillis: g.pace.nextMillis(g.Catalog().GroupConfig(g.id).Heartbeat, m.phase),
	}
	// A member sends every field when it joins, and after an error or a timeout, which may have cost it a reply.
	sentAll := req.RebalanceTimeoutMillis != unchangedTimeout && req.Topics != nil &&
		(req.SubscribedTopicNames != nil || req.SubscribedTopicRegex != nil)
	if sentAll || !had.equal(m.assigned) {
		resp.Assignment = &kmsg.ConsumerGroupHeartbeatResponseAssignment{}
		for _, t := range m.assigned.byTopic() {
			resp.Assignment.Topics = append(resp.Assignment.Topics,
				kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic{TopicID: t.topicID, Partitions: t.indexes})
		}
	}
	return resp, nil
}

// advance is the heart of a heartbeat, and of a classic member's join: the three epochs each take their step.
func (g *consumerGroup) advance(m *consumerMember, isNew bool, p profile, owned partitionSet, client Client) {
	cause := g.setProfile(m, p)
	if isNew && cause != "" { // One that subscribes to nothing changes nothing.
		cause = "member " + m.id + " joined"
	}
	g.refresh(cause, client)
	g.reconcile(m, owned)
	g.renewSession(m)
}

// ownedIn is nil if the member does not say what it owns.
func ownedIn(req *heartbeatRequest) partitionSet {
	if req.Topics == nil {
		return nil
	}
	owned := partitionSet{}
	for _, t := range req.Topics {
		owned.add(t.TopicID, t.Partitions, 0)
	}
	return owned
}

func (g *consumerGroup) sender(req *heartbeatRequest, owned partitionSet) (m *consumerMember, isNew bool, err error) {
	if req.MemberEpoch != joinEpoch {
		if m, err = g.identify(req.MemberID, req.InstanceID); err != nil {
			return nil, false, err
		}
		return m, false, m.checkEpoch(req.MemberEpoch, owned)
	}
	id, instanceID := req.MemberID, text(req.InstanceID)
	if err := g.checkRoom(id, instanceID); err != nil {
		return nil, false, err
	}
	if former := g.static[instanceID]; former != nil && former.classic == nil && former.epoch != staticLeaveEpoch {
		return nil, false, protocol.Errorf(kerr.UnreleasedInstanceID,
			"Instance id %s is still in use by member %s.", instanceID, former.id)
	}
	if id == "" {
		id = rand.Text()
	}
	m, isNew = g.findOrAdd(id, instanceID)
	return m, isNew, nil
}

// updatedProfile applies the fields that a heartbeat carries.
func updatedProfile(p profile, client Client, req *heartbeatRequest) profile {
	update := func(field, sent *string) {
		if sent != nil {
			*field = *sent
		}
	}
	update(&p.instanceID, req.InstanceID)
	update(&p.rackID, req.RackID)
	update(&p.regex, req.SubscribedTopicRegex)
	update(&p.assignor, req.ServerAssignor)
	if req.SubscribedTopicNames != nil {
		p.topics = sortedSet(req.SubscribedTopicNames)
	}
	if req.RebalanceTimeoutMillis != unchangedTimeout {
		p.rebalanceTimeoutMillis = req.RebalanceTimeoutMillis
	}
	p.clientID, p.clientHost, p.classic = client.ID, client.Host, nil
	return p
}

func (g *consumerGroup) leave(req *heartbeatRequest) (*heartbeatResponse, error) {
	m, err := g.identify(req.MemberID, req.InstanceID)
	if err != nil {
		return nil, err
	}
	if req.MemberEpoch == staticLeaveEpoch {
		g.env.Cancel(&m.deadline)
		g.setProgress(m, m.away())
	} else {
		g.expel(m.id, left)
	}
	return &heartbeatResponse{MemberID: &m.id, MemberEpoch: req.MemberEpoch}, nil
}

func (g *consumerGroup) renewSession(m *consumerMember) {
	timeout := g.Catalog().GroupConfig(g.id).SessionTimeout
	if m.classic != nil {
		timeout = millis(m.classic.sessionTimeoutMillis)
	}
	m.heardAt = g.Clock.Now()
	g.env.Schedule(&m.session, timeout, func() {
		g.expel(m.id, fmt.Sprintf("sent no heartbeat for %v", timeout))
	})
}

// demand gives a member its rebalance timeout to do something.
func (g *consumerGroup) demand(m *consumerMember, action string) {
	timeout := millis(m.rebalanceTimeoutMillis)
	g.env.Schedule(&m.deadline, timeout, func() {
		g.expel(m.id, fmt.Sprintf("did not %s within %v", action, timeout))
	})
}

func (g *consumerGroup) evictMember(id, why string) {
	m := g.members[id]
	g.noteDeparture(Departure{MemberID: id, ClientID: m.clientID, JoinedAt: m.joinedAt, Why: why})
	g.rememberSubscription(m.topics, m.regex)
	g.remove(m)
}

// forceRebalance moves every member to a new epoch. The assignors are sticky, so partitions seldom move.
func (g *consumerGroup) forceRebalance(cause string) {
	g.bumpEpoch(cause)
	g.computeTarget(g.Catalog())
}

// carryOnWithout follows the removal of members.
func (g *consumerGroup) carryOnWithout(cause string) {
	if g.mayDowngrade() {
		g.downgrade(false).rebalance(cause)
		return
	}
	g.dropUnusedRegexes()
	g.bumpEpoch(cause)
	if len(g.members) == 0 { // No heartbeat will come to do it.
		g.computeTarget(g.Catalog())
	}
}
