package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/inspect"
	"github.com/minikafka/minikafka/lab/internal/refusal"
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

// Name is that of the partition's folder.
func (p *partitionPage) Name() string {
	return fmt.Sprintf("%s-%d", p.Topic, p.Row.Partition)
}

// LinkTo is the address at which a block's first segment is spelt out.
func (*partitionPage) LinkTo(node int32, b Block) string {
	return fmt.Sprintf("?node=%d&segments=%d&open=%d#segments", node, b.Index/segmentsPerPage+1, b.BaseOffset)
}

func (s *site) partitionPage(r *http.Request) (Content, error) {
	ctx, query := r.Context(), r.URL.Query()
	p := partitionPage{frame: s.frame(ctx), Topic: r.PathValue("topic"), Node: -1, Opened: query.Get("open")}
	if _, err := refusal.FindTopic(s.nodes.Metadata(), p.Topic); err != nil {
		return nil, err
	}
	partitions := inspect.PartitionsOf(p.Status, p.Topic)
	index, err := strconv.Atoi(r.PathValue("partition"))
	if err != nil || index < 0 || index >= len(partitions) {
		return nil, refusal.NotFoundf("topic %s has no partition %s; choose from 0 to %d",
			p.Topic, r.PathValue("partition"), len(partitions)-1)
	}
	cursor, err := parseCursor(query)
	if err != nil {
		return nil, err
	}
	p.Row.PartitionStatus = partitions[index]
	p.Events = Events(s.reports.Events(ctx), p.Name(), segmentsPerPage)
	for _, id := range slices.Sorted(slices.Values(p.Row.Replicas)) {
		view := replicaView{Node: id, Broker: api.Unknown}
		if i := slices.IndexFunc(p.Nodes, func(n api.NodeStatus) bool { return n.ID == id }); i >= 0 {
			view.Broker = p.Nodes[i].Broker
		}
		p.Replicas = append(p.Replicas, view)
	}
	if err := p.readReplicas(ctx, s.reports, query, cursor); !errors.Is(err, refusal.ErrConflict) {
		return &p, err
	}
	return &p, nil // No broker runs, and the page still has the buttons that start one.
}

func (p *partitionPage) readReplicas(ctx context.Context, reports Reports, query url.Values,
	cursor inspect.Cursor,
) error {
	x, err := reports.Explain(ctx, p.Topic, api.ExplainOptions{Partitions: []int32{p.Row.Partition}})
	if err != nil || len(x.Replicas) == 0 {
		return err
	}
	p.Remarks, p.Node, p.Axis.From = x.Remarks, x.Replicas[0].Node, math.MaxInt64
	for _, r := range x.Replicas {
		if query.Get("node") == strconv.Itoa(int(r.Node)) {
			p.Node = r.Node
		}
		p.Axis.From, p.Axis.To = min(p.Axis.From, r.StartOffset), max(p.Axis.To, r.EndOffset)
		for i := range r.Segments {
			p.Axis.From = min(p.Axis.From, r.Segments[i].BaseOffset)
		}
	}
	groups, err := reports.Groups(ctx)
	if err != nil {
		return err
	}
	p.Groups = Paginate(positionsIn(groups, p.Topic, p.Row.Partition), groupsOnStrip, query, "groups")
	replicas := reports.Replicas(ctx,
		inspect.ReplicaQuery{Topic: p.Topic, Partition: p.Row.Partition, Node: p.Node, Cursor: cursor})
	for i := range p.Replicas {
		view := &p.Replicas[i]
		explained := slices.IndexFunc(x.Replicas, func(r api.ReplicaExplanation) bool { return r.Node == view.Node })
		seen := slices.IndexFunc(replicas, func(in inspect.Replica) bool { return in.Node == view.Node })
		if explained >= 0 && seen >= 0 {
			view.Log = &x.Replicas[explained]
			p.draw(view, replicas[seen], query)
		}
	}
	return nil
}

func (p *partitionPage) draw(view *replicaView, in inspect.Replica, query url.Values) {
	r := view.Log
	rows, blocks := make([]segmentRow, len(r.Segments)), make([]Block, len(r.Segments))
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
		p.Segments = Paginate(rows, segmentsPerPage, query, "segments")
		p.Compacted, p.Window, p.Unread = in.Compacted, in.Window, in.Unread
		for _, at := range p.Groups.Rows {
			marks = append(marks, Mark{Name: at.Group, Offset: *at.Committed, Group: true})
		}
	}
	view.Strip, view.Segments = p.Axis.Draw(blocks, marks), in.Segments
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

func parseCursor(query url.Values) (c inspect.Cursor, _ error) {
	for name, into := range map[string]**int64{"offset": &c.From, "before": &c.Before} {
		if text := query.Get(name); text != "" {
			offset, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return c, refusal.Invalidf("%s must be a number, not %q", name, text)
			}
			*into = &offset
		}
	}
	if text := query.Get("time"); text != "" {
		// A browser leaves out the seconds when they are zero.
		exact, err := time.Parse("2006-01-02T15:04:05", text)
		minute, errMinute := time.Parse("2006-01-02T15:04", text)
		if err != nil && errMinute != nil {
			return c, refusal.Invalidf("time must be in UTC and look like 2026-01-31T09:30:00, not %q", text)
		}
		c.TimeMs = new(max(cmp.Or(exact, minute).UnixMilli(), 0))
	}
	return c, nil
}
