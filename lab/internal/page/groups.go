package page

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/refusal"
)

// groupRow is a group with the topics of its partitions.
type groupRow struct {
	api.Group
	Topics []string
}

func summarize(g api.Group) groupRow {
	row := groupRow{Group: g}
	for _, p := range g.Partitions {
		row.Topics = append(row.Topics, p.Topic)
	}
	row.Topics = slices.Compact(row.Topics)
	return row
}

type groupsPage struct {
	frame
	Groups Paged[api.Group]
}

func (groupsPage) Heading() (template, title string) { return "groups", "Groups" }

// Summary sums up one group.
func (groupsPage) Summary(g api.Group) groupRow { return summarize(g) }

func (s *site) groupsPage(r *http.Request) (Content, error) {
	list, err := s.reports.Groups(r.Context())
	if errors.Is(err, refusal.ErrConflict) { // No broker runs, which the empty page allows for.
		list = &api.GroupList{}
	} else if err != nil {
		return nil, err
	}
	return groupsPage{s.frame(r.Context()), Paginate(list.Groups, rowsPerPage, r.URL.Query(), "groups")}, nil
}

type groupPage struct {
	frame
	Group     groupRow
	Reasons   []api.Reason
	Members   Paged[api.GroupMember]
	Positions Paged[api.GroupPartition]
}

func (p groupPage) Heading() (template, title string) { return "group", p.Group.ID }

func (s *site) groupPage(r *http.Request) (Content, error) {
	query := r.URL.Query()
	g, err := s.reports.Group(r.Context(), cmp.Or(r.PathValue("group"), query.Get("id")))
	if err != nil {
		return nil, err
	}
	x, err := s.reports.ExplainGroup(r.Context(), g.ID)
	if err != nil {
		return nil, err
	}
	p := groupPage{frame: s.frame(r.Context()), Group: summarize(*g)}
	p.Reasons = slices.DeleteFunc(x.Reasons, func(r api.Reason) bool { // The page shows these two in its own way.
		return r.Code == api.ReasonCaughtUp || r.Code == api.ReasonNoMembers
	})
	slices.Reverse(p.Group.Rebalances)
	p.Members = Paginate(g.Members, rowsPerPage, query, "members")
	p.Positions = Paginate(g.Partitions, rowsPerPage, query, "positions")
	return p, nil
}

// position is where a group has committed in one partition.
type position struct {
	Group string
	api.GroupPartition
}

func positionsIn(list *api.GroupList, topic string, index int32) (all []position) {
	for _, g := range list.Groups {
		for _, p := range g.Partitions {
			if p.Topic == topic && p.Partition == index && p.Committed != nil {
				all = append(all, position{g.ID, p})
			}
		}
	}
	return all
}
