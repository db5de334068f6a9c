package main

import (
	"cmp"
	"errors"

	"github.com/minikafka/minikafka/lab"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/remote"
)

// chaosFlags turn chaos and the audit on from the start.
type chaosFlags struct {
	Chaos          string   `placeholder:"SEED|random" help:"Shake clients with lost replies, moved leaders and more."`
	ChaosKinds     []string `placeholder:"KIND" help:"Only these kinds: ${chaosKinds}."`
	ChaosIntensity string   `placeholder:"low|medium|high" help:"How often faults come."`
	ChaosFaults    []string `placeholder:"KIND:API:NUMBER" help:"Only these faults, such as lost-reply:Produce:3."`
	ChaosTest      string   `placeholder:"NAME" help:"Shake only the test of this name."`

	Audit bool     `help:"Watch for the application's mistakes, for minikafka audit."`
	Waive []string `placeholder:"CODE" help:"Do not count the findings with these codes, or not-shaken."`
}

func (f *chaosFlags) addTo(o *lab.Options) (err error) {
	o.Audit, o.Waive = f.Audit, f.Waive
	if f.Chaos == "" && len(f.ChaosFaults) == 0 {
		if f.ChaosKinds != nil || f.ChaosIntensity != "" || f.ChaosTest != "" {
			return errors.New("--chaos-kinds, --chaos-intensity and --chaos-test need --chaos SEED, or --chaos random")
		}
		return nil
	}
	if o.Chaos, err = remote.ParseChaos(cmp.Or(f.Chaos, "random"), f.ChaosKinds, f.ChaosIntensity); err == nil {
		o.Chaos.Faults, o.Chaos.Test = f.ChaosFaults, f.ChaosTest
	}
	return err
}
