package lab

import (
	"slices"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab/internal/suite"
)

// StartChaos makes the cluster do to its clients what a real one does on a bad day, until StopChaos. It outlasts a
// Reset, and replaces any chaos that is on. Under New, the test fails if no client ever meets a fault.
func (c *Cluster) StartChaos(o ChaosOptions) (*Chaos, error) {
	return c.nodes.Chaos().Start(o)
}

// StopChaos returns once all that chaos broke is healed.
func (c *Cluster) StopChaos() *Chaos { return c.nodes.Chaos().Stop() }

// Chaos lists the faults of the chaos that is on, or of the last.
func (c *Cluster) Chaos() *Chaos { return c.nodes.Chaos().Report() }

// Audit says what the brokers saw the application get wrong. It needs Options.Audit. Findings outlast a Reset.
func (c *Cluster) Audit(o AuditOptions) (*Audit, error) {
	return c.nodes.Audit().Report(o)
}

// ClearAudit drops the findings, so that the audit begins anew.
func (c *Cluster) ClearAudit() error { return c.nodes.Audit().Clear() }

// judge fails a test with findings, or whose chaos reached no client. It gives a failed one the faults of its chaos.
func (c *Cluster) judge(t testing.TB) {
	t.Helper()
	options := c.nodes.Chaos().Options()
	chaos := c.StopChaos()
	if chaos.Unshaken && !t.Skipped() && !slices.Contains(c.waived, api.NotShaken) {
		t.Errorf("%s: %s", api.NotShaken, api.NotShakenText)
	}
	if audit, err := c.Audit(AuditOptions{Final: true}); err == nil {
		for _, f := range audit.Findings {
			t.Errorf("%s: %s", f.Code, f.Text)
		}
	}
	c.testFailed = t.Failed()
	if t.Failed() && chaos.Seed != nil {
		t.Log(strings.Join(suite.DescribeChaos(chaos), "\n"))
	}
	if t.Failed() && options != nil {
		t.Log(c.suite.Replay(*options, commandOf(t)))
	}
}
