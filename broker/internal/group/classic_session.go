package group

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// Heartbeat renews a classic member's session. Its error is how the member learns of a rebalance.
func (c *Coordinator) Heartbeat(ctx context.Context, client Client, req *kmsg.HeartbeatRequest) error {
	if req.Group == "" {
		return kerr.InvalidGroupID
	}
	// The reply promises nothing durable, so a slow replica need not cost the member its coordinator.
	err := c.shards.Peek(ctx, req.Group, func(m *machine) error {
		if host, ok := membershipAs[classicHost](m.find(req.Group)); ok {
			return host.heartbeatClassic(client, req)
		}
		return kerr.UnknownMemberID
	})
	if protocol.Code(err) == kerr.CoordinatorLoadInProgress.Code {
		return nil // Sessions start afresh after the load.
	}
	return err
}

func (g *classicGroup) heartbeatClassic(_ Client, req *kmsg.HeartbeatRequest) error {
	m, err := g.identifyIn(req.Generation, req.MemberID, req.InstanceID)
	if err != nil {
		return err
	}
	g.renewSession(m)
	if g.state == statePreparingRebalance {
		return kerr.RebalanceInProgress
	}
	return nil
}

func (g *classicGroup) renewSession(m *classicMember) {
	timeout := millis(m.sessionTimeoutMillis)
	m.heardAt = g.Clock.Now()
	g.env.Schedule(&m.session, timeout, func() {
		// A member cannot send heartbeats while we hold its request. The reply renews its session.
		if m.heldJoin == nil && m.heldSync == nil {
			why := fmt.Sprintf("sent no heartbeat for %v", timeout)
			g.remove(m, why)
			g.rebalance("member " + m.id + " " + why)
		}
	})
}

// Leave removes members, and returns the outcome for each.
func (c *Coordinator) Leave(
	ctx context.Context, groupID string, leavers []kmsg.LeaveGroupRequestMember,
) ([]kmsg.LeaveGroupResponseMember, error) {
	if groupID == "" {
		return nil, kerr.InvalidGroupID
	}
	outcomes := make([]kmsg.LeaveGroupResponseMember, len(leavers))
	err := c.shards.Do(ctx, groupID, func(m *machine) error {
		g := m.find(groupID)
		var cause string
		for i, leaver := range leavers {
			id, err := g.release(leaver)
			outcomes[i] = kmsg.LeaveGroupResponseMember{
				MemberID: leaver.MemberID, InstanceID: leaver.InstanceID, ErrorCode: protocol.Code(err),
			}
			if id != "" {
				cause = withReason("member "+id+" left", leaver.Reason)
			}
		}
		if cause != "" {
			g.membership.carryOnWithout(cause)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return outcomes, nil
}

// release removes one leaver from a group, which may be nil. It returns the member's id if a rebalance must follow.
// An operator names a static member by its instance id alone.
func (g *group) release(leaver kmsg.LeaveGroupRequestMember) (string, error) {
	if g == nil {
		return "", kerr.UnknownMemberID
	}
	return g.membership.releaseMember(leaver)
}

func (g *classicGroup) carryOnWithout(cause string) { g.rebalance(cause) }
func (g *classicGroup) forceRebalance(cause string) { g.rebalance(cause) }
func (g *classicGroup) evictMember(id, why string)  { g.remove(g.members[id], why) }

func (g *classicGroup) releaseMember(leaver kmsg.LeaveGroupRequestMember) (string, error) {
	if g.invited[leaver.MemberID] != nil {
		g.dropPendingID(leaver.MemberID)
		g.endJoinPhaseIfAllJoined()
		return "", nil
	}
	if m := g.static[text(leaver.InstanceID)]; m != nil && leaver.MemberID == "" {
		leaver.MemberID = m.id
	}
	m, err := g.identify(leaver.MemberID, leaver.InstanceID)
	if err != nil {
		return "", err
	}
	g.remove(m, left)
	return m.id, nil
}
