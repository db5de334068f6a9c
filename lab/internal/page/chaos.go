package page

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
)

// chaosView is the spell of chaos, with its faults in order.
type chaosView struct {
	*api.Chaos
	Page Paged[numberedFault]
}

type numberedFault struct {
	Number int
	api.ChaosFault
}

func viewOfChaos(c *api.Chaos, query url.Values) chaosView {
	faults := make([]numberedFault, len(c.Faults))
	for i, f := range c.Faults {
		faults[i] = numberedFault{c.Total - len(c.Faults) + i + 1, f}
	}
	slices.Reverse(faults)
	return chaosView{c, Paginate(faults, rowsPerPage, query, "chaos")}
}

func (s *site) startChaos(f *fields) action {
	o := api.ChaosOptions{
		Seed: number[int64](f, "seed"), Intensity: f.word("intensity"),
		Kinds: strings.Fields(strings.ReplaceAll(f.Get("kinds"), ",", " ")),
	}
	return action{
		command: command("chaos start", flag("seed", f.word("seed")), flag("kinds", strings.Join(o.Kinds, ",")),
			flag("intensity", o.Intensity)),
		run: func(context.Context) (string, error) {
			c, err := s.Nodes.Chaos().Start(o)
			return fmt.Sprint("chaos is on, with the seed ", orZero(orZero(c).Seed)), err
		},
	}
}

func (s *site) stopChaos(*fields) action {
	return action{command: command("chaos stop"), run: func(context.Context) (string, error) {
		return "chaos is off, after " + count(s.Nodes.Chaos().Stop().Total, "fault"), nil
	}}
}

func (s *site) clearAudit(*fields) action {
	return action{
		command: command("audit --clear"),
		warn:    always("This drops the audit's findings, so they no longer fail a run."),
		check: func(context.Context) error {
			_, err := s.Nodes.Audit().Report(api.AuditOptions{})
			return err
		},
		run: func(context.Context) (string, error) { return "the audit begins anew", s.Nodes.Audit().Clear() },
	}
}
