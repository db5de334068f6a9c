package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/minikafka/minikafka/lab"
)

// errFindings is the exit status that stands for findings.
const errFindings exitError = 3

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
	err := show(ctx, &c.apiFlags, call, func(p *printer, a *lab.Audit) {
		if printAudit(p, a); len(a.Findings) == 0 {
			p.linef("There are no findings.")
		}
	})
	if err != nil || !c.Fail {
		return err
	}
	a, err := fetch[lab.Audit](ctx, &c.apiFlags, call)
	if err == nil && len(a.Findings) > 0 {
		return errFindings
	}
	return err
}

func printAudit(p *printer, a *lab.Audit) {
	list := func(prefix string, all []lab.Finding) {
		for _, f := range all {
			if f.Count > 1 {
				f.Text += fmt.Sprintf(" It was seen %d times.", f.Count)
			}
			p.linef("%s%s: %s", prefix, f.Code, f.Text)
		}
	}
	for _, spot := range a.BlindSpots {
		p.linef("blind spot: %s", spot)
	}
	list("waived, ", a.Waived)
	list("note, ", a.Notes)
	list("", a.Findings)
}
