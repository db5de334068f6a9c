package client

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

// GroupReports tells the verbs on groups how a group stands.
type GroupReports interface {
	Group(ctx context.Context, id string) (*api.Group, error)
}

// Groups is the verbs on consumer groups. Those that leave the group in being return it as it is afterwards.
type Groups struct {
	client  *Client
	reports GroupReports
}

// Groups returns the verbs on groups.
func (c *Client) Groups(reports GroupReports) Groups { return Groups{c, reports} }

// CheckDelete refuses a group that does not exist or has members.
func (v Groups) CheckDelete(ctx context.Context, id string) error {
	g, err := v.reports.Group(ctx, id)
	if err == nil && len(g.Members) > 0 {
		return errHasMembers(g)
	}
	return err
}

// Delete removes a group that has no members, with its offsets.
func (v Groups) Delete(ctx context.Context, id string) error {
	g, err := v.reports.Group(ctx, id)
	if err != nil {
		return err
	}
	resp, err := v.client.cluster.Send(ctx, g.Coordinator, &kmsg.DeleteGroupsRequest{Version: 2, Groups: []string{id}})
	if err != nil {
		return err
	}
	return v.refused(ctx, id, resp.(*kmsg.DeleteGroupsResponse).Groups[0].ErrorCode)
}

// refused names the members, if they are why the coordinator said no.
func (v Groups) refused(ctx context.Context, id string, code int16) error {
	if code == kerr.NonEmptyGroup.Code || code == kerr.UnknownMemberID.Code {
		if g, err := v.reports.Group(ctx, id); err == nil {
			return errHasMembers(g)
		}
	}
	return refusal.FromKafka(code, nil)
}

func errHasMembers(g *api.Group) error {
	return refusal.Conflictf("group %q has members: %s; stop them first, or remove dead ones with minikafka group evict",
		g.ID, nameMembers(g.Members))
}

func nameMembers(members []api.GroupMember) string {
	const maxListed = 20
	var names []string
	for _, m := range members[:min(len(members), maxListed)] {
		names = append(names, fmt.Sprintf("%q (client %q at %s)", m.ID, m.ClientID, m.Host))
	}
	if len(members) > maxListed {
		names = append(names, fmt.Sprintf("and %d more", len(members)-maxListed))
	}
	return strings.Join(names, ", ")
}

// Evict removes a member as if its session had just expired. The member is given by its id, its instance id or its
// client id. If that is empty, all go.
func (v Groups) Evict(ctx context.Context, id, member string) (*api.Group, error) {
	g, err := v.withMembers(ctx, id)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(slices.Clone(g.Members), func(m api.GroupMember) bool {
		return member != "" && m.ID != member && m.InstanceID != member
	})
	if len(chosen) == 0 {
		chosen = slices.DeleteFunc(slices.Clone(g.Members), func(m api.GroupMember) bool { return m.ClientID != member })
	}
	switch {
	case len(chosen) == 0:
		return nil, refusal.NotFoundf("group %q has no member %q; choose from %s", id, member, nameMembers(g.Members))
	case len(chosen) > 1 && member != "":
		return nil, refusal.Invalidf("%q fits several members; choose from %s", member, nameMembers(chosen))
	}
	var ids []string
	for _, m := range chosen {
		ids = append(ids, m.ID)
	}
	return v.rebalance(ctx, id, ids)
}

// Rebalance starts a rebalance, which the members learn of with their next heartbeats.
func (v Groups) Rebalance(ctx context.Context, id string) (*api.Group, error) {
	if _, err := v.withMembers(ctx, id); err != nil {
		return nil, err
	}
	return v.rebalance(ctx, id, nil)
}

func (v Groups) withMembers(ctx context.Context, id string) (*api.Group, error) {
	g, err := v.reports.Group(ctx, id)
	if err == nil && len(g.Members) == 0 {
		return nil, refusal.Conflictf("group %q has no members; start a consumer first", id)
	}
	return g, err
}

func (v Groups) rebalance(ctx context.Context, id string, evict []string) (*api.Group, error) {
	if err := v.client.cluster.ForceRebalance(ctx, id, evict); err != nil {
		return nil, err
	}
	return v.reports.Group(ctx, id)
}
