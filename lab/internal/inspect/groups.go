package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/protocol"
)

// coordinated is groups as one coordinator has them.
type coordinated struct {
	Node   int32
	Now    time.Time // By its clock.
	Groups []broker.Group
	Code   int16 // Kafka's, if one group was asked for and could not be given.
}

var askGroups = question[struct{}, coordinated]{
	"groups", func(ctx context.Context, b *broker.Broker, _ struct{}) (coordinated, error) {
		return coordinated{Node: b.View().Config.NodeID, Groups: b.Groups(ctx), Now: time.Now()}, nil
	},
}

// The id is in bytes, as JSON would mangle one that is not UTF-8.
var askGroup = question[[]byte, coordinated]{
	"group", func(ctx context.Context, b *broker.Broker, id []byte) (coordinated, error) {
		g, err := b.Group(ctx, string(id))
		return coordinated{b.View().Config.NodeID, time.Now(), []broker.Group{g}, protocol.Code(err)}, nil
	},
}

// current drops the groups that have another coordinator by now. One that is cut off does not know that.
func (c coordinated) current(via *broker.Broker) coordinated {
	c.Groups = slices.DeleteFunc(c.Groups, func(g broker.Group) bool { return via.GroupCoordinator(g.ID) != c.Node })
	return c
}

// Groups lists those of every coordinator that answers.
func (in *Inspector) Groups(ctx context.Context) (*api.GroupList, error) {
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return nil, err
	}
	answers, silent := askGroups.gather(ctx, in, via, struct{}{})
	list := &api.GroupList{Groups: []api.Group{}, SilentNodes: silent}
	for _, g := range in.measure(ctx, via, scope{}, answers...) {
		list.Groups = append(list.Groups, g.Group)
	}
	slices.SortFunc(list.Groups, func(a, b api.Group) int { return cmp.Compare(a.ID, b.ID) })
	return list, nil
}

// Group describes one. It refuses with ErrConflict while the group has no coordinator that answers.
func (in *Inspector) Group(ctx context.Context, id string) (*api.Group, error) {
	g, err := in.measureGroup(ctx, id, scope{})
	if err != nil {
		return nil, err
	}
	return &g.Group, nil
}

func (in *Inspector) measureGroup(ctx context.Context, id string, within scope) (*measured, error) {
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return nil, err
	}
	g, err := in.findGroup(ctx, via, id, within)
	switch {
	case err != nil:
		return nil, err
	case g == nil:
		return nil, refusal.NotFoundf("there is no group %q%s; minikafka explain --group says more", id,
			refusal.Suggest(id, in.groupIDs(ctx, via)))
	}
	return g, nil
}

// findGroup returns nil if the coordinator has no such group.
func (in *Inspector) findGroup(ctx context.Context, via *broker.Broker, id string, within scope) (*measured, error) {
	if via.View().Topics[metadata.OffsetsTopic] == nil {
		return nil, nil
	}
	answer, err := askCoordinator(ctx, in, via, id, askGroup, []byte(id))
	if err != nil || answer.Code == kerr.GroupIDNotFound.Code {
		return nil, err
	}
	if groups := in.measure(ctx, via, within, answer); answer.Code == 0 && len(groups) == 1 {
		return &groups[0], nil
	}
	return nil, refusal.Conflictf("the coordinator of group %q is moving, or is still loading its groups; try again", id)
}

func askCoordinator[Q, A any](ctx context.Context, in *Inspector, via *broker.Broker, group string,
	q question[Q, A], about Q,
) (answer A, err error) {
	err = nodes.AtCoordinator(ctx, via, group, func(ctx context.Context, id int32) (err error) {
		answer, err = q.ask(ctx, in, via, id, about)
		return err
	})
	return answer, err
}

func (in *Inspector) groupIDs(ctx context.Context, via *broker.Broker) (ids []string) {
	answers, _ := askGroups.gather(ctx, in, via, struct{}{})
	for _, answer := range answers {
		for _, g := range answer.current(via).Groups {
			ids = append(ids, g.ID)
		}
	}
	return ids
}

// describeGroup copies what the coordinator knows. The partitions are left to measure.
func describeGroup(g *broker.Group, from coordinated) api.Group {
	out := api.Group{
		ID: g.ID, State: g.State, Type: g.Type, ProtocolType: g.ProtocolType, Assignor: g.Assignor, Epoch: g.Epoch,
		Problem: g.Problem, Coordinator: from.Node, Members: []api.GroupMember{}, Partitions: []api.GroupPartition{},
		Rebalances: []api.Rebalance{}, Departures: []api.Departure{},
	}
	for _, m := range g.Members {
		member := api.GroupMember{
			ID: m.ID, InstanceID: m.InstanceID, ClientID: m.ClientID, Host: strings.TrimPrefix(m.ClientHost, "/"),
			Topics: append([]string{}, m.Topics...), Pattern: m.Pattern, Assigned: []api.TopicPartition{},
			JoinedAt: m.JoinedAt, AssignedAt: m.AssignedAt, SinceHeartbeatMs: max(from.Now.Sub(m.HeardAt).Milliseconds(), 0),
			SessionEndsAt: m.SessionEndsAt, AwaitedTo: m.Owes, AwaitedUntil: m.OwesUntil,
		}
		for _, tp := range m.Assigned {
			member.Assigned = append(member.Assigned, api.TopicPartition(tp))
		}
		out.Members = append(out.Members, member)
	}
	for _, r := range g.Rebalances {
		out.Rebalances = append(out.Rebalances, api.Rebalance(r))
	}
	for _, d := range g.Departures {
		out.Departures = append(out.Departures,
			api.Departure{Member: d.MemberID, ClientID: d.ClientID, JoinedAt: d.JoinedAt, At: d.At, Why: d.Why})
	}
	return out
}
