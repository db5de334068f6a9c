package main

import (
	"io"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/remote"
	"github.com/minikafka/minikafka/internal/handoff"
	"github.com/minikafka/minikafka/lab"
)

// attempt is what came of running the command once.
type attempt struct {
	options  *api.ChaosOptions
	status   console.ExitError // The command's own.
	cutShort bool

	chaos   *api.Chaos       // That of the run's own cluster.
	audit   *api.Audit       // With the findings of every cluster.
	results []handoff.Result // From the clusters that the command started.
}

func (a *attempt) collect(c *lab.Cluster, run *handoff.Run) (err error) {
	a.chaos, a.audit = c.StopChaos(), new(api.Audit)
	if a.results, err = run.Results(); err != nil {
		return err
	}
	if !run.Audit { // A test may audit a cluster of its own, and expect findings.
		return nil
	}
	if a.audit, err = c.Audit(lab.AuditOptions{Final: true}); err != nil {
		return err
	}
	for _, result := range a.results {
		for _, f := range result.Findings {
			if result.Test != "" {
				f.Text += " The test was " + result.Test + "."
			}
			a.audit.Findings = append(a.audit.Findings, f)
		}
	}
	return nil
}

func (a *attempt) failed() bool { return a.status != 0 || len(a.audit.Findings) > 0 }

// unshaken reports that there was chaos, and that no client of any cluster met it.
func (a *attempt) unshaken() bool {
	met := func(r handoff.Result) bool { return r.Chaos != nil && !r.Chaos.Unshaken }
	return a.chaos.Unshaken && !slices.ContainsFunc(a.results, met)
}

// culprit returns the first test that failed under chaos, and its faults. If no test did, they are all the faults of
// the cluster that had the most.
func (a *attempt) culprit() (test string, chaos *api.Chaos) {
	chaos = a.chaos
	for _, result := range a.results {
		switch {
		case result.Chaos == nil:
		case result.Failed && result.Test != "":
			return result.Test, result.Chaos
		case result.Test == "" && result.Chaos.Total > chaos.Total:
			chaos = result.Chaos
		}
	}
	return "", chaos
}

// verdict prints what chaos did and what the audit found, and returns the run's outcome.
func (r *runner) verdict(a *attempt, to io.Writer) error {
	outcome := a.status
	untested := a.unshaken() && !slices.Contains(r.options.Waive, api.NotShaken)
	if outcome == 0 && (a.failed() || untested) {
		outcome = remote.ErrFindings
	}
	p := console.NewPrinter(to)
	test, chaos := a.culprit()
	if test != "" && outcome != 0 {
		p.Linef("The first test that failed is %s.", test)
	}
	if outcome != 0 && chaos.Seed != nil || a.unshaken() {
		shown := *chaos
		shown.Unshaken = a.unshaken()
		remote.PrintChaos(p, &shown)
	}
	remote.PrintAudit(p, a.audit)
	if outcome == 0 {
		return p.Flush()
	}
	if a.options != nil {
		p.Linef("Replay with: %s", r.replay(*a.options))
	}
	_ = p.Flush() // The status says more than a log that nobody reads.
	return outcome
}

func (r *runner) replay(chaos api.ChaosOptions) string {
	return replayLine(append(withoutChaos(r.flags), chaos.Flags()...), r.command, r.logsIn)
}
