package page

import (
	"context"
	"fmt"
	"net/http"

	"github.com/minikafka/minikafka/api"
)

type faultsPage struct {
	frame
	Faults  Paged[api.Fault]
	Chaos   chaosView
	Audit   *api.Audit
	NoAudit error
}

func (faultsPage) Heading() (template, title string) { return "faults", "Faults" }

// CommandFor is what added a fault.
func (faultsPage) CommandFor(f api.Fault) string { return faultCommand(&f) }

func (s *site) faultsPage(r *http.Request) (Content, error) {
	p := faultsPage{frame: s.frame(r.Context()), Chaos: viewOfChaos(s.Nodes.Chaos().Report(), r.URL.Query())}
	p.Faults = Paginate(s.Nodes.Faults().List(), rowsPerPage, r.URL.Query(), "faults")
	p.Audit, p.NoAudit = s.Nodes.Audit().Report(api.AuditOptions{})
	return p, nil
}

func faultCommand(f *api.Fault) string {
	return command("fault add", flag("api", f.API), flag("error", f.Error),
		when(f.Delay != 0, flag("delay", f.Delay.String())), flag("drop", f.Drop),
		when(f.Count != 0, flag("count", fmt.Sprint(f.Count))), when(f.Node != nil, flag("node", fmt.Sprint(orZero(f.Node)))),
		flag("topic", f.Topic), when(f.Partition != nil, flag("partition", fmt.Sprint(orZero(f.Partition)))),
		flag("group", f.Group), flag("client-id", f.ClientID))
}

func (s *site) addFault(f *fields) action {
	fault := api.Fault{
		API: f.word("api"), Error: f.word("error"), Delay: f.duration("delay"), Drop: f.word("drop"),
		Node: number[int32](f, "node"), Topic: f.word("topic"), Partition: number[int32](f, "partition"),
		Group: f.name("group"), ClientID: f.name("client"), Count: int(orZero(number[int32](f, "count"))),
	}
	return action{command: faultCommand(&fault), run: func(context.Context) (string, error) {
		added, err := s.Nodes.Faults().Add(fault)
		return fmt.Sprintf("fault %d is in force", added.ID), err
	}}
}

func (s *site) clearFaults(*fields) action {
	return action{command: command("fault clear"), run: func(context.Context) (string, error) {
		s.Nodes.Faults().Clear()
		return "no fault is left", nil
	}}
}
