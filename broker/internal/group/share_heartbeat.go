package group

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// ShareHeartbeat answers ShareGroupHeartbeat. If the group's topics have partitions without a state, it has those made
// first, so that the reply to a join already holds the partitions.
func (c *Coordinator) ShareHeartbeat(
	ctx context.Context, client Client, req *kmsg.ShareGroupHeartbeatRequest,
) (resp *kmsg.ShareGroupHeartbeatResponse, err error) {
	if problem := malformedShareHeartbeat(req); problem != "" {
		return nil, protocol.Errorf(kerr.InvalidRequest, "%s", problem)
	}
	beat := func(mayInitialize bool) error {
		return c.shards.Do(ctx, req.GroupID, func(m *machine) (err error) {
			resp, err = m.shareHeartbeat(client, req, mayInitialize)
			return err
		})
	}
	if req.MemberEpoch != joinEpoch {
		if err := beat(true); err != nil || resp != nil {
			return resp, err
		}
	}
	// A join waits here too, so that a group stays empty while it is being reset or deleted.
	err = c.stateChanges.alone(ctx, req.GroupID, func() error {
		if err := beat(true); err != nil || resp != nil {
			return err
		}
		_, _ = c.initialize(ctx, req.GroupID, func(m *machine) (*shareGroup, map[partition]int64, error) {
			g, err := m.shareGroup(req.GroupID, false)
			if err != nil {
				return nil, nil, err
			}
			return g, unknownStarts(g.uninitialized()), nil
		}) // What fails is tried again at a later heartbeat.
		return beat(false)
	})
	return resp, err
}

func malformedShareHeartbeat(req *kmsg.ShareGroupHeartbeatRequest) string {
	switch {
	case strings.TrimSpace(req.MemberID) == "":
		return "MemberId can't be empty."
	case tooLong(req.MemberID):
		return "MemberId is too long."
	case strings.TrimSpace(req.GroupID) == "":
		return "GroupId can't be empty."
	case req.RackID != nil && strings.TrimSpace(*req.RackID) == "":
		return "RackId can't be empty."
	case req.MemberEpoch == joinEpoch && len(req.SubscribedTopicNames) == 0:
		return "A member that joins must give SubscribedTopicNames."
	case req.MemberEpoch < leaveEpoch:
		return "MemberEpoch is invalid."
	}
	return ""
}

// shareGroup finds one, or makes it if asked to.
func (m *machine) shareGroup(id string, create bool) (*shareGroup, error) {
	g := m.find(id)
	switch found, ok := membershipAs[*shareGroup](g); {
	case ok:
		return found, nil
	case g != nil:
		return nil, errWrongKind(g, shareKind)
	case !create:
		return nil, errGroupNotFound(id)
	}
	g, err := m.newGroup(id)
	if err != nil {
		return nil, err
	}
	made := newShareGroup(g)
	g.membership = made
	g.keep()
	made.storeEpoch()
	return made, nil
}

// shareHeartbeat gives no reply if partitions are to be initialized first. It may be repeated.
func (m *machine) shareHeartbeat(
	client Client, req *kmsg.ShareGroupHeartbeatRequest, mayInitialize bool,
) (*kmsg.ShareGroupHeartbeatResponse, error) {
	g, err := m.shareGroup(req.GroupID, req.MemberEpoch == joinEpoch)
	if err != nil {
		return nil, err
	}
	member, err := g.sender(req)
	if err != nil {
		return nil, err
	}
	resp := &kmsg.ShareGroupHeartbeatResponse{MemberID: &member.id, MemberEpoch: req.MemberEpoch}
	if req.MemberEpoch == leaveEpoch {
		g.expel(member.id, left)
		return resp, nil
	}
	g.renewSession(member)
	if g.refresh(g.setProfile(member, client, req)) && mayInitialize && !time.Now().Before(g.retryAt) {
		return nil, nil
	}
	changed := !member.assigned.equal(member.target)
	if changed || member.epoch != g.targetEpoch {
		member.previousEpoch, member.epoch = member.epoch, g.targetEpoch
		member.assigned, member.assignedAt = member.target, g.Clock.Now()
		g.storeProgress(member)
	}
	resp.MemberEpoch = member.epoch
	resp.HeartbeatIntervalMillis = g.pace.nextMillis(g.Catalog().ShareConfig(g.id).Heartbeat, phaseStable)
	if changed || req.SubscribedTopicNames != nil || req.MemberEpoch != member.epoch {
		resp.Assignment = &kmsg.ShareGroupHeartbeatResponseAssignment{}
		for _, t := range member.assigned.byTopic() {
			resp.Assignment.TopicPartitions = append(resp.Assignment.TopicPartitions,
				kmsg.ShareGroupHeartbeatResponseAssignmentTopicPartition{TopicID: t.topicID, Partitions: t.indexes})
		}
	}
	return resp, nil
}

func (g *shareGroup) sender(req *kmsg.ShareGroupHeartbeatRequest) (*shareMember, error) {
	m := g.members[req.MemberID]
	switch {
	case m == nil && req.MemberEpoch != joinEpoch:
		return nil, errNoMember(req.MemberID, g.id)
	case m == nil && len(g.members) >= g.Share.MaxSize:
		return nil, protocol.Errorf(kerr.GroupMaxSizeReached,
			"The group is full: group.share.max.size is %d.", g.Share.MaxSize)
	case m == nil:
		m = &shareMember{id: req.MemberID, timeline: newTimeline(g.Clock.Now())}
		g.members[m.id] = m
	case req.MemberEpoch > joinEpoch && req.MemberEpoch != m.epoch && req.MemberEpoch != m.previousEpoch:
		return nil, protocol.Errorf(kerr.FencedMemberEpoch,
			"The member is at epoch %d, not %d. It must rejoin.", m.epoch, req.MemberEpoch)
	}
	return m, nil
}

// setProfile stores what a member says of itself. It returns a cause if the group needs another assignment.
func (g *shareGroup) setProfile(m *shareMember, client Client, req *kmsg.ShareGroupHeartbeatRequest) (cause string) {
	before := m.encodeProfile()
	m.clientID = client.ID
	m.clientHost = client.Host
	if req.RackID != nil {
		m.rackID = *req.RackID
	}
	if topics := sortedSet(req.SubscribedTopicNames); req.SubscribedTopicNames != nil && !slices.Equal(topics, m.topics) {
		m.topics = topics
		cause = "member " + m.id + " changed its subscription"
		if m.epoch == joinEpoch {
			cause = "member " + m.id + " joined"
		}
	}
	if after := m.encodeProfile(); !slices.Equal(before, after) {
		g.put(shareProfileKey, m.id, after)
	}
	return cause
}

// refresh assigns anew if there is a cause or the topics have changed. It reports whether partitions lack a state.
func (g *shareGroup) refresh(cause string) (incomplete bool) {
	catalog := g.Catalog()
	if cause == "" && g.topicsChecked == catalog.Version() {
		return false
	}
	if topics, _ := g.topicsRead(); cause == "" && hashTopics(topics, catalog) != g.topicsHash {
		cause = topicsChanged
	}
	if cause != "" {
		g.forceRebalance(cause)
	}
	g.topicsChecked = 0
	if len(g.uninitialized()) > 0 {
		return true
	}
	g.topicsChecked = catalog.Version()
	return false
}

// DescribeShare answers ShareGroupDescribe for one group.
func (c *Coordinator) DescribeShare(ctx context.Context, groupID string) (kmsg.ShareGroupDescribeResponseGroup, error) {
	d := kmsg.NewShareGroupDescribeResponseGroup()
	d.GroupID = groupID
	if groupID == "" {
		return d, kerr.InvalidGroupID
	}
	err := inspect(ctx, c, groupID, shareKind, func(g *shareGroup) { g.describe(&d) })
	return d, err
}
