package page

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/minikafka/minikafka/lab/internal/inspect"
	"github.com/minikafka/minikafka/lab/internal/refusal"
)

// groupRow is a group with its positions summed up.
type groupRow struct {
	inspect.Group
	Topics []string
	Lag    int64
}

func summarize(g inspect.Group, positions []inspect.Position) groupRow {
	row := groupRow{Group: g}
	for _, at := range positions {
		row.Topics, row.Lag = append(row.Topics, at.Topic), row.Lag+max(at.Lag, 0)
	}
	row.Topics = slices.Compact(row.Topics)
	return row
}

type groupsPage struct {
	frame
	Groups Paged[inspect.Group]
}

func (groupsPage) Heading() (template, title string) { return "groups", "Groups" }

// Summary sums up one group.
func (p groupsPage) Summary(g inspect.Group) groupRow {
	return summarize(g, inspect.Positions(p.Status, g))
}

func (s *site) groupsPage(r *http.Request) (Content, error) {
	groups := Paginate(s.reports.Groups(r.Context()), rowsPerPage, r.URL.Query(), "groups")
	return groupsPage{s.frame(r.Context()), groups}, nil
}

type groupPage struct {
	frame
	Group     groupRow
	Members   Paged[inspect.GroupMember]
	Positions Paged[inspect.Position]
}

func (p groupPage) Heading() (template, title string) { return "group", p.Group.ID }

func (s *site) groupPage(r *http.Request) (Content, error) {
	query := r.URL.Query()
	id, groups := cmp.Or(r.PathValue("group"), query.Get("id")), s.reports.Groups(r.Context())
	i := slices.IndexFunc(groups, func(g inspect.Group) bool { return g.ID == id })
	if i < 0 {
		return nil, refusal.NotFoundf("there is no group %q, or its coordinator does not answer", id)
	}
	p := groupPage{frame: s.frame(r.Context())}
	positions := inspect.Positions(p.Status, groups[i])
	p.Group = summarize(groups[i], positions)
	slices.Reverse(p.Group.Rebalances)
	p.Members = Paginate(groups[i].Members, rowsPerPage, query, "members")
	p.Positions = Paginate(positions, rowsPerPage, query, "positions")
	return p, nil
}
