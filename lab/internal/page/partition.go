package page

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

const (
	segmentsPerPage = 8
	groupsOnStrip   = 6
	// goingWithin is how soon a segment must go to be drawn as about to.
	goingWithin = time.Minute
)

type partitionPage struct {
	frame
	api.Remarks
	Row       partitionRow
	Topic     string
	Compacted bool
	Axis      Axis
	Replicas  []replicaView
	Events    []Event
	Groups    Paged[position]

	// The segments and the records are those of one replica: the leader, unless another is asked for.
	Node     int32
	Segments Paged[segmentRow]
	Opened   string // The base offset of the segment whose reasons are spelt out.
	Window   inspect.Window
	Entries  []entryView
	Form     url.Values
	Mistake  error // In the offset or the time that was typed.
	Note     string
	Unread   string // Why the records cannot be shown.
}

// replicaView has no Log if its node did not answer.
type replicaView struct {
	Node     int32
	Log      *api.ReplicaExplanation
	Broker   api.State
	Strip    Strip
	Segments int // Without those that await their unlink.
}

type segmentRow struct {
	*api.Segment
	State State
}

func (p *partitionPage) Heading() (template, title string) { return "partition", p.Name() }

func (p *partitionPage) failure() error { return p.Mistake }

// Name is that of the partition's folder.
func (p *partitionPage) Name() string {
	return fmt.Sprintf("%s-%d", p.Topic, p.Row.Partition)
}

// LinkTo is the address at which a block's first segment is spelt out.
func (*partitionPage) LinkTo(node int32, b Block) string {
	return fmt.Sprintf("?node=%d&open=%d#segments", node, b.BaseOffset)
}

func (s *site) partitionPage(r *http.Request) (Content, error) {
	ctx := r.Context()
	query := r.URL.Query()
	p := partitionPage{frame: s.frame(ctx), Topic: r.PathValue("topic"), Node: -1, Opened: query.Get("open")}
	var err error
	p.Row.PartitionStatus, err = p.findPartition(p.Topic, r.PathValue("partition"))
	if err != nil {
		return nil, err
	}
	f := &fields{Values: query}
	cursor := inspect.Cursor{
		From: number[int64](f, "offset"), Before: number[int64](f, "before"), TimeMs: f.timeMs("time"),
	}
	p.Mistake, p.Form = f.err, query
	if f.err != nil {
		cursor = inspect.Cursor{}
	}
	p.Events = s.events(ctx, p.Name(), segmentsPerPage)
	p.Row.Injected = p.Injected(p.Topic, p.Row.Partition)
	for _, id := range slices.Sorted(slices.Values(p.Row.Replicas)) {
		p.Replicas = append(p.Replicas, replicaView{Node: id, Broker: p.brokerState(id)})
	}
	if err := p.readReplicas(ctx, query, cursor); !errors.Is(err, refusal.ErrConflict) {
		return &p, err
	}
	return &p, nil // No broker runs, and the page still has the buttons that start one.
}

func (p *partitionPage) readReplicas(ctx context.Context, query url.Values, cursor inspect.Cursor) error {
	x, err := p.site.Inspector.Explain(ctx, p.Topic, api.ExplainOptions{Partitions: []int32{p.Row.Partition}})
	if err != nil {
		return err
	}
	p.Remarks = x.Remarks
	if len(x.Replicas) == 0 {
		return nil
	}
	p.Node, p.Axis.From = x.Replicas[0].Node, math.MaxInt64
	for _, r := range x.Replicas {
		if query.Get("node") == strconv.Itoa(int(r.Node)) {
			p.Node = r.Node
		}
		p.Axis.From = min(p.Axis.From, r.StartOffset)
		p.Axis.To = max(p.Axis.To, r.EndOffset)
		for i := range r.Segments {
			p.Axis.From = min(p.Axis.From, r.Segments[i].BaseOffset)
		}
	}
	groups, err := p.site.Inspector.Groups(ctx)
	if err != nil {
		return err
	}
	p.Groups = Paginate(positionsIn(groups, p.Topic, p.Row.Partition), groupsOnStrip, query, "groups")
	replicas := p.site.Inspector.Replicas(ctx,
		inspect.ReplicaQuery{Topic: p.Topic, Partition: p.Row.Partition, Node: p.Node, Cursor: cursor})
	for i := range p.Replicas {
		view := &p.Replicas[i]
		explained := slices.IndexFunc(x.Replicas, func(r api.ReplicaExplanation) bool { return r.Node == view.Node })
		seen := slices.IndexFunc(replicas, func(in inspect.Replica) bool { return in.Node == view.Node })
		if explained >= 0 && seen >= 0 {
			view.Log = &x.Replicas[explained]
			p.draw(view, replicas[seen], query)
		}
		if view.Log != nil && view.Node == p.Node {
			p.Note = noteOn(cursor, view.Log)
		}
	}
	decode := p.site.decoder(ctx, p.Topic)
	for _, e := range p.Window.Entries {
		p.Entries = append(p.Entries, p.site.viewOfEntry(e, p.Topic, p.Row.Partition, decode))
	}
	return nil
}

func (p *partitionPage) draw(view *replicaView, in inspect.Replica, query url.Values) {
	r := view.Log
	rows := make([]segmentRow, len(r.Segments))
	blocks := make([]Block, len(r.Segments))
	for i := range r.Segments {
		s := &r.Segments[i]
		rows[i] = segmentRow{s, stateOf(in, s, r)}
		blocks[i] = Block{
			State: rows[i].State, BaseOffset: s.BaseOffset, NextOffset: s.NextOffset, SizeBytes: s.SizeBytes,
		}
		if len(s.Causes) > 0 {
			blocks[i].Why = s.Causes[0].Detail
		}
	}
	marks := []Mark{
		{Name: "log start", Offset: r.StartOffset}, {Name: "last stable", Offset: r.LastStableOffset},
		{Name: "high watermark", Offset: r.HighWatermark}, {Name: "log end", Offset: r.EndOffset},
	}
	if view.Node == p.Node {
		p.Segments = pageOfSegments(rows, query)
		p.Compacted, p.Window, p.Unread = in.Compacted, in.Window, in.Unread
		for _, at := range p.Groups.Rows {
			marks = append(marks, Mark{Name: at.Group, Offset: *at.Committed, Group: true})
		}
	}
	view.Strip = p.Axis.Draw(blocks, marks)
	view.Segments = in.Segments
}

func stateOf(in inspect.Replica, s *api.Segment, r *api.ReplicaExplanation) State {
	switch {
	case inspect.AwaitsUnlink(s) && s.NextOffset > r.StartOffset:
		return Replaced
	case inspect.AwaitsUnlink(s):
		return Deleted
	case s.SizeBytes > 0 && s.NextOffset <= r.DueBelowOffset:
		return Going
	case s.Active:
		return Active
	case inspect.DeletedWithin(s, goingWithin):
		return Going
	case !in.Compacted:
		return Closed
	case s.NextOffset <= in.FirstDirty:
		return Clean
	}
	return Dirty
}

// noteOn says why the records do not begin at the offset that was asked for.
func noteOn(cursor inspect.Cursor, r *api.ReplicaExplanation) string {
	switch asked := orZero(cursor.From); {
	case cursor.From != nil && asked >= 0 && asked < r.StartOffset:
		return fmt.Sprintf("Offset %d was deleted. The log now starts at %d.", asked, r.StartOffset)
	case asked >= r.EndOffset && asked > 0:
		return fmt.Sprintf("Offset %d has not been written. The log ends at %d.", asked, r.EndOffset)
	case cursor.TimeMs != nil && r.StartOffset > 0:
		return fmt.Sprintf("The offsets below %d were deleted, whatever their time.", r.StartOffset)
	}
	return ""
}

// pageOfSegments lists the live ones first. Unless the query picks a page, it is that of the opened segment.
func pageOfSegments(rows []segmentRow, query url.Values) Paged[segmentRow] {
	live := max(slices.IndexFunc(rows, func(r segmentRow) bool { return !inspect.AwaitsUnlink(r.Segment) }), 0)
	rows = slices.Concat(rows[live:], rows[:live])
	opened := slices.IndexFunc(rows, func(r segmentRow) bool { return fmt.Sprint(r.BaseOffset) == query.Get("open") })
	if opened >= 0 && !query.Has("segments") {
		query = maps.Clone(query)
		query.Set("segments", strconv.Itoa(opened/segmentsPerPage+1))
	}
	return Paginate(rows, segmentsPerPage, query, "segments")
}
