package page

import (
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
}

func (tracePage) Heading() (template, title string) { return "trace", "Trace" }

func (s *site) tracePage(r *http.Request) (Content, error) {
	f := &fields{Values: r.URL.Query()}
	filter := api.TraceFilter{
		Errors: f.Has("errors"), ClientID: f.Get("client"), Topic: f.word("topic"), Group: f.Get("group"), API: f.word("api"),
	}
	p := tracePage{frame: s.frame(r.Context()), Form: f.Values}
	p.Command = command("trace --follow", when(filter.Errors, "--errors"), flag("client-id", filter.ClientID),
		flag("topic", filter.Topic), flag("group", filter.Group), flag("api", filter.API))
	var trace *api.Trace
	trace, p.Mistake = s.Inspector.WatchTrace(r.Context(), filter)
	if p.Mistake == nil {
		slices.Reverse(trace.Requests)
		p.SilentNodes = trace.SilentNodes
		p.Requests = Paginate(trace.Requests, rowsPerPage, f.Values, "requests")
	}
	return p, nil
}
