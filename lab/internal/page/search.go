package page

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

// searchStep is how long a search reads before it shows what it has.
const searchStep = 200 * time.Millisecond

type searchPage struct {
	frame
	reading.Progress
	Topic       string
	Form        url.Values
	OldestFirst bool
	Filtered    bool
	HasMore     bool // Than the rows.
	Rows        []recordView
	// Links are empty where they would lead nowhere.
	First, Further, Download string
	Command                  string
}

func (p *searchPage) Heading() (template, title string) { return "search", "Records of " + p.Topic }

// Searching reports whether there are offsets left to read.
func (p *searchPage) Searching() bool { return p.Read < p.Total }

// serveSearch keeps one search for as long as the request lasts, which for a live page is until it is closed.
func (s *site) serveSearch(w http.ResponseWriter, r *http.Request) {
	topic := r.PathValue("topic")
	f := &fields{Values: r.URL.Query()}
	q := s.queryOf(f)
	search := reading.NewSearch(s.Client.Source(), topic, q)
	s.serve(func(r *http.Request) (Content, error) {
		t, err := refusal.FindTopic(s.Nodes.Metadata(), topic)
		if err != nil {
			return nil, err
		}
		p := &searchPage{frame: s.frame(r.Context()), Topic: topic, Form: f.Values, OldestFirst: q.OldestFirst}
		p.Trouble = f.err
		if p.Trouble == nil && q.Partition != nil {
			p.Trouble = refusal.CheckPartition(t, *q.Partition)
		}
		if p.Trouble == nil { // A mistake is shown beside the form, where it can be mended.
			p.find(r.Context(), search, q.Partition)
			p.describe(f, &q)
		}
		return p, nil
	}).ServeHTTP(w, r)
}

func (s *site) selectionOf(f *fields) api.Selection {
	match := &api.Match{Headers: f.headers("header"), Contains: f.name("contains")}
	if key := f.name("key"); key != "" {
		match.Key = api.Bytes(key)
	}
	return api.Selection{
		Partition: number[int32](f, "partition"), Match: match, Committed: f.Has("committed"), Decode: s.Registry != nil,
	}
}

// queryOf asks for one record more than a page shows, to learn whether there is another page.
func (s *site) queryOf(f *fields) reading.Query {
	q := reading.Query{Selection: s.selectionOf(f), Count: rowsPerPage + 1, OldestFirst: f.Has("oldest")}
	if ms := f.timeMs("time"); ms != nil {
		q.OldestFirst = true
		q.After = &reading.Place{TimestampMs: *ms, Partition: -1}
	}
	if after := f.word("after"); after != "" {
		q.After = &reading.Place{}
		if _, err := fmt.Sscanf(after, "%d_%d_%d", &q.After.TimestampMs, &q.After.Partition, &q.After.Offset); err != nil {
			f.refuse("after must come from a link to further records, not be %q", after)
		}
	}
	return q
}

func (p *searchPage) find(ctx context.Context, search *reading.Search, only *int32) {
	var away []int32
	partitions := inspect.PartitionsOf(p.Status, p.Topic)
	for _, status := range partitions {
		if strings.HasPrefix(status.Problem, offline) && (only == nil || *only == status.Partition) {
			away = append(away, status.Partition)
		}
	}
	p.step(ctx, search, away)
	if len(away) > 0 {
		p.Trouble = fmt.Errorf("the search leaves out %s; %s-%d is %s", count(len(away), "partition"), p.Topic, away[0],
			partitions[away[0]].Problem)
	}
}

func (p *searchPage) step(ctx context.Context, search *reading.Search, offline []int32) {
	for range 2 { // Once more, if retention or compaction has taken a record that was found.
		var err error
		p.Progress, err = search.Step(ctx, searchStep, offline)
		if err != nil {
			p.Trouble = err
			if ctx.Err() != nil {
				p.Trouble = errors.New("a leader does not answer, so the records cannot be read; minikafka status says more")
			}
			return
		}
		rows := make([]recordView, rowsPerPage+1)
		whole := search.Found(ctx, func(rank int, r *api.Record) {
			rows[rank] = viewOf(r, rowTextBytes)
			p.site.addDates(&rows[rank], p.Topic, r, rowDates)
		})
		if p.Rows = slices.DeleteFunc(rows, func(v recordView) bool { return v.Key.Kind == "" }); whole {
			return
		}
	}
	p.Read = 0
	p.Total = max(p.Total, 1)
}

// describe adds the links and the command.
func (p *searchPage) describe(f *fields, q *reading.Query) {
	form := maps.Clone(f.Values)
	form.Del("stopped") // The script adds it to the link that is followed.
	maps.DeleteFunc(form, func(name string, values []string) bool { return name == "after" || values[0] == "" })
	p.Download = "/topics/" + p.Topic + "/records.jsonl?" + form.Encode()
	p.Filtered = len(form) > 0
	if f.Has("after") {
		p.First = "?" + form.Encode()
	}
	if len(p.Rows) > rowsPerPage {
		p.Rows, p.HasMore = p.Rows[:rowsPerPage], true
		last := p.Rows[rowsPerPage-1]
		form.Set("after", fmt.Sprintf("%d_%d_%d", last.TimestampMs, last.Partition, last.Offset))
		p.Further = when(!p.Searching(), "?"+form.Encode())
	}
	since := ""
	if ms := f.timeMs("time"); ms != nil {
		age := max(p.site.Nodes.Clock().Of(p.Topic).Since(time.UnixMilli(*ms)), 0)
		since = api.Duration(age.Truncate(time.Minute) + time.Minute).String()
	}
	decoded := slices.ContainsFunc(p.Rows, func(v recordView) bool { return v.Key.SchemaID+v.Value.SchemaID != 0 })
	p.Command = command("consume --by-time --json", when(decoded, "--decode"), flag("key", f.name("key")),
		headerFlags(q.Match.Headers), flag("contains", f.name("contains")),
		flag("partition", f.word("partition")), when(q.Committed, "--committed"), flag("since", since),
		operand(p.Topic))
}
