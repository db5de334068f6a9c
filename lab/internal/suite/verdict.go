package suite

import (
	"context"
	"fmt"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/minikafka/minikafka/api"
)

// maxFaultsShown keeps a report short enough to read. GET /v1/chaos has more.
const maxFaultsShown = 50

// takeFindings returns those since the last call. There are none while the audit is off.
func (s *Suite) takeFindings(o api.AuditOptions) []api.Finding {
	audit, err := s.Nodes.Audit().Report(o)
	if err != nil || len(audit.Findings) == 0 {
		return nil
	}
	_ = s.Nodes.Audit().Clear() // It is on.
	return audit.Findings
}

// allClientsHaveGone says that nobody is left to end an open transaction. The next reset would find that too, but blame
// the next test.
func (s *Suite) allClientsHaveGone(ctx context.Context, t *test) bool {
	return s.Nodes.Audit().On() && len(s.running) == 0 && !t.longLived && !s.hasClients(ctx)
}

func (s *Suite) judge(ctx context.Context, t *test, end api.TestEnd) *api.Verdict {
	v := &api.Verdict{Findings: []api.Finding{}, Notes: append([]string{}, t.notes...)}
	var lines []string
	for _, f := range t.earlier {
		lines = append(lines, fmt.Sprintf("finding, from before this test began: %s: %s", f.Code, f.Text))
		v.Findings = append(v.Findings, f)
	}
	for _, f := range s.takeFindings(api.AuditOptions{Final: s.allClientsHaveGone(ctx, t)}) {
		lines = append(lines, fmt.Sprintf("finding: %s: %s", f.Code, f.Text))
		v.Findings = append(v.Findings, f)
	}
	v.Passed = !end.Failed && len(v.Findings) == 0
	if v.Passed {
		return v
	}
	if len(v.Findings) > 0 && len(s.running) > 0 {
		lines = append(lines, "note: other tests were running at the same time, and a finding may be theirs")
	}
	if t.beside != "" {
		lines = append(lines, "note: nothing was removed before this test, since the test "+t.beside+" had not ended")
	}
	for _, note := range v.Notes {
		lines = append(lines, "note: "+note)
	}
	if s.chaos != nil {
		lines = append(lines, s.describeChaos(t, end.Command)...)
	}
	for _, line := range lines {
		v.Report += line + "\n"
	}
	v.Report += s.Inspector.Troubles(ctx, time.Since(t.beganAt)).Text
	return v
}

// wasUnshaken reports that a test met none of its pinned faults, or that no test has met a drawn one so far.
func (s *Suite) wasUnshaken(t *test) bool {
	if s.chaos == nil || s.chaos.Test != "" && s.chaos.Test != t.name || s.Nodes.Audit().Waives(api.NotShaken) {
		return false
	}
	chaos := s.Nodes.Chaos().Report()
	return chaos.Unshaken || chaos.Pinned && chaos.Met == 0
}

func (s *Suite) describeChaos(t *test, command []string) []string {
	lines := DescribeChaos(s.Nodes.Chaos().Report())
	if t.beside != "" {
		lines = append(lines, "chaos: tests that overlap share their faults, so this one may meet others when it runs alone")
	}
	return append(lines, s.Replay(*s.chaos, command))
}

// DescribeChaos lists the last faults, in the form in which they can be pinned.
func DescribeChaos(chaos *api.Chaos) []string {
	lines := []string{fmt.Sprintf("chaos: the seed was %d. Faults: %d", *chaos.Seed, chaos.Total)}
	if chaos.Pinned {
		lines = []string{fmt.Sprintf("chaos: the faults were pinned. Faults: %d", chaos.Total)}
	}
	for _, f := range chaos.Faults[max(len(chaos.Faults)-maxFaultsShown, 0):] {
		lines = append(lines, fmt.Sprintf("chaos: %s, of client %q: %s", f.Pin(), f.ClientID, f.Text))
	}
	return lines
}

// Replay gives the line that runs a test again with the same chaos. Command runs the test alone, and may be unknown.
func (s *Suite) Replay(chaos api.ChaosOptions, command []string) string {
	chaos.Test = ""
	flags := chaos.Flags()
	if s.Run != nil {
		flags = append(flags, s.Run.Flags...)
	}
	if s.Nodes.Audit().On() && !slices.Contains(flags, "--audit") {
		flags = append(flags, "--audit")
	}
	line := "replay: minikafka run " + shellescape.QuoteCommand(flags) + " -- "
	if len(command) == 0 {
		return line + "COMMAND"
	}
	return line + shellescape.QuoteCommand(command)
}
