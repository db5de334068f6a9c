//go:build unix

package groups

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestFirstJoinIsToldItsMemberIDFromVersion4On(t *testing.T) {
	t.Parallel()
	for _, version := range []int16{2, 3, 4, 5, 6, 7, 9} {
		t.Run(fmt.Sprint("v", version), func(t *testing.T) {
			g := newGroup(kit.Shared(t), 1)
			req := g.member("a").joinRequest()
			req.Version = version
			resp := kit.Do[*kmsg.JoinGroupResponse](g.Env, 1, req)
			if version >= 4 {
				kit.Code(t, "join without an id", resp.ErrorCode, kerr.MemberIDRequired)
				req.MemberID = resp.MemberID
				resp = kit.Do[*kmsg.JoinGroupResponse](g.Env, 1, req)
				kit.Equal(t, "member id", resp.MemberID, req.MemberID)
			}
			kit.Code(t, "join", resp.ErrorCode, nil)
			kit.Equal(t, "has a member id", resp.MemberID != "", true)
			kit.Equal(t, "leader", resp.LeaderID, resp.MemberID)
			kit.Equal(t, "generation", resp.Generation, 1)
			kit.Equal(t, "protocol", text(resp.Protocol), "range")
		})
	}
}

func TestSecondMemberWaitsForTheFirstToRejoinANewGeneration(t *testing.T) {
	g := sharedGroup(t, 1)
	a, b := g.member("a"), g.member("b")
	g.add(a)
	kit.Code(t, "heartbeat in a stable group", a.heartbeat(), nil)
	before := a.generation

	join := b.startJoin()
	a.awaitRebalance()
	join.mustBeHeld("the second member's join")
	kit.Code(t, "sync during the join phase", a.startSync(a).wait().ErrorCode, kerr.RebalanceInProgress)
	a.finishJoin(a.startJoin())
	b.finishJoin(join)

	kit.Equal(t, "a's generation", a.generation, before+1)
	kit.Equal(t, "b's generation", b.generation, before+1)
	kit.Equal(t, "leader as b sees it", b.joined.LeaderID, a.joined.LeaderID)
	leader, follower := a, b
	if b.leads() {
		leader, follower = b, a
	}
	kit.Equal(t, "members shown to the follower", len(follower.joined.Members), 0)
	shown := map[string][]byte{}
	for _, m := range leader.joined.Members {
		shown[m.MemberID] = m.ProtocolMetadata
	}
	want := map[string][]byte{a.id: a.subscription("range"), b.id: b.subscription("range")}
	kit.Equal(t, "subscriptions shown to the leader", fmt.Sprintf("%q", shown), fmt.Sprintf("%q", want))
}

func TestFollowerThatSyncsFirstWaitsForTheLeadersAssignment(t *testing.T) {
	g := sharedGroup(t, 1)
	g.add(g.member("a"))
	leader, followers := g.joinAll(g.member("b"))
	early := followers[0].startSync()
	early.mustBeHeld("the follower's sync")
	leader.finishSync(leader.startSync(g.members...))
	followers[0].finishSync(early)
	for _, m := range g.members {
		kit.Code(t, m.name+"'s heartbeat", m.heartbeat(), nil)
	}
}

func TestOldGenerationsAndUnknownMembersAreRefused(t *testing.T) {
	g := sharedGroup(t, 1)
	a := g.member("a")
	g.add(a)
	old := *a
	g.add(g.member("b"))
	stranger := *a
	stranger.id = "stranger"
	kit.Code(t, "commit in the current generation", a.commit(5), nil)

	for m, want := range map[*member]*kerr.Error{&old: kerr.IllegalGeneration, &stranger: kerr.UnknownMemberID} {
		kit.Code(t, "heartbeat", m.heartbeat(), want)
		kit.Code(t, "sync", m.startSync().wait().ErrorCode, want)
		kit.Code(t, "commit", m.commit(6), want)
	}
	kit.Code(t, "join with a made-up id", stranger.startJoin().wait().ErrorCode, kerr.UnknownMemberID)
	kit.Code(t, "commit from outside a live group", g.commitAs("", -1, 0, 7), kerr.UnknownMemberID)
	kit.Equal(t, "offset", g.committed(0).Offset, 5)
	kit.Code(t, "the real member's heartbeat", a.heartbeat(), nil)
}

func TestHeartbeatsKeepAMemberAndSilenceRemovesIt(t *testing.T) {
	g := sharedGroup(t, 1)
	a, b := g.member("a"), g.member("b")
	b.session = 4000
	g.add(a, b)
	kit.Throughout(t, 5*time.Second, func() error { return kerr.ErrorForCode(b.heartbeat()) })

	g.forget(b)
	g.syncAll(g.joinAll(nil))
	kit.Equal(t, "members left", len(a.joined.Members), 1)
	kit.Code(t, "the expired member's heartbeat", b.heartbeat(), kerr.UnknownMemberID)
}

func TestLeavingRebalancesTheRestAtOnce(t *testing.T) {
	g := sharedGroup(t, 1)
	a, b := g.member("a"), g.member("b")
	g.add(a, b)
	before := b.generation
	kit.Code(t, "leave", a.leave(), nil)
	kit.Code(t, "the other member's heartbeat", b.heartbeat(), kerr.RebalanceInProgress)
	g.syncAll(g.joinAll(nil))
	kit.Equal(t, "generation", b.generation, before+1)
	kit.Equal(t, "members left", len(b.joined.Members), 1)
	kit.Code(t, "leaving twice", a.leave(), kerr.UnknownMemberID)
}

func TestGroupUsesAProtocolThatEveryMemberSupports(t *testing.T) {
	g := sharedGroup(t, 1)
	a, b := g.member("a"), g.member("b")
	a.protocols, b.protocols = []string{"sticky", "range"}, []string{"roundrobin", "range"}
	g.add(a)
	kit.Equal(t, "a lone member's protocol", text(a.joined.Protocol), "sticky")
	leader, _ := g.joinAll(b)
	kit.Equal(t, "a's protocol", text(a.joined.Protocol), "range")
	kit.Equal(t, "b's protocol", text(b.joined.Protocol), "range")
	byID := map[string]*member{a.id: a, b.id: b}
	for _, m := range leader.joined.Members {
		kit.Equal(t, "subscription", string(m.ProtocolMetadata), string(byID[m.MemberID].subscription("range")))
	}
}

func TestBadJoinsAreRefusedWithoutDisturbingTheGroup(t *testing.T) {
	g := sharedGroup(t, 1)
	a := g.member("a")
	g.add(a)
	for _, c := range []struct {
		what  string
		spoil func(*kmsg.JoinGroupRequest)
		want  *kerr.Error
	}{
		{"no common protocol", func(r *kmsg.JoinGroupRequest) { r.Protocols[0].Name = "other" }, kerr.InconsistentGroupProtocol},
		{"no protocols", func(r *kmsg.JoinGroupRequest) { r.Protocols = nil }, kerr.InconsistentGroupProtocol},
		{"another protocol type", func(r *kmsg.JoinGroupRequest) { r.ProtocolType = "connect" }, kerr.InconsistentGroupProtocol},
		{"session below the minimum", func(r *kmsg.JoinGroupRequest) { r.SessionTimeoutMillis = 999 }, kerr.InvalidSessionTimeout},
		{"session above the maximum", func(r *kmsg.JoinGroupRequest) { r.SessionTimeoutMillis = 1_800_001 }, kerr.InvalidSessionTimeout},
		{"empty group id", func(r *kmsg.JoinGroupRequest) { r.Group = "" }, kerr.InvalidGroupID},
	} {
		req := g.member("b").joinRequest()
		req.Version = 3 // Answered in one round, with no member id to fetch first.
		c.spoil(req)
		kit.Code(t, c.what, kit.Do[*kmsg.JoinGroupResponse](g.Env, 1, req).ErrorCode, c.want)
		kit.Code(t, "heartbeat after "+c.what, a.heartbeat(), nil)
	}
}

func TestRestartedStaticMemberKeepsItsAssignmentAndFencesItsOldSelf(t *testing.T) {
	g := sharedGroup(t, 1)
	a, old, restarted := g.member("a"), g.member("b"), g.member("b")
	old.instance, restarted.instance = new("host-b"), new("host-b")
	g.add(a, old)

	restarted.finishJoin(restarted.startJoin())
	kit.Equal(t, "generation", restarted.generation, old.generation)
	kit.Equal(t, "has a new member id", restarted.id != old.id, true)
	restarted.finishSync(restarted.startSync())
	kit.Code(t, "the other member's heartbeat", a.heartbeat(), nil)
	kit.Code(t, "the new process's commit", restarted.commit(1), nil)

	kit.Code(t, "the old process's heartbeat", old.heartbeat(), kerr.FencedInstanceID)
	kit.Code(t, "the old process's commit", old.commit(2), kerr.FencedInstanceID)
	kit.Code(t, "the old process's join", old.startJoin().wait().ErrorCode, kerr.FencedInstanceID)
}
