//go:build unix

package groups

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestFindCoordinatorNamesTheBrokerForSingleAndBatchedKeys(t *testing.T) {
	g := sharedGroup(t, 1)
	want := "1 at " + g.Node(1).Addr
	for version := range int16(4) {
		resp := kit.Do[*kmsg.FindCoordinatorResponse](g.Env, 1, &kmsg.FindCoordinatorRequest{Version: version, CoordinatorKey: g.id})
		kit.Code(t, fmt.Sprint("v", version), resp.ErrorCode, nil)
		kit.Equal(t, fmt.Sprint("v", version), fmt.Sprintf("%d at %s:%d", resp.NodeID, resp.Host, resp.Port), want)
	}
	keys, found := []string{g.id, g.Name(), g.Name()}, map[string]string{}
	for _, c := range kit.Do[*kmsg.FindCoordinatorResponse](g.Env, 1, &kmsg.FindCoordinatorRequest{Version: 4, CoordinatorKeys: keys}).Coordinators {
		kit.Code(t, c.Key, c.ErrorCode, nil)
		found[c.Key] = fmt.Sprintf("%d at %s:%d", c.NodeID, c.Host, c.Port)
	}
	kit.Equal(t, "v4", fmt.Sprint(found), fmt.Sprint(map[string]string{keys[0]: want, keys[1]: want, keys[2]: want}))
}

func TestDescribeGroupsFollowsAGroupThroughItsStates(t *testing.T) {
	g := sharedGroup(t, 1)
	a, b := g.member("a"), g.member("b")
	a.instance = new("host-a")
	leader, _ := g.joinAll(a)
	kit.Equal(t, "state before the sync", g.describe().State, "CompletingRebalance")
	g.syncAll(leader, nil)

	d := g.describe()
	kit.Equal(t, "group", fmt.Sprint(d.State, " ", d.ProtocolType, " ", d.Protocol, " ", len(d.Members)), "Stable consumer range 1")
	m := d.Members[0]
	kit.Equal(t, "member id", m.MemberID, a.id)
	kit.Equal(t, "instance id", text(m.InstanceID), "host-a")
	kit.Equal(t, "client id", m.ClientID, "acceptance")
	kit.Equal(t, "client host", m.ClientHost, "/127.0.0.1")
	kit.Equal(t, "subscription", string(m.ProtocolMetadata), string(a.subscription("range")))
	kit.Equal(t, "assignment", string(m.MemberAssignment), a.assignment())

	join := b.startJoin()
	g.awaitState("PreparingRebalance", 2)
	kit.Code(t, "a leaves", a.leave(), nil)
	b.finishJoin(join)
	kit.Code(t, "b leaves", b.leave(), nil)
	g.awaitState("Empty", 0)
}

func TestListGroupsFiltersByStateAndType(t *testing.T) {
	live := sharedGroup(t, 1)
	live.add(live.member("a"))
	simple := newGroup(live.Env, 1)
	simple.commit(0, 1)
	const liveRow, simpleRow = "classic/consumer/Stable", "classic//Empty"
	for _, c := range []struct {
		states, types []string
		live, simple  string
	}{
		{nil, nil, liveRow, simpleRow},
		{[]string{"Stable"}, nil, liveRow, "absent"},
		{[]string{"Empty", "Dead"}, nil, "absent", simpleRow},
		{[]string{"Stable"}, []string{"Classic"}, liveRow, "absent"}, // The Java client capitalises types.
		{nil, []string{"Consumer"}, "absent", "absent"},
	} {
		kit.Equal(t, fmt.Sprint("live group under ", c.states, c.types), live.listed(c.states, c.types), c.live)
		kit.Equal(t, fmt.Sprint("offsets-only group under ", c.states, c.types), simple.listed(c.states, c.types), c.simple)
	}
}

func TestOnlyAnEmptyGroupCanBeDeleted(t *testing.T) {
	g := sharedGroup(t, 1)
	a := g.member("a")
	g.add(a)
	kit.Code(t, "commit", a.commit(3), nil)
	kit.Code(t, "delete with a member", g.delete(), kerr.NonEmptyGroup)
	kit.Code(t, "leave", a.leave(), nil)
	kit.Equal(t, "offset of the empty group", g.committed(0).Offset, 3)
	kit.Code(t, "delete when empty", g.delete(), nil)
	kit.Equal(t, "offset of the deleted group", g.committed(0).Offset, -1)
	kit.Equal(t, "listing", g.listed(nil, nil), "absent")
}
