package lab

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/handoff"
)

// takeRun adds the options of the `minikafka run` that the cluster belongs to, if any. Where both speak, the run wins,
// but it takes no broker away from a test, and leaves a regression test its pinned faults.
func (o *Options) takeRun() (*handoff.Run, error) {
	if o.Run == "" && testing.Testing() {
		o.Run = os.Getenv(handoff.Variable)
	}
	if o.Run == "" {
		return nil, nil //nolint:nilnil // There is none.
	}
	run, err := handoff.Open(o.Run)
	if err != nil {
		return nil, err
	}
	o.Brokers = max(o.Brokers, run.Brokers)
	o.Settings = merged(o.Settings, run.Settings)
	o.Users = merged(o.Users, run.Users)
	ownTopics := slices.DeleteFunc(slices.Clone(o.Topics), func(own Topic) bool {
		return slices.ContainsFunc(run.Topics, func(t Topic) bool { return t.Name == own.Name })
	})
	o.Topics = slices.Concat(ownTopics, run.Topics)
	o.Snapshot = cmp.Or(run.Snapshot, o.Snapshot)
	o.Fixtures = cmp.Or(run.Fixtures, o.Fixtures)
	o.Partitioner = cmp.Or(run.Partitioner, o.Partitioner)
	o.Trace = o.Trace || run.Trace
	o.TLS = o.TLS || run.TLS
	o.Audit = o.Audit || run.Audit
	o.Waive = slices.Concat(o.Waive, run.Waive)
	if run.Chaos != nil && (o.Chaos == nil || len(o.Chaos.Faults) == 0) {
		o.Chaos = run.Chaos
		o.Waive = append(o.Waive, api.NotShaken) // One test may send nothing. The run judges them all together.
	}
	return run, nil
}

func merged(own, above map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, own)
	maps.Copy(all, above)
	return all
}

// reportToRun leaves what no test has been judged for yet.
func (c *Cluster) reportToRun() error {
	if c.run == nil {
		return nil
	}
	result := handoff.Result{Test: c.test, Failed: c.testFailed}
	if chaos := c.StopChaos(); chaos.Seed != nil {
		result.Chaos = chaos
	}
	if audit, err := c.Audit(AuditOptions{Final: true}); err == nil {
		result.Findings = audit.Findings
	}
	return c.run.Report(result)
}
