package lab

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/lab/internal/page"
)

var groupsInquiry = inquiry[struct{}, []broker.Group]{
	"groups", func(ctx context.Context, b *broker.Broker, _ struct{}) ([]broker.Group, error) {
		return b.Groups(ctx), nil
	},
}

// groups are those of every coordinator that answers, in the order of their ids.
func (c *Cluster) groups(ctx context.Context) []broker.Group {
	via, err := c.informant()
	if err != nil {
		return nil
	}
	answers, _ := groupsInquiry.gather(ctx, c, via, struct{}{})
	groups := slices.Concat(answers...)
	// A coordinator that is cut off does not know that it has been replaced, and has the older epoch.
	slices.SortFunc(groups, func(a, b broker.Group) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(b.Epoch, a.Epoch))
	})
	return slices.CompactFunc(groups, func(a, b broker.Group) bool { return a.ID == b.ID })
}

// position is where a group stands in a partition that it is assigned or has committed. What is not known is -1.
type position struct {
	Group string
	broker.TopicPartition
	Offset, HighWatermark, Lag int64
	Member                     *broker.GroupMember
}

func (s *Status) positions(groups ...broker.Group) (all []position) {
	for _, g := range groups {
		offsets, owners := map[broker.TopicPartition]int64{}, map[broker.TopicPartition]*broker.GroupMember{}
		for i, m := range g.Members {
			for _, assigned := range m.Assigned {
				offsets[assigned], owners[assigned] = -1, &g.Members[i]
			}
		}
		for _, o := range g.Offsets {
			offsets[o.TopicPartition] = o.Offset
		}
		for _, tp := range slices.SortedFunc(maps.Keys(offsets), func(a, b broker.TopicPartition) int {
			return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
		}) {
			at := position{Group: g.ID, TopicPartition: tp, Offset: offsets[tp], HighWatermark: -1, Lag: -1, Member: owners[tp]}
			if partitions := s.partitionsOf(tp.Topic); tp.Partition >= 0 && int(tp.Partition) < len(partitions) {
				at.HighWatermark = partitions[tp.Partition].HighWatermark
			}
			if at.Offset >= 0 && at.HighWatermark >= 0 {
				at.Lag = max(at.HighWatermark-at.Offset, 0)
			}
			all = append(all, at)
		}
	}
	return all
}

// groupRow is a group with its positions summed up.
type groupRow struct {
	broker.Group
	Topics []string
	Lag    int64
}

func summarize(g broker.Group, positions []position) groupRow {
	row := groupRow{Group: g}
	for _, at := range positions {
		row.Topics, row.Lag = append(row.Topics, at.Topic), row.Lag+max(at.Lag, 0)
	}
	row.Topics = slices.Compact(row.Topics)
	return row
}

type groupsPage struct {
	bench
	Groups page.Paged[broker.Group]
}

func (groupsPage) Heading() (template, title string) { return "groups", "Groups" }

// Summary sums up one group.
func (p groupsPage) Summary(g broker.Group) groupRow { return summarize(g, p.positions(g)) }

func (c *Cluster) groupsPage(r *http.Request) (page.Content, error) {
	groups := page.Paginate(c.groups(r.Context()), rowsPerPage, r.URL.Query(), "groups")
	return groupsPage{c.bench(r.Context()), groups}, nil
}

type groupPage struct {
	bench
	Group     groupRow
	Members   page.Paged[broker.GroupMember]
	Positions page.Paged[position]
}

func (p groupPage) Heading() (template, title string) { return "group", p.Group.ID }

func (c *Cluster) groupPage(r *http.Request) (page.Content, error) {
	query := r.URL.Query()
	id, groups := cmp.Or(r.PathValue("group"), query.Get("id")), c.groups(r.Context())
	i := slices.IndexFunc(groups, func(g broker.Group) bool { return g.ID == id })
	if i < 0 {
		return nil, notFoundf("there is no group %q, or its coordinator does not answer", id)
	}
	p := groupPage{bench: c.bench(r.Context())}
	positions := p.positions(groups[i])
	p.Group = summarize(groups[i], positions)
	slices.Reverse(p.Group.Rebalances)
	p.Members = page.Paginate(groups[i].Members, rowsPerPage, query, "members")
	p.Positions = page.Paginate(positions, rowsPerPage, query, "positions")
	return p, nil
}
