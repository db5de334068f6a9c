package inspect

import (
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

func TestMembersAreReadyOnlyOnceEveryPartitionHasItsReader(t *testing.T) {
	group := func(state string, readers ...string) *api.Group {
		g := &api.Group{State: state, ProtocolType: "consumer", Members: []api.GroupMember{{ID: "m", Topics: []string{"orders"}}}}
		for _, reader := range readers {
			g.Partitions = append(g.Partitions, api.GroupPartition{Topic: "orders", Member: reader})
			if reader != "" {
				g.Members[0].Assigned = append(g.Members[0].Assigned, api.TopicPartition{Topic: "orders"})
			}
		}
		g.Partitions = append(g.Partitions, api.GroupPartition{Topic: "read-long-ago"})
		return g
	}
	for _, c := range []struct {
		group   *api.Group
		members int
		want    string
	}{
		{group("Stable", "m", "m"), 1, ""}, {group("Stable", "m", "m"), 2, "has 1 member, not 2"},
		{group("Reconciling", "m", "m"), 1, "Reconciling"}, {group("Stable", "m", ""), 1, "not been assigned"},
		{group("Stable"), 1, "not been assigned"}, {nil, 1, "does not exist"}, {nil, 0, ""},
	} {
		var err error
		var g measured
		if c.group == nil {
			err = refusal.ErrNotFound
		} else {
			g.Group = *c.group
		}
		if got := missingOf(&g, err, api.Condition{Members: &c.members}); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v with %d members: got %q, want %q", c.group, c.members, got, c.want)
		}
	}
}
