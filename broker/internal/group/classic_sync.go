package group

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/protocol"
)

// Sync answers SyncGroup, which it holds until the leader's assignment is replicated.
func (c *Coordinator) Sync(ctx context.Context, req *kmsg.SyncGroupRequest) *kmsg.SyncGroupResponse {
	if req.Group == "" {
		return refusedSync(kerr.InvalidGroupID)
	}
	resp, err := shard.Ask(ctx, c.shards, req.Group, func(m *machine, reply chan<- *kmsg.SyncGroupResponse) error {
		if host, ok := membershipAs[classicHost](m.find(req.Group)); ok {
			return host.syncClassic(req, reply)
		}
		return kerr.UnknownMemberID
	})
	if protocol.Code(err) == kerr.CoordinatorLoadInProgress.Code {
		err = kerr.RebalanceInProgress // What was half done is forgotten, so the member must start over.
	}
	if err != nil {
		return refusedSync(err)
	}
	return resp
}

func refusedSync(why error) *kmsg.SyncGroupResponse {
	return &kmsg.SyncGroupResponse{ErrorCode: protocol.Code(why)}
}

// disagrees reports whether a request names another protocol than the member was told.
func disagrees(req *kmsg.SyncGroupRequest, protocolType, protocol string) bool {
	return req.ProtocolType != nil && *req.ProtocolType != protocolType || req.Protocol != nil && *req.Protocol != protocol
}

func (g *classicGroup) syncClassic(req *kmsg.SyncGroupRequest, reply chan<- *kmsg.SyncGroupResponse) error {
	m, err := g.identifyIn(req.Generation, req.MemberID, req.InstanceID)
	switch {
	case err != nil:
		return err
	case disagrees(req, g.protocolType, g.protocol):
		return kerr.InconsistentGroupProtocol
	case g.state == statePreparingRebalance:
		return kerr.RebalanceInProgress
	}
	g.answerSync(m, refusedSync(kerr.RebalanceInProgress)) // An earlier one, which the client has given up on.
	m.heldSync, m.owesASync = reply, false
	if g.state == stateStable {
		g.answerSync(m, g.synced(m))
	} else if m.id == g.leader {
		g.assign(req.GroupAssignment)
	}
	return nil
}

// assign takes the leader's word. A member that it leaves out gets nothing.
func (g *classicGroup) assign(assignments []kmsg.SyncGroupRequestGroupAssignment) {
	for _, m := range g.members {
		m.assignment, m.assignedAt = nil, g.Clock.Now()
	}
	for _, a := range assignments {
		if m := g.members[a.MemberID]; m != nil {
			m.assignment = slices.Clone(a.MemberAssignment)
		}
	}
	g.enter(stateStable)
	g.store()
	for _, m := range g.members {
		g.answerSync(m, g.synced(m))
	}
	g.Logger.Info("group is stable", "group", g.id, "epoch", g.generation, "members", len(g.members))
}

func (g *classicGroup) synced(m *classicMember) *kmsg.SyncGroupResponse {
	return &kmsg.SyncGroupResponse{
		ProtocolType: new(g.protocolType), Protocol: new(g.protocol), MemberAssignment: m.assignment,
	}
}

func (g *classicGroup) answerSync(m *classicMember, resp *kmsg.SyncGroupResponse) {
	if m.heldSync != nil {
		m.heldSync <- resp
		m.heldSync = nil
		g.renewSession(m)
	}
}
