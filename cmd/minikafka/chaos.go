package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/minikafka/minikafka/lab"
)

const chaosPath = "/v1/chaos"

// chaosFlags turn chaos and the audit on from the start.
type chaosFlags struct {
	Chaos          string   `placeholder:"SEED|random" help:"Shake clients with lost replies, moved leaders and more."`
	ChaosKinds     []string `placeholder:"KIND" help:"Only these kinds: ${chaosKinds}."`
	ChaosIntensity string   `placeholder:"low|medium|high" help:"How often faults come."`

	Audit bool     `help:"Watch for the application's mistakes, for minikafka audit."`
	Waive []string `placeholder:"CODE" help:"Do not count the audit's findings with these codes."`
}

const chaosKinds = "lost-request, lost-reply, error, delay, move-leader, move-coordinator, rebalance, kill-node"

func (f *chaosFlags) addTo(o *lab.Options) (err error) {
	o.Audit, o.Waive = f.Audit, f.Waive
	if f.Chaos != "" {
		o.Chaos, err = chaosOptions(f.Chaos, f.ChaosKinds, f.ChaosIntensity)
	} else if f.ChaosKinds != nil || f.ChaosIntensity != "" {
		err = errors.New("--chaos-kinds and --chaos-intensity need --chaos SEED, or --chaos random")
	}
	return err
}

func chaosOptions(seed string, kinds []string, intensity string) (*lab.ChaosOptions, error) {
	o := &lab.ChaosOptions{Kinds: kinds, Intensity: intensity}
	if n, err := strconv.ParseInt(seed, 10, 64); err == nil {
		o.Seed = &n
	} else if seed != "random" {
		return nil, fmt.Errorf("the seed of chaos is %q; give a whole number, or random", seed)
	}
	return o, nil
}

type chaosCommands struct {
	Start  chaosStartCommand  `cmd:"" help:"Start shaking clients."`
	Stop   chaosStopCommand   `cmd:"" help:"Stop, heal what is broken, and list the faults."`
	Status chaosStatusCommand `cmd:"" help:"List the faults so far."`
}

type chaosStartCommand struct {
	Given     string   `arg:"" optional:"" name:"seed" help:"A whole number, or random, which is the default."`
	Seed      string   `placeholder:"SEED" default:"random" help:"The same, as a flag."`
	Kinds     []string `placeholder:"KIND" help:"Only these kinds: ${chaosKinds}."`
	Intensity string   `placeholder:"low|medium|high" help:"How often faults come."`
	apiFlags
}

// Run starts chaos.
func (c *chaosStartCommand) Run(ctx context.Context) error {
	o, err := chaosOptions(cmp.Or(c.Given, c.Seed), c.Kinds, c.Intensity)
	if err != nil {
		return err
	}
	return show(ctx, &c.apiFlags, post(chaosPath, o), printChaos)
}

type chaosStopCommand struct{ apiFlags }

// Run stops chaos.
func (c *chaosStopCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, apiCall{method: http.MethodDelete, path: chaosPath}, printChaos)
}

type chaosStatusCommand struct{ apiFlags }

// Run lists the faults.
func (c *chaosStatusCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, get(chaosPath), printChaos)
}

func printChaos(p *printer, c *lab.Chaos) {
	switch {
	case c.Seed == nil:
		p.linef("Chaos is off.")
	case c.Running:
		p.linef("Chaos is on, with the seed %d. Faults so far: %d.", *c.Seed, c.Total)
	default:
		p.linef("Chaos ran with the seed %d. Faults: %d.", *c.Seed, c.Total)
	}
	if len(c.Faults) > 0 {
		p.row("#", "KIND", "AT", "CLIENT", "WHAT THE CLUSTER DID")
	}
	for i, f := range c.Faults {
		p.row(fmt.Sprint(c.Total-len(c.Faults)+i+1), f.Kind, fmt.Sprint(f.API, " ", f.Request), f.ClientID, f.Text)
	}
}
