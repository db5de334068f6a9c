package remote

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

type troublesCommand struct {
	Since api.Duration `placeholder:"5m" help:"Only the warnings and refusals of this last while."`
	apiFlags
}

// Run prints the troubles.
func (c *troublesCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, get("/v1/troubles?since="+url.QueryEscape(c.Since.String())),
		func(p *console.Printer, t *api.Troubles) {
			for line := range strings.Lines(cmp.Or(t.Text, "There are no warnings, refusals or stuck groups.")) {
				p.Linef("%s", strings.TrimSuffix(line, "\n"))
			}
		})
}
