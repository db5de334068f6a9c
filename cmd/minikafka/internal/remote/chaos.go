package remote

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

const chaosPath = "/v1/chaos"

// ChaosKinds lists them for --help.
const ChaosKinds = "lost-request, lost-reply, error, delay, move-leader, move-coordinator, rebalance, kill-node"

// ParseChaos reads the options as a command line gives them.
func ParseChaos(seed string, kinds []string, intensity string) (*api.ChaosOptions, error) {
	o := &api.ChaosOptions{Kinds: kinds, Intensity: intensity}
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
	Faults    []string `placeholder:"KIND:API:NUMBER" help:"Only these faults, such as lost-reply:Produce:3."`
	apiFlags
}

// Run starts chaos.
func (c *chaosStartCommand) Run(ctx context.Context) error {
	o, err := ParseChaos(cmp.Or(c.Given, c.Seed), c.Kinds, c.Intensity)
	if err != nil {
		return err
	}
	o.Faults = c.Faults
	return show(ctx, &c.apiFlags, post(chaosPath, o), PrintChaos)
}

type chaosStopCommand struct{ apiFlags }

// Run stops chaos.
func (c *chaosStopCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, apiCall{method: http.MethodDelete, path: chaosPath}, PrintChaos)
}

type chaosStatusCommand struct{ apiFlags }

// Run lists the faults.
func (c *chaosStatusCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, get(chaosPath), PrintChaos)
}

// PrintChaos lists what chaos did.
func PrintChaos(p *console.Printer, c *api.Chaos) {
	switch {
	case c.Seed == nil:
		p.Linef("Chaos is off.")
	case c.Pinned:
		p.Linef("The faults of chaos are pinned. Faults so far: %d.", c.Total)
	case c.Running:
		p.Linef("Chaos is on, with the seed %d. Faults so far: %d.", *c.Seed, c.Total)
	default:
		p.Linef("Chaos ran with the seed %d. Faults: %d.", *c.Seed, c.Total)
	}
	if len(c.Faults) > 0 {
		p.Row("#", "KIND", "AT", "CLIENT", "WHAT THE CLUSTER DID")
	}
	for i, f := range c.Faults {
		if !f.Met {
			f.Text += "; no client met it"
		}
		p.Row(fmt.Sprint(c.Total-len(c.Faults)+i+1), f.Kind, fmt.Sprint(f.API, " ", f.Request), f.ClientID, f.Text)
	}
	switch {
	case c.Seed == nil || c.Met > 0:
	case c.Running:
		p.Linef("No client has met a fault yet.")
	case c.Unshaken:
		p.Linef("%s: %s", api.NotShaken, api.NotShakenText)
	default:
		p.Linef("No client met a fault.")
	}
}
