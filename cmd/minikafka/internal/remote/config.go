package remote

import (
	"context"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/reports"
)

type configCommand struct {
	Topic string `arg:"" optional:"" help:"A topic. Without one, the brokers' own settings are shown."`
	reportFlags
}

// Run prints the first node's settings, and for each other node those that differ.
func (c *configCommand) Run(ctx context.Context) error {
	path := "/v1/config"
	if c.Topic != "" {
		path = topicPath(c.Topic, "config")
	}
	return showReport(ctx, &c.reportFlags, get(path),
		func(r *reports.Reader) (*api.ConfigReport, error) { return r.Config(ctx, c.Topic) }, printConfig)
}

func printConfig(p *console.Printer, r *api.ConfigReport) {
	for i, n := range r.Nodes {
		values := n.Values
		if i > 0 {
			values = slices.DeleteFunc(values, func(v api.ConfigValue) bool {
				return slices.ContainsFunc(r.Nodes[0].Values, func(first api.ConfigValue) bool {
					return first.Key == v.Key && first.Setting == v.Setting
				})
			})
			if len(values) > 0 {
				p.Linef("")
				p.Linef("Node %d differs from node %d in these:", n.Node, r.Nodes[0].Node)
			}
		}
		printValues(p, values, false)
		printValues(p, values, true)
	}
	printRemarks(p, r.Remarks)
}

// printValues prints those that are set, or those that are left at their defaults.
func printValues(p *console.Printer, values []api.ConfigValue, defaults bool) {
	values = slices.DeleteFunc(slices.Clone(values), func(v api.ConfigValue) bool {
		return (v.Setting.Source == "default") != defaults
	})
	if len(values) == 0 {
		return
	}
	if defaults {
		p.Linef("")
		p.Row("KEY", "DEFAULT VALUE")
	} else {
		p.Row("KEY", "VALUE", "FROM", "OVERRIDES")
	}
	for _, v := range values {
		value, from := v.Value, v.Setting.From
		if v.Secret && !defaults {
			value = "(hidden)"
		}
		if v.NoEffect {
			value = strings.TrimSpace(value + " (no effect)")
		}
		if v.Setting.Key != v.Key {
			from += ", as " + v.Setting.Key + "=" + v.Setting.Value
		}
		var beaten []string
		for _, s := range v.Overrides {
			beaten = append(beaten, s.Key+"="+s.Value+" ("+s.From+")")
		}
		if defaults {
			p.Row(v.Key, value)
		} else {
			p.Row(v.Key, value, from, strings.Join(beaten, ", "))
		}
	}
}
