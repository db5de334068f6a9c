package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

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
	if outcome == nil && len(audit.Findings) > 0 {
		outcome = errFindings
	}
	p, shaken := newPrinter(to), outcome != nil && chaos.Seed != nil
	if shaken {
		printChaos(p, chaos)
	}
	if printAudit(p, audit); shaken && r.Chaos != "" {
		p.linef("Replay with: minikafka %s", shellescape.QuoteCommand(withSeed(args, *chaos.Seed)))
	}
	return cmp.Or(outcome, p.flush())
}

// withSeed puts the seed that was drawn in place of "random".
func withSeed(args []string, seed int64) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		switch {
		case arg == "--":
			return args
		case arg == "--chaos=random", arg == "random" && i > 0 && args[i-1] == "--chaos":
			args[i] = strings.Replace(arg, "random", fmt.Sprint(seed), 1)
			return args
		}
	}
	return args
}
