package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

type testCommands struct {
	Begin testBeginCommand `cmd:"" help:"Remove what the last test left, start this one's chaos, and print its id."`
	End   testEndCommand   `cmd:"" help:"Print a test's report. It exits with 3 if the audit has findings."`
}

type testBeginCommand struct {
	Name  string `arg:"" help:"The test's name, which must be the same in every run."`
	Reset string `placeholder:"auto|all|records|nothing" help:"What to remove of the earlier tests."`
	confirmFlags
}

// Run begins a test.
func (c *testBeginCommand) Run(ctx context.Context) error {
	return c.confirmed(func(confirm bool) error {
		body := struct {
			api.TestOptions
			Confirm bool `json:"confirm"`
		}{api.TestOptions{Name: c.Name, Reset: c.Reset}, confirm}
		return show(ctx, &c.apiFlags, post("/v1/tests", body), func(p *console.Printer, t *api.Test) {
			p.Linef("%d", t.ID)
		})
	})
}

type testEndCommand struct {
	ID     int64 `arg:"" help:"What test begin printed."`
	Failed bool  `help:"The test has failed, so print what the broker saw."`
	apiFlags
}

// Run ends a test.
func (c *testEndCommand) Run(ctx context.Context) error {
	call := post(fmt.Sprintf("/v1/tests/%d/end", c.ID), api.TestEnd{Failed: c.Failed})
	verdict, err := fetch[api.Verdict](ctx, &c.apiFlags, call)
	if err != nil {
		return err
	}
	p := console.NewPrinter(os.Stdout)
	if c.JSON {
		_ = json.NewEncoder(p.Out).Encode(verdict) // Flush has the error.
	} else {
		for line := range strings.Lines(cmp.Or(verdict.Report, strings.Join(verdict.Notes, "\n"))) {
			p.Linef("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	if err := p.Flush(); err != nil || len(verdict.Findings) == 0 {
		return err
	}
	return ErrFindings
}
