package lab

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/lab/internal/page"
	"github.com/minikafka/minikafka/log"
)

const (
	segmentsPerPage = 8
	groupsOnStrip   = 6
	// goingWithin is how soon a segment must go to be drawn as about to.
	goingWithin = time.Minute
)

type partitionPage struct {
	bench
	Remarks
	Row       partitionRow
	Topic     string
	Compacted bool
	Axis      page.Axis
	Replicas  []replicaView
	Events    []page.Event
	Groups    page.Paged[position]

	// The segments and the records are those of one replica: the leader, unless another is asked for.
	Node     int32
	Segments page.Paged[segmentRow]
	Opened   string // The base offset of the segment whose reasons are spelt out.
	Window   page.Window
	Unread   string // Why the records cannot be shown.
}

// replicaView has no Log if its node did not answer.
type replicaView struct {
	Node     int32
	Log      *ReplicaExplanation
	Broker   State
	Strip    page.Strip
	Segments int // Without those that await their unlink.
}

type segmentRow struct {
	*Segment
	State page.State
}

func (p *partitionPage) Heading() (template, title string) { return "partition", p.Name() }

// Name is that of the partition's folder.
func (p *partitionPage) Name() string {
	return log.ID{Topic: p.Topic, Partition: p.Row.Partition}.String()
}

// LinkTo is the address at which a block's first segment is spelt out.
func (*partitionPage) LinkTo(node int32, b page.Block) string {
	return fmt.Sprintf("?node=%d&segments=%d&open=%d#segments", node, b.Index/segmentsPerPage+1, b.BaseOffset)
}

func (c *Cluster) partitionPage(r *http.Request) (page.Content, error) {
	ctx, query := r.Context(), r.URL.Query()
	p := partitionPage{bench: c.bench(ctx), Topic: r.PathValue("topic"), Node: -1, Opened: query.Get("open")}
	if _, err := findTopic(c.image(), p.Topic); err != nil {
		return nil, err
	}
	partitions := p.partitionsOf(p.Topic)
	index, err := strconv.Atoi(r.PathValue("partition"))
	if err != nil || index < 0 || index >= len(partitions) {
		return nil, notFoundf("topic %s has no partition %s; choose from 0 to %d",
			p.Topic, r.PathValue("partition"), len(partitions)-1)
	}
	cursor, err := parseCursor(query)
	if err != nil {
		return nil, err
	}
	p.Row.PartitionStatus = partitions[index]
	p.Events = page.Events(c.events(ctx), p.Name(), segmentsPerPage)
	for _, id := range slices.Sorted(slices.Values(p.Row.Replicas)) {
		view := replicaView{Node: id, Broker: Unknown}
		if i := slices.IndexFunc(p.Nodes, func(n NodeStatus) bool { return n.ID == id }); i >= 0 {
			view.Broker = p.Nodes[i].Broker
		}
		p.Replicas = append(p.Replicas, view)
	}
	if via, err := c.informant(); err == nil { // Otherwise the page still has the buttons that start a broker.
		return &p, p.lookInside(ctx, c, via, query, cursor)
	}
	return &p, nil
}

func (p *partitionPage) lookInside(ctx context.Context, c *Cluster, via *broker.Broker, query url.Values,
	cursor page.Cursor,
) error {
	x, err := c.Explain(ctx, p.Topic, ExplainOptions{Partitions: []int32{p.Row.Partition}})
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
	positions := slices.DeleteFunc(p.positions(c.groups(ctx)...), func(at position) bool {
		return at.Topic != p.Topic || at.Partition != p.Row.Partition || at.Offset < 0
	})
	p.Groups = page.Paginate(positions, groupsOnStrip, query, "groups")
	insides, _ := insideInquiry.gather(ctx, c, via, insideQuestion{p.Topic, p.Row.Partition, p.Node, cursor})
	for i := range p.Replicas {
		view := &p.Replicas[i]
		explained := slices.IndexFunc(x.Replicas, func(r ReplicaExplanation) bool { return r.Node == view.Node })
		seen := slices.IndexFunc(insides, func(in inside) bool { return in.Node == view.Node })
		if explained >= 0 && seen >= 0 {
			view.Log = &x.Replicas[explained]
			p.draw(view, insides[seen], query)
		}
	}
	return nil
}

func (p *partitionPage) draw(view *replicaView, in inside, query url.Values) {
	r := view.Log
	rows, blocks := make([]segmentRow, len(r.Segments)), make([]page.Block, len(r.Segments))
	for i := range r.Segments {
		s := &r.Segments[i]
		rows[i] = segmentRow{s, in.stateOf(s, r)}
		blocks[i] = page.Block{
			State: rows[i].State, BaseOffset: s.BaseOffset, NextOffset: s.NextOffset, SizeBytes: s.SizeBytes,
		}
		if len(s.Causes) > 0 {
			blocks[i].Why = s.Causes[0].Detail
		}
	}
	marks := []page.Mark{
		{Name: "log start", Offset: r.StartOffset}, {Name: "last stable", Offset: r.LastStableOffset},
		{Name: "high watermark", Offset: r.HighWatermark}, {Name: "log end", Offset: r.EndOffset},
	}
	if view.Node == p.Node {
		p.Segments = page.Paginate(rows, segmentsPerPage, query, "segments")
		p.Compacted, p.Window, p.Unread = in.Compacted, in.Window, in.Unread
		for _, at := range p.Groups.Rows {
			marks = append(marks, page.Mark{Name: at.Group, Offset: at.Offset, Group: true})
		}
	}
	view.Strip, view.Segments = p.Axis.Draw(blocks, marks), in.Segments
}

// inside is what a replica shows beside its explanation. Only the node that was asked for reads records.
type inside struct {
	Node       int32
	Compacted  bool
	FirstDirty int64
	Segments   int
	Window     page.Window
	Unread     string
}

type insideQuestion struct {
	Topic           string
	Partition, Node int32
	Cursor          page.Cursor
}

var insideInquiry = inquiry[insideQuestion, inside]{"inside", insideOf}

func insideOf(_ context.Context, b *broker.Broker, q insideQuestion) (inside, error) {
	view := b.View()
	p, err := view.Local(view.Topics[q.Topic], q.Partition)
	if err != nil {
		return inside{Node: -1}, nil // Having no replica is no failure to answer.
	}
	l, stats := p.Log(), p.Log().Stats()
	in := inside{
		Node: view.Config.NodeID, Compacted: l.Config().Compact,
		FirstDirty: int64(stats.FirstDirty), Segments: stats.Segments,
	}
	if in.Node == q.Node {
		if in.Window, err = page.ReadWindow(l, q.Cursor); err != nil {
			in.Unread = err.Error()
		}
	}
	return in, nil
}

func (in inside) stateOf(s *Segment, r *ReplicaExplanation) page.State {
	switch {
	case slices.Contains(s.Reasons, log.AwaitingUnlink) && s.NextOffset > r.StartOffset:
		return page.Replaced
	case slices.Contains(s.Reasons, log.AwaitingUnlink):
		return page.Deleted
	case s.SizeBytes > 0 && s.NextOffset <= r.DueBelowOffset:
		return page.Going
	case s.Active:
		return page.Active
	case s.Next == log.Deleted && time.Until(s.By) < goingWithin:
		return page.Going
	case !in.Compacted:
		return page.Closed
	case s.NextOffset <= in.FirstDirty:
		return page.Clean
	}
	return page.Dirty
}

func parseCursor(query url.Values) (c page.Cursor, _ error) {
	for name, into := range map[string]**int64{"offset": &c.From, "before": &c.Before} {
		if text := query.Get(name); text != "" {
			offset, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return c, invalidf("%s must be a number, not %q", name, text)
			}
			*into = &offset
		}
	}
	if text := query.Get("time"); text != "" {
		// A browser leaves out the seconds when they are zero.
		exact, err := time.Parse("2006-01-02T15:04:05", text)
		minute, errMinute := time.Parse("2006-01-02T15:04", text)
		if err != nil && errMinute != nil {
			return c, invalidf("time must be in UTC and look like 2026-01-31T09:30:00, not %q", text)
		}
		c.TimeMs = new(max(cmp.Or(exact, minute).UnixMilli(), 0))
	}
	return c, nil
}
