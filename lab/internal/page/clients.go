package page

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"github.com/minikafka/minikafka/api"
)

type clientsPage struct {
	frame
	api.Remarks
	Clients Paged[api.Client]
}

func (clientsPage) Heading() (template, title string) { return "clients", "Clients" }

func (s *site) clientsPage(r *http.Request) (Content, error) {
	list := s.Inspector.Clients(r.Context())
	return clientsPage{
		s.frame(r.Context()), api.Remarks{SilentNodes: list.SilentNodes},
		Paginate(list.Clients, rowsPerPage, r.URL.Query(), "clients"),
	}, nil
}

type tracePage struct {
	frame
	api.Remarks
	Form     url.Values
	Mistake  error
	Requests Paged[api.Request]
	Command  string
	// Newest is the time of the first request, in Unix nanoseconds. A page that is stopped asks for none after it.
	Newest int64
}

func (tracePage) Heading() (template, title string) { return "trace", "Trace" }

func (s *site) tracePage(r *http.Request) (Content, error) {
	f := &fields{Values: r.URL.Query()}
	filter := api.TraceFilter{
		Errors: f.Has("errors"), ClientID: f.name("client"), Topic: f.word("topic"),
		Group: f.name("group"), API: f.word("api"),
	}
	p := tracePage{frame: s.frame(r.Context()), Form: f.Values}
	p.Command = command("trace --follow", when(filter.Errors, "--errors"), flag("client-id", filter.ClientID),
		flag("topic", filter.Topic), flag("group", filter.Group), flag("api", filter.API))
	look := s.Inspector.WatchTrace
	stopped := number[int64](f, "stopped")
	if stopped != nil {
		look = s.Inspector.Trace
	}
	trace, err := look(r.Context(), filter)
	p.Mistake = cmp.Or(f.err, err)
	if p.Mistake != nil {
		return p, nil
	}
	requests := slices.DeleteFunc(trace.Requests, func(r api.Request) bool {
		return stopped != nil && r.At.UnixNano() > *stopped
	})
	slices.Reverse(requests)
	if len(requests) > 0 {
		p.Newest = requests[0].At.UnixNano()
	}
	p.SilentNodes = trace.SilentNodes
	p.Requests = Paginate(requests, rowsPerPage, f.Values, "requests")
	return p, nil
}
