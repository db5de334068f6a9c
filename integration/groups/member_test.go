//go:build unix

package groups

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// pending is a request that the coordinator may hold.
type pending[Resp kmsg.Response] struct {
	t    testing.TB
	done chan struct{}
	resp kmsg.Response
	err  error
}

func send[Resp kmsg.Response](e *kit.Env, req kmsg.Request) *pending[Resp] {
	e.T.Helper()
	p, conn := &pending[Resp]{t: e.T, done: make(chan struct{})}, e.Conn(1)
	kit.Must(e.T, conn.Send(req))
	go func() { p.resp, p.err = conn.Receive(req); close(p.done) }()
	return p
}

func (p *pending[Resp]) wait() Resp {
	p.t.Helper()
	<-p.done
	kit.Must(p.t, p.err)
	return p.resp.(Resp)
}

// mustBeHeld ends the test if an answer comes within half a second.
func (p *pending[Resp]) mustBeHeld(what string) {
	p.t.Helper()
	select {
	case <-p.done:
		p.t.Fatalf("%s was answered early: %+v, %v", what, p.resp, p.err)
	case <-time.After(500 * time.Millisecond):
	}
}

// member speaks the classic protocol by hand.
type member struct {
	g                  *group
	name, id           string
	instance           *string
	generation         int32
	protocols          []string
	session, rebalance int32 // Timeouts in ms.
	joined             *kmsg.JoinGroupResponse
}

// member returns one that has not joined yet.
func (g *group) member(name string) *member {
	return &member{g: g, name: name, protocols: []string{"range"}, session: 300_000, rebalance: 300_000}
}

func (m *member) subscription(protocol string) []byte {
	return (&kmsg.ConsumerMemberMetadata{Topics: []string{m.g.topic}, UserData: []byte(m.name + " " + protocol)}).AppendTo(nil)
}

// assignment is what the leader gives this member. It differs for each member.
func (m *member) assignment() string {
	return string((&kmsg.ConsumerMemberAssignment{UserData: []byte("for " + m.name)}).AppendTo(nil))
}

func (m *member) joinRequest() *kmsg.JoinGroupRequest {
	req := &kmsg.JoinGroupRequest{
		Version: 9, Group: m.g.id, MemberID: m.id, InstanceID: m.instance, ProtocolType: "consumer",
		SessionTimeoutMillis: m.session, RebalanceTimeoutMillis: m.rebalance,
	}
	for _, name := range m.protocols {
		req.Protocols = append(req.Protocols, kmsg.JoinGroupRequestProtocol{Name: name, Metadata: m.subscription(name)})
	}
	return req
}

// startJoin gets a member id if one is needed, and sends JoinGroup.
func (m *member) startJoin() *pending[*kmsg.JoinGroupResponse] {
	m.g.T.Helper()
	if m.id == "" && m.instance == nil {
		resp := kit.Do[*kmsg.JoinGroupResponse](m.g.Env, 1, m.joinRequest())
		kit.Code(m.g.T, m.name+"'s first JoinGroup", resp.ErrorCode, kerr.MemberIDRequired)
		m.id = resp.MemberID
	}
	return send[*kmsg.JoinGroupResponse](m.g.Env, m.joinRequest())
}

func (m *member) finishJoin(p *pending[*kmsg.JoinGroupResponse]) {
	m.g.T.Helper()
	m.joined = p.wait()
	kit.Code(m.g.T, m.name+"'s JoinGroup", m.joined.ErrorCode, nil)
	m.id, m.generation = m.joined.MemberID, m.joined.Generation
}

func (m *member) leads() bool { return m.joined.LeaderID == m.id }

// startSync sends SyncGroup, with assignments for the given members.
func (m *member) startSync(assignTo ...*member) *pending[*kmsg.SyncGroupResponse] {
	m.g.T.Helper()
	req := &kmsg.SyncGroupRequest{
		Version: 5, Group: m.g.id, Generation: m.generation, MemberID: m.id, InstanceID: m.instance,
		ProtocolType: new("consumer"), Protocol: m.joined.Protocol,
	}
	for _, to := range assignTo {
		req.GroupAssignment = append(req.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: to.id, MemberAssignment: []byte(to.assignment())})
	}
	return send[*kmsg.SyncGroupResponse](m.g.Env, req)
}

func (m *member) finishSync(p *pending[*kmsg.SyncGroupResponse]) {
	m.g.T.Helper()
	resp := p.wait()
	kit.Code(m.g.T, m.name+"'s SyncGroup", resp.ErrorCode, nil)
	kit.Equal(m.g.T, m.name+"'s assignment", string(resp.MemberAssignment), m.assignment())
}

func (m *member) heartbeat() int16 {
	m.g.T.Helper()
	req := &kmsg.HeartbeatRequest{Version: 4, Group: m.g.id, Generation: m.generation, MemberID: m.id, InstanceID: m.instance}
	return kit.Do[*kmsg.HeartbeatResponse](m.g.Env, 1, req).ErrorCode
}

// awaitRebalance heartbeats until the member is told to rejoin.
func (m *member) awaitRebalance() {
	m.g.T.Helper()
	var code int16
	kit.Eventually(m.g.T, func() error {
		code = m.heartbeat()
		if code == 0 {
			return errNoRebalance
		}
		return nil
	})
	kit.Code(m.g.T, m.name+"'s heartbeat", code, kerr.RebalanceInProgress)
}

var errNoRebalance = errors.New("no rebalance has begun")

func (m *member) commit(offset int64) int16 {
	m.g.T.Helper()
	req := m.g.commitRequest(0, offset)
	req.MemberID, req.Generation, req.InstanceID = m.id, m.generation, m.instance
	return m.g.sendCommit(req)
}

func (m *member) leave() int16 {
	m.g.T.Helper()
	req := &kmsg.LeaveGroupRequest{Version: 5, Group: m.g.id, Members: []kmsg.LeaveGroupRequestMember{{MemberID: m.id}}}
	resp := kit.Do[*kmsg.LeaveGroupResponse](m.g.Env, 1, req)
	kit.Code(m.g.T, "LeaveGroup", resp.ErrorCode, nil)
	m.g.forget(m)
	return resp.Members[0].ErrorCode
}

// forget leaves a member out of later rebalances.
func (g *group) forget(m *member) {
	g.members = slices.DeleteFunc(g.members, func(other *member) bool { return other == m })
}

// joinAll runs the join phase for the known members and a newcomer, who may be nil.
func (g *group) joinAll(newcomer *member) (leader *member, followers []*member) {
	g.T.Helper()
	joins := map[*member]*pending[*kmsg.JoinGroupResponse]{}
	if newcomer != nil {
		joins[newcomer] = newcomer.startJoin()
	}
	for _, m := range g.members {
		m.awaitRebalance()
		joins[m] = m.startJoin()
	}
	if newcomer != nil {
		g.members = append(g.members, newcomer)
	}
	for _, m := range g.members {
		m.finishJoin(joins[m])
		if m.leads() {
			leader = m
		} else {
			followers = append(followers, m)
		}
	}
	if len(followers) != len(g.members)-1 {
		g.T.Fatalf("%d of %d members were made leader", len(g.members)-len(followers), len(g.members))
	}
	return leader, followers
}

func (g *group) syncAll(leader *member, followers []*member) {
	g.T.Helper()
	leader.finishSync(leader.startSync(g.members...))
	for _, m := range followers {
		m.finishSync(m.startSync())
	}
}

// add admits members one at a time, and leaves the group stable.
func (g *group) add(members ...*member) {
	g.T.Helper()
	for _, m := range members {
		g.syncAll(g.joinAll(m))
	}
}
