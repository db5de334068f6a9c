package main

import (
	"errors"

	"github.com/minikafka/minikafka/lab"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/remote"
)

// chaosFlags turn chaos and the audit on from the start.
type chaosFlags struct {
	Chaos          string   `placeholder:"SEED|random" help:"Shake clients with lost replies, moved leaders and more."`
	ChaosKinds     []string `placeholder:"KIND" help:"Only these kinds: ${chaosKinds}."`
	ChaosIntensity string   `placeholder:"low|medium|high" help:"How often faults come."`

	Audit bool     `help:"Watch for the application's mistakes, for minikafka audit."`
	Waive []string `placeholder:"CODE" help:"Do not count the findings with these codes, or not-shaken."`
}

func (f *chaosFlags) addTo(o *lab.Options) (err error) {
	o.Audit, o.Waive = f.Audit, f.Waive
	if f.Chaos != "" {
		o.Chaos, err = remote.ParseChaos(f.Chaos, f.ChaosKinds, f.ChaosIntensity)
	} else if f.ChaosKinds != nil || f.ChaosIntensity != "" {
		err = errors.New("--chaos-kinds and --chaos-intensity need --chaos SEED, or --chaos random")
	}
	return err
}
