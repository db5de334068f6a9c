package remote

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

// ErrFindings is the exit status that stands for findings.
const ErrFindings console.ExitError = 3

type auditCommand struct {
	Final bool     `help:"The application has ended, so a transaction that is still open is abandoned."`
	Waive []string `placeholder:"CODE" help:"Do not count the findings with these codes."`
	Fail  bool     `xor:"fail" help:"Exit with 3 if there are findings."`
	Clear bool     `xor:"fail" help:"Drop the findings instead of printing them."`
	apiFlags
}

// Run prints the findings.
func (c *auditCommand) Run(ctx context.Context) error {
	const path = "/v1/audit"
	if c.Clear {
		return show(ctx, &c.apiFlags, apiCall{method: http.MethodDelete, path: path}, say("The audit begins anew."))
	}
	call := get(path + "?" + url.Values{"final": {fmt.Sprint(c.Final)}, "waive": c.Waive}.Encode())
	err := show(ctx, &c.apiFlags, call, func(p *console.Printer, a *api.Audit) {
		PrintAudit(p, a)
		if len(a.Findings) == 0 {
			p.Linef("There are no findings.")
		}
	})
	if err != nil || !c.Fail {
		return err
	}
	a, err := fetch[api.Audit](ctx, &c.apiFlags, call)
	if err == nil && len(a.Findings) > 0 {
		return ErrFindings
	}
	return err
}

// PrintAudit lists the findings, the notes and what the audit may have missed.
func PrintAudit(p *console.Printer, a *api.Audit) {
	list := func(prefix string, all []api.Finding) {
		for _, f := range all {
			if f.Count > 1 {
				f.Text += fmt.Sprintf(" It was seen %d times.", f.Count)
			}
			p.Linef("%s%s: %s", prefix, f.Code, f.Text)
		}
	}
	for _, spot := range a.BlindSpots {
		p.Linef("blind spot: %s", spot)
	}
	list("waived, ", a.Waived)
	list("note, ", a.Notes)
	list("", a.Findings)
}
