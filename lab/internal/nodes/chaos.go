package nodes

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/internal/traffic/chaos"
)

// Chaos shakes clients with what a real cluster does to them. It outlasts a reset.
type Chaos struct {
	set *Set
	on  atomic.Pointer[chaos.Plan] // The brokers draw from it.

	mu        sync.Mutex
	options   *api.ChaosOptions // What the user has turned on, with the seed filled in. It stands while chaos is held.
	last      *chaos.Plan
	metBefore int    // In the spells before the last.
	stop      func() // Returns once the shake in progress is healed.
}

// Chaos returns the verbs of chaos.
func (s *Set) Chaos() *Chaos { return &s.chaos }

// Start replaces any spell that is on.
func (c *Chaos) Start(o api.ChaosOptions) (*api.Chaos, error) { return c.StartFor("", o) }

// StartFor is Start with the draws of one test.
func (c *Chaos) StartFor(test string, o api.ChaosOptions) (*api.Chaos, error) {
	o.Seed = cmp.Or(o.Seed, new(chaos.RandomSeed()))
	plan, err := planFor(test, o)
	if err = cmp.Or(err, c.set.CheckOneProcess("chaos")); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.options = &o
	c.end()
	c.metBefore += c.describe().Met
	ctx, cancel := context.WithCancel(c.set.ctx)
	var shaker sync.WaitGroup
	shaker.Go(func() { c.set.shake(ctx, plan) })
	c.last, c.stop = plan, func() {
		cancel()
		shaker.Wait()
	}
	c.on.Store(plan)
	if len(o.Faults) > 0 {
		c.set.logger.Info("lab: chaos is on, with pinned faults")
	} else {
		c.set.logger.Info(fmt.Sprintf("lab: chaos is on, with the seed %d", plan.Seed))
	}
	return c.describe(), nil
}

func planFor(test string, o api.ChaosOptions) (*chaos.Plan, error) {
	kinds, err := chooseEach("kind of chaos", o.Kinds, chaos.Kinds())
	if err != nil {
		return nil, err
	}
	if len(kinds) == 0 {
		kinds = chaos.Kinds()
	}
	intensity, err := refusal.Choose("intensity", cmp.Or(o.Intensity, string(chaos.Medium)),
		[]chaos.Intensity{chaos.Low, chaos.Medium, chaos.High}, func(i chaos.Intensity) string { return string(i) })
	if err != nil {
		return nil, err
	}
	pins, err := chaos.ParsePins(o.Faults)
	if err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	if o.Test != "" && o.Test != test {
		pins = []chaos.Pin{}
	}
	return chaos.New(chaos.Options{Seed: *o.Seed, Kinds: kinds, Intensity: intensity, Test: test, Pins: pins}), nil
}

// Stop returns once all that chaos broke is healed.
func (c *Chaos) Stop() *api.Chaos { return c.Hold(nil) }

// Hold is Stop, but leaves options for the next test to start with.
func (c *Chaos) Hold(o *api.ChaosOptions) *api.Chaos {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end()
	c.options = o
	return c.describe()
}

// Options are those of the chaos that is on or held, or else nil.
func (c *Chaos) Options() *api.ChaosOptions {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.options
}

// Report lists the faults so far.
func (c *Chaos) Report() *api.Chaos {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.describe()
}

func (c *Chaos) end() {
	if c.on.Swap(nil) != nil {
		c.stop()
	}
}

func (c *Chaos) nextRound() {
	if plan := c.on.Load(); plan != nil {
		plan.NextRound()
	}
}

func (c *Chaos) describe() *api.Chaos {
	out := &api.Chaos{Running: c.on.Load() != nil, Kinds: []string{}, Faults: []api.ChaosFault{}}
	if c.last == nil {
		return out
	}
	faults, total, met := c.last.History()
	out.Met, out.Unshaken = met, c.metBefore+met == 0
	out.Seed, out.Intensity, out.Total = new(c.last.Seed), string(c.last.Intensity), total
	out.Pinned = len(c.last.Pins) > 0
	for _, kind := range c.last.Kinds {
		out.Kinds = append(out.Kinds, string(kind))
	}
	for _, f := range faults {
		out.Faults = append(out.Faults, api.ChaosFault{
			Kind: string(f.Kind), API: activity.APIName(f.API), Request: f.Number, ClientID: activity.ClipName(f.Client),
			Node: f.Node, Text: f.Text, Met: f.Met,
		})
	}
	return out
}
