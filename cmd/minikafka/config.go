package main

import (
	"context"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/lab"
)

type configCommand struct {
	Topic string `arg:"" optional:"" help:"A topic. Without one, the brokers' own settings are shown."`
	apiFlags
}

// Run prints the first node's settings, and for each other node those that differ.
func (c *configCommand) Run(ctx context.Context) error {
	path := "/v1/config"
	if c.Topic != "" {
		path = topicPath(c.Topic, "config")
	}
	return show(ctx, &c.apiFlags, get(path), printConfig)
}

func printConfig(p *printer, r *lab.ConfigReport) {
	for i, n := range r.Nodes {
		values := n.Values
		if i > 0 {
			values = slices.DeleteFunc(values, func(v lab.ConfigValue) bool {
				return slices.ContainsFunc(r.Nodes[0].Values, func(first lab.ConfigValue) bool {
					return first.Key == v.Key && first.Setting == v.Setting
				})
			})
			if len(values) > 0 {
				p.linef("")
				p.linef("Node %d differs from node %d in these:", n.Node, r.Nodes[0].Node)
			}
		}
		printValues(p, values, false)
		printValues(p, values, true)
	}
	p.remarks(r.Remarks)
}

// printValues prints those that are set, or those that are left at their defaults.
func printValues(p *printer, values []lab.ConfigValue, defaults bool) {
	values = slices.DeleteFunc(slices.Clone(values), func(v lab.ConfigValue) bool {
		return (v.Setting.Source == "default") != defaults
	})
	if len(values) == 0 {
		return
	}
	if defaults {
		p.linef("")
		p.row("KEY", "DEFAULT VALUE")
	} else {
		p.row("KEY", "VALUE", "FROM", "OVERRIDES")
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
			p.row(v.Key, value)
		} else {
			p.row(v.Key, value, from, strings.Join(beaten, ", "))
		}
	}
}
