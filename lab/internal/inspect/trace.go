package inspect

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

const (
	followInterval = 100 * time.Millisecond
	// followLease is how long another process goes on recording after it was last asked. It outlasts a silent peer.
	followLease = peerTimeout + time.Second
)

// traceQuery asks each process for its entries after its own place, which is kept under the id of the node asked.
type traceQuery struct {
	activity.Query
	Places map[int32]int64
	Follow bool
}

type tracePage struct {
	Node int32
	activity.Page
}

func (in *Inspector) askTrace() question[traceQuery, tracePage] {
	answer := func(_ context.Context, _ *broker.Broker, q traceQuery) (tracePage, error) {
		if q.Follow {
			in.nodes.Activity().FollowFor(followLease)
		}
		return in.ownTrace(q), nil
	}
	return question[traceQuery, tracePage]{"trace", answer}
}

func (in *Inspector) ownTrace(q traceQuery) tracePage {
	node := in.nodes.IDs()[0]
	q.After = q.Places[node]
	return tracePage{node, in.nodes.Activity().Entries(q.Query)}
}

func newTraceQuery(f api.TraceFilter) (q traceQuery, err error) {
	q.Query = activity.Query{OnlyErrors: f.Errors, ClientID: f.ClientID, Topic: f.Topic, Group: f.Group}
	q.Places = map[int32]int64{}
	if f.API != "" {
		var names []string
		for _, key := range broker.APIs() {
			names = append(names, activity.APIName(key))
		}
		names = append(names, activity.ConnectionAPI)
		q.API, err = refusal.Choose("API", f.API, names, func(name string) string { return name })
	}
	return q, err
}

// nextRequests moves the query on past what it returns.
func (in *Inspector) nextRequests(ctx context.Context, q traceQuery) (t *api.Trace, missed bool) {
	t = &api.Trace{Requests: []api.Request{}}
	var pages []tracePage
	if via := in.otherProcesses(); via != nil {
		pages, t.SilentNodes = in.askTrace().gather(ctx, in, via, q)
	} else {
		pages = []tracePage{in.ownTrace(q)}
	}
	for _, page := range pages {
		q.Places[page.Node], missed = page.Next, missed || page.Missed
		for _, entry := range page.Entries {
			t.Requests = append(t.Requests, describeRequest(entry))
		}
	}
	slices.SortStableFunc(t.Requests, func(a, b api.Request) int { return a.At.Compare(b.At) })
	return t, missed
}

// Trace returns the requests that are kept.
func (in *Inspector) Trace(ctx context.Context, f api.TraceFilter) (*api.Trace, error) {
	return in.keptRequests(ctx, f, false)
}

// WatchTrace is Trace for those who ask again and again. Every request is recorded for a few seconds after each call.
func (in *Inspector) WatchTrace(ctx context.Context, f api.TraceFilter) (*api.Trace, error) {
	return in.keptRequests(ctx, f, !f.Errors)
}

func (in *Inspector) keptRequests(ctx context.Context, f api.TraceFilter, follow bool) (*api.Trace, error) {
	q, err := newTraceQuery(f)
	if err != nil {
		return nil, err
	}
	q.Follow = follow
	if follow {
		in.nodes.Activity().FollowFor(followLease)
	}
	t, _ := in.nextRequests(ctx, q)
	return t, nil
}

// FollowTrace has every request recorded from its return on. It yields those that were kept and then the new ones,
// until ctx ends, the loop is left or the nodes close.
func (in *Inspector) FollowTrace(ctx context.Context, f api.TraceFilter) (iter.Seq[api.Request], error) {
	q, err := newTraceQuery(f)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	q.Follow = !f.Errors
	if q.Follow { // Errors are always recorded.
		context.AfterFunc(ctx, in.nodes.Activity().Follow())
	}
	t, gap := in.nextRequests(ctx, q)
	return func(yield func(api.Request) bool) {
		defer cancel()
		for {
			for _, r := range t.Requests {
				r.AfterGap = gap
				gap = false
				if !yield(r) {
					return
				}
			}
			select {
			case <-ctx.Done():
				return
			case <-in.nodes.Closed():
				return
			case <-time.After(followInterval):
			}
			var missed bool
			t, missed = in.nextRequests(ctx, q)
			gap = gap || missed
		}
	}, nil
}

func describeRequest(e *activity.Entry) api.Request {
	r := api.Request{
		At: e.At, Node: e.Node, ClientID: e.ClientID, Host: e.Host, Principal: e.Principal, API: e.API, Version: e.Version,
		Groups: slices.Clone(e.Groups), MorePartitions: e.MoreParts, Error: e.Error, Message: e.Message, Fault: e.Fault,
		TookMs: float64(e.Took.Microseconds()) / 1000, InjectedBy: string(e.Injection), Routine: e.Routine,
		Remedy: activity.RemedyFor(e.Error, e.Injection),
	}
	for _, p := range e.Parts {
		part := api.RequestPartition{Topic: p.Topic, Error: p.Error}
		if p.Partition >= 0 {
			part.Partition = &p.Partition
		}
		if p.Offset >= 0 {
			part.Offset = &p.Offset
		}
		if p.Records > 0 {
			part.LastOffset = new(p.Offset + p.Records - 1)
		}
		r.Partitions = append(r.Partitions, part)
	}
	return r
}
