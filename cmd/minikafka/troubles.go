package main

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/minikafka/minikafka/lab"
)

type troublesCommand struct {
	Since lab.Duration `placeholder:"5m" help:"Only the warnings and refusals of this last while."`
	apiFlags
}

// Run prints the troubles.
func (c *troublesCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, get("/v1/troubles?since="+url.QueryEscape(c.Since.String())),
		func(p *printer, t *lab.Troubles) {
			for line := range strings.Lines(cmp.Or(t.Text, "There are no warnings, refusals or stuck groups.")) {
				p.linef("%s", strings.TrimSuffix(line, "\n"))
			}
		})
}
