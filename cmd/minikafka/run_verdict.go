package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/remote"
	"github.com/minikafka/minikafka/lab"
)

// verdict follows the command. It prints what chaos did and what the audit found, and returns the run's outcome.
func (r *runCommand) verdict(c *lab.Cluster, outcome error, args []string, to io.Writer) error {
	chaos, audit := c.StopChaos(), new(lab.Audit)
	if r.Audit {
		var err error
		if audit, err = c.Audit(lab.AuditOptions{Final: true}); err != nil {
			return cmp.Or(outcome, err)
		}
	}
	untested := chaos.Unshaken && !slices.Contains(r.Waive, api.NotShaken)
	if outcome == nil && (len(audit.Findings) > 0 || untested) {
		outcome = remote.ErrFindings
	}
	p, failedInChaos := console.NewPrinter(to), outcome != nil && chaos.Seed != nil
	if failedInChaos || chaos.Unshaken {
		remote.PrintChaos(p, chaos)
	}
	remote.PrintAudit(p, audit)
	if failedInChaos && r.Chaos != "" {
		flags := args[:len(args)-len(r.Command)]
		logsIn := c.Token() != "" // Under run, logins bring a token with them.
		p.Linef("Replay with: minikafka %s", replayLine(withSeed(flags, *chaos.Seed), r.Command, logsIn))
	}
	return cmp.Or(outcome, p.Flush())
}
