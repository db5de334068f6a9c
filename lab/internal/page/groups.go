package page

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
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
	api.Remarks
	Unknown bool // No broker runs.
	Groups  Paged[api.Group]
}

func (groupsPage) Heading() (template, title string) { return "groups", "Groups" }

// Summary sums up one group.
func (groupsPage) Summary(g api.Group) groupRow { return summarize(g) }

func (s *site) groupsPage(r *http.Request) (Content, error) {
	list, err := s.Inspector.Groups(r.Context())
	if errors.Is(err, refusal.ErrConflict) { // No broker runs, which the empty page allows for.
		list = &api.GroupList{}
	} else if err != nil {
		return nil, err
	}
	return groupsPage{
		s.frame(r.Context()), api.Remarks{SilentNodes: list.SilentNodes}, err != nil,
		Paginate(list.Groups, rowsPerPage, r.URL.Query(), "groups"),
	}, nil
}

type groupPage struct {
	frame
	api.Remarks
	Group     groupRow
	Absent    error // Why there is nothing to show but the reasons.
	Reasons   []api.Reason
	Members   Paged[api.GroupMember]
	Positions Paged[api.GroupPartition]
	Held      Paged[heldRecords]
}

func (p groupPage) Heading() (template, title string) { return "group", p.Group.ID }

// Shares reports whether it is a share group, whose members lock records and own no partitions.
func (p groupPage) Shares() bool { return p.Group.Type == api.ShareGroup }

func (p groupPage) failure() error { return p.Absent }

func (s *site) groupPage(r *http.Request) (Content, error) {
	query := r.URL.Query()
	id := cmp.Or(r.PathValue("group"), query.Get("id"))
	x, err := s.Inspector.ExplainGroup(r.Context(), id)
	if err != nil {
		return nil, err
	}
	p := groupPage{frame: s.frame(r.Context()), Reasons: x.Reasons, Remarks: api.Remarks{SilentNodes: x.SilentNodes}}
	g, err := s.Inspector.Group(r.Context(), id)
	if err != nil { // A group that never came to be has reasons too.
		p.Group.ID, p.Absent = id, err
		return p, nil
	}
	p.Group = summarize(*g)
	slices.Reverse(p.Group.Rebalances)
	p.Members = Paginate(g.Members, rowsPerPage, query, "members")
	p.Positions = Paginate(g.Partitions, rowsPerPage, query, "positions")
	p.Held = Paginate(heldIn(g), rowsPerPage, query, "held")
	return p, nil
}

// heldRecords are locked by a member of a share group or, with no Member, have run out of deliveries.
type heldRecords struct {
	api.TopicPartition
	api.RecordLock
}

// Offsets are those of the records.
func (h heldRecords) Offsets() string {
	return offsets(h.Deliveries.FirstOffset, h.Deliveries.LastOffset+1)
}

func heldIn(g *api.Group) (all []heldRecords) {
	for _, p := range g.Partitions {
		at := api.TopicPartition{Topic: p.Topic, Partition: p.Partition}
		for _, d := range p.Exhausted {
			all = append(all, heldRecords{at, api.RecordLock{Deliveries: d}})
		}
		for _, lock := range p.Locks {
			all = append(all, heldRecords{at, lock})
		}
	}
	return all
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
