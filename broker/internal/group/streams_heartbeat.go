package group

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/streams"
	"github.com/minikafka/minikafka/protocol"
)

// maxStreamsBytes keeps a topology, and what a member says of itself, well within one batch of the journal.
const maxStreamsBytes = 400_000

type (
	streamsRequest  = kmsg.StreamsGroupHeartbeatRequest
	streamsResponse = kmsg.StreamsGroupHeartbeatResponse
)

// StreamsHeartbeat answers StreamsGroupHeartbeat, and lists the internal topics that the caller is to create.
func (c *Coordinator) StreamsHeartbeat(ctx context.Context, client Client, req *kmsg.StreamsGroupHeartbeatRequest,
) (resp *kmsg.StreamsGroupHeartbeatResponse, missing []kmsg.TopicInfo, err error) {
	if req.Topology != nil { // In Kafka's order, which decides the error of a request with several faults.
		if err := streams.CheckNames(req.Topology); err != nil {
			return nil, nil, err
		}
	}
	if problem := malformedStreamsHeartbeat(req); problem != "" {
		return nil, nil, protocol.Errorf(kerr.InvalidRequest, "%s", problem)
	}
	if req.Topology != nil {
		if err := streams.Check(req.Topology); err != nil {
			return nil, nil, err
		}
	}
	err = c.shards.Do(ctx, req.Group, func(m *machine) error {
		g, err := m.streamsGroupFor(req)
		switch {
		case err != nil:
		case req.MemberEpoch < 0:
			resp, err = g.leave(req)
		default:
			resp, err = g.heartbeat(client, req)
			missing = g.plan.Missing
		}
		return err
	})
	return resp, missing, err
}

func malformedStreamsHeartbeat(req *streamsRequest) string {
	blank := func(s *string) bool { return s != nil && strings.TrimSpace(*s) == "" }
	joins := req.MemberEpoch == joinEpoch
	switch {
	case blank(&req.MemberID), blank(&req.Group), blank(req.InstanceID), blank(req.RackID):
		return "GroupId, MemberId, InstanceId and RackId can't be empty."
	case tooLong(req.MemberID), req.Topology != nil && len(encodeTopology(req.Topology)) > maxStreamsBytes,
		len(streamsProfile{}.updated(Client{}, req).encode()) > maxStreamsBytes:
		return "MemberId, the topology or the member's description is too long."
	case (req.ActiveTasks == nil) != (req.StandbyTasks == nil) || (req.ActiveTasks == nil) != (req.WarmupTasks == nil):
		return "A member must give all three lists of tasks, or none."
	case joins && req.RebalanceTimeoutMillis == unchangedTimeout:
		return "A member that joins must give RebalanceTimeoutMs."
	case joins && (req.ActiveTasks == nil || len(req.ActiveTasks)+len(req.StandbyTasks)+len(req.WarmupTasks) > 0):
		return "A member that joins must give empty lists of tasks."
	case joins != (req.Topology != nil):
		return "A member must give its topology when it joins, and only then."
	case req.MemberEpoch == staticLeaveEpoch && req.InstanceID == nil:
		return "InstanceId can't be null."
	case req.MemberEpoch < staticLeaveEpoch:
		return "MemberEpoch is invalid."
	}
	return ""
}

// streamsGroupFor makes the group for a join. An empty classic group becomes one, and keeps its offsets.
func (m *machine) streamsGroupFor(req *streamsRequest) (_ *streamsGroup, err error) {
	g := m.find(req.Group)
	switch found, ok := membershipAs[*streamsGroup](g); {
	case ok:
		return found, found.checkTopology(req.Topology)
	case g == nil && req.MemberEpoch != joinEpoch:
		return nil, errGroupNotFound(req.Group)
	case g == nil:
		if g, err = m.newGroup(req.Group); err != nil {
			return nil, err
		}
	case req.MemberEpoch != joinEpoch || g.membership.kind() != classicKind || !g.membership.isEmpty():
		return nil, errWrongKind(g, streamsKind)
	default:
		g.eraseMembership()
	}
	made := newStreamsGroup(g)
	g.membership, made.topology = made, req.Topology
	g.keep()
	made.storeEpoch()
	made.put(streamsTopologyKey, "", encodeTopology(made.topology))
	return made, nil
}

// checkTopology refuses a change, as Kafka does. A member with an older one is let in, and told so.
func (g *streamsGroup) checkTopology(t *streams.Topology) error {
	if t == nil || t.Epoch < g.topology.Epoch || slices.Equal(encodeTopology(t), encodeTopology(g.topology)) {
		return nil
	}
	return protocol.Errorf(kerr.InvalidRequest, "Group %s has another topology, and Kafka cannot update one. "+
		"Stop its members and delete the group, or use another application.id.", g.id)
}

func (g *streamsGroup) heartbeat(client Client, req *streamsRequest) (*streamsResponse, error) {
	var owned streams.Tasks
	if req.ActiveTasks != nil {
		owned = streams.TasksOf(req.ActiveTasks, req.StandbyTasks, req.WarmupTasks)
	}
	m, cause, err := g.sender(req, owned)
	if err != nil {
		return nil, err
	}
	if changed := g.setProfile(m, m.updated(client, req)); changed && cause == "" {
		cause = "member " + m.id + " moved to another process"
	}
	if req.TaskOffsets != nil {
		m.taskOffsets, m.taskEndOffsets = req.TaskOffsets, req.TaskEndOffsets
	}
	if req.ShutdownApplication && g.shutdownBy == "" {
		g.shutdownBy = m.id
	}
	had := m.assigned
	g.refresh(cause)
	g.reconcile(m, owned)
	g.renewSession(m)

	settings := g.Catalog().StreamsConfig(g.id)
	resp := &streamsResponse{
		MemberID: m.id, MemberEpoch: m.epoch, Status: g.statusFor(m), EndpointInformationEpoch: g.endpointEpoch,
		HeartbeatIntervalMillis:  g.pace.nextMillis(settings.Heartbeat, m.phase),
		TaskOffsetIntervalMillis: int32(settings.TaskOffsetInterval.Milliseconds()),
		AcceptableRecoveryLag:    settings.AcceptableRecoveryLag,
	}
	if g.plan.Problem != nil { // Kafka Streams gives up on a missing source topic after two intervals.
		resp.HeartbeatIntervalMillis = int32(settings.Heartbeat.Interval.Milliseconds())
	}
	// A member that says what it has, and has something else, may have lost a reply.
	if req.MemberEpoch == joinEpoch || !had.Equal(m.assigned) || owned != nil && !owned.Equal(m.assigned) {
		all := m.assigned.Assignment()
		resp.ActiveTasks, resp.StandbyTasks, resp.WarmupTasks = all.ActiveTasks, all.StandbyTasks, all.WarmupTasks
	}
	if req.EndpointInformationEpoch != g.endpointEpoch {
		resp.PartitionsByUserEndpoint = g.partitionsByEndpoint()
	}
	return resp, nil
}

func (g *streamsGroup) sender(req *streamsRequest, owned streams.Tasks) (m *streamsMember, cause string, err error) {
	if req.MemberEpoch != joinEpoch {
		if m, err = g.identify(req); err != nil {
			return nil, "", err
		}
		return m, "", m.checkEpoch(req.MemberEpoch, owned)
	}
	m, former := g.members[req.MemberID], g.withInstanceID(text(req.InstanceID))
	switch {
	case former != nil && former != m && (m != nil || former.epoch != staticLeaveEpoch):
		return nil, "", protocol.Errorf(kerr.UnreleasedInstanceID,
			"Instance id %s is still in use by member %s.", former.instanceID, former.id)
	case m != nil:
		return m, "", nil
	case former == nil && len(g.members) >= g.Streams.MaxSize:
		return nil, "", protocol.Errorf(kerr.GroupMaxSizeReached,
			"The group is full: group.streams.max.size is %d.", g.Streams.MaxSize)
	}
	if delay := g.Catalog().StreamsConfig(g.id).InitialRebalanceDelay; g.isEmpty() && delay > 0 {
		g.env.Schedule(&g.delay, delay, func() { g.refresh("") })
	}
	m = &streamsMember{id: req.MemberID, timeline: newTimeline(g.Clock.Now())}
	if former == nil {
		g.members[m.id] = m
		return m, "member " + m.id + " joined", nil
	}
	g.remove(former) // A static member that returns takes over from its former self.
	g.members[m.id], m.target, m.processID = m, former.target, former.processID
	g.storeTarget(m)
	g.setProgress(m, taskProgress{assigned: former.assigned})
	return m, "", nil
}

func (g *streamsGroup) withInstanceID(id string) *streamsMember {
	if id == "" {
		return nil
	}
	for _, m := range g.members {
		if m.instanceID == id {
			return m
		}
	}
	return nil
}

func (g *streamsGroup) identify(req *streamsRequest) (*streamsMember, error) {
	if m := g.members[req.MemberID]; m != nil && (req.InstanceID == nil || *req.InstanceID == m.instanceID) {
		return m, nil
	}
	if successor := g.withInstanceID(text(req.InstanceID)); successor != nil {
		return nil, protocol.Errorf(kerr.FencedInstanceID,
			"Instance id %s now belongs to member %s.", successor.instanceID, successor.id)
	}
	return nil, errNoMember(req.MemberID, g.id)
}

// updated applies the fields that a heartbeat carries.
func (p streamsProfile) updated(client Client, req *streamsRequest) streamsProfile {
	p.clientID, p.clientHost = client.ID, client.Host
	p.instanceID, p.rackID = cmp.Or(text(req.InstanceID), p.instanceID), cmp.Or(text(req.RackID), p.rackID)
	p.processID, p.endpoint = cmp.Or(text(req.ProcessID), p.processID), cmp.Or(req.UserEndpoint, p.endpoint)
	if req.RebalanceTimeoutMillis != unchangedTimeout {
		p.rebalanceTimeoutMillis = req.RebalanceTimeoutMillis
	}
	if req.Topology != nil {
		p.topologyEpoch, p.endpoint = req.Topology.Epoch, req.UserEndpoint
	}
	if req.ClientTags != nil {
		p.tags = req.ClientTags
	}
	return p
}

// setProfile stores what a member says of itself, and reports whether that matters to the assignor.
func (g *streamsGroup) setProfile(m *streamsMember, p streamsProfile) (matters bool) {
	if encoded := p.encode(); !slices.Equal(encoded, m.encode()) {
		if m.endpoint != nil || p.endpoint != nil {
			g.endpointEpoch++
		}
		matters, m.streamsProfile = p.processID != m.processID, p
		g.put(streamsProfileKey, m.id, encoded)
	}
	return matters
}

func (g *streamsGroup) statusFor(m *streamsMember) []streams.Status {
	all := []streams.Status{}
	add := func(code int8, format string, args ...any) {
		all = append(all, streams.Status{StatusCode: code, StatusDetail: fmt.Sprintf(format, args...)})
	}
	if m.topologyEpoch < g.topology.Epoch {
		add(streams.StaleTopology, "The member's topology is of epoch %d, and the group's of %d.",
			m.topologyEpoch, g.topology.Epoch)
	}
	if g.delay.IsSet() {
		add(streams.AssignmentDelayed, "The first assignment waits for streams.initial.rebalance.delay.ms.")
	}
	if g.plan.Problem != nil {
		all = append(all, *g.plan.Problem)
	}
	if g.shutdownBy != "" {
		add(streams.ShutdownApplication, "Member %s has asked the whole application to shut down.", g.shutdownBy)
	}
	return all
}

func (g *streamsGroup) leave(req *streamsRequest) (*streamsResponse, error) {
	m, err := g.identify(req)
	if err != nil {
		return nil, err
	}
	if req.ShutdownApplication && g.shutdownBy == "" {
		g.shutdownBy = m.id
	}
	if req.MemberEpoch == staticLeaveEpoch {
		g.setProgress(m, m.away())
	} else {
		g.expel(m.id, left)
	}
	return &streamsResponse{
		MemberID: m.id, MemberEpoch: req.MemberEpoch, Status: []streams.Status{}, AcceptableRecoveryLag: -1,
	}, nil
}
