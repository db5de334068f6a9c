package edit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab"
)

// Request is what up asks of a running broker.
type Request struct {
	File   []api.Topic `json:"file"`   // The file's topics, which the broker's are made to match.
	Before []api.Topic `json:"before"` // The same at the last up. They tell which settings were taken out.
	Flags  []api.Topic `json:"flags"`  // Those of --topic, which are only created.
	Policy Policy      `json:"policy"` // The one that the broker is to have.
	Apply  bool        `json:"apply"`  // Without it, nothing is changed.
}

// Applied is the Before of the next request. A topic that a flag hides this time stays as the file last had it.
func (r Request) Applied() []api.Topic {
	flags := byName(r.Flags)
	applied := slices.Clone(r.File)
	for _, t := range r.Before {
		if _, hidden := flags[t.Name]; hidden {
			applied = append(applied, t)
		}
	}
	return applied
}

// Plan is what a request does, in lines for people.
type Plan struct {
	Changes  []string `json:"changes"`
	Losses   []string `json:"losses"`
	Warnings []string `json:"warnings"` // What stays as it is.

	alter map[string]api.TopicChange // By topic.
}

// Handle answers a request, for a cluster that runs with a policy.
func Handle(ctx context.Context, c *lab.Cluster, policy Policy, r Request) (*Plan, error) {
	kept := c.Topics()
	p := plan(kept, r)
	if r.Apply {
		return p, p.apply(ctx, c, r)
	}
	for _, t := range kept {
		old := policy.under(t.Configs)
		atRestart := r.Policy.under(t.Configs) // A new policy is in force a moment before the topic is altered.
		next := r.Policy.under(altered(t.Configs, p.alter[t.Name]))
		lossOf := func(h holding) string { return cmp.Or(loss(old, next, h), loss(old, atRestart, h)) }
		if lossOf(anyRecords) == "" {
			continue
		}
		x, err := c.Explain(ctx, t.Name, api.ExplainOptions{})
		if err != nil {
			return nil, err
		}
		held := holdingOf(x)
		if len(x.Replicas) < int(t.Partitions)*int(t.ReplicationFactor) { // A node that is down may hold anything.
			held = anyRecords
		}
		if lost := lossOf(held); lost != "" {
			p.Losses = append(p.Losses, "topic "+t.Name+": "+lost)
		}
	}
	return p, nil
}

func (p *Plan) apply(ctx context.Context, c *lab.Cluster, r Request) error {
	if err := c.Declare(ctx, slices.Concat(r.Flags, r.File)); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(p.alter)) {
		if err := c.AlterTopic(ctx, name, p.alter[name]); err != nil {
			return err
		}
	}
	return nil
}

func altered(configs map[string]string, change api.TopicChange) map[string]string {
	next := map[string]string{}
	maps.Copy(next, configs)
	maps.Copy(next, change.Set)
	for _, key := range change.Unset {
		delete(next, key)
	}
	return next
}

func byName(topics []api.Topic) map[string]api.Topic {
	named := map[string]api.Topic{}
	for _, t := range topics {
		named[t.Name] = t
	}
	return named
}

// plan compares the topics that a broker has with a request's.
func plan(topics []api.Topic, r Request) *Plan {
	p := &Plan{Warnings: Differences(topics, r.Flags), alter: map[string]api.TopicChange{}}
	kept, before, wanted := byName(topics), byName(r.Before), byName(slices.Concat(r.File, r.Flags))
	for _, t := range r.Flags {
		if _, exists := kept[t.Name]; !exists {
			p.Changes = append(p.Changes, "topic "+t.Name+": added")
		}
	}
	for _, t := range r.File {
		has, exists := kept[t.Name]
		if _, known := before[t.Name]; !exists || !known {
			p.Changes = append(p.Changes, "topic "+t.Name+": added")
		}
		if exists {
			p.match(has, t, before[t.Name])
		}
	}
	for _, t := range r.Before {
		_, exists := kept[t.Name]
		if _, stays := wanted[t.Name]; exists && !stays {
			p.Warnings = append(p.Warnings, fmt.Sprintf("topic %s is no longer in the file, and is kept with its records; "+
				"minikafka topic delete %[1]s removes it", t.Name))
		}
	}
	return p
}

// match plans to make one topic as it is wanted. A setting that the file never had is left alone.
func (p *Plan) match(has, wanted, before api.Topic) {
	const remedy = "to make it anew, without its records: minikafka topic delete %[1]s, then minikafka up"
	change := api.TopicChange{Set: map[string]string{}}
	note := func(what, from, to string) {
		p.Changes = append(p.Changes, "topic "+has.Name+": "+fromTo(what, from, to))
	}
	if wanted.Partitions > has.Partitions {
		change.Partitions = wanted.Partitions
		note("partitions", fmt.Sprint(has.Partitions), fmt.Sprint(wanted.Partitions))
	} else if wanted.Partitions != 0 && wanted.Partitions < has.Partitions {
		p.Warnings = append(p.Warnings, fmt.Sprintf("topic %s: partitions cannot change from %d to %d, as they only grow; "+
			remedy, has.Name, has.Partitions, wanted.Partitions))
	}
	if wanted.ReplicationFactor != 0 && wanted.ReplicationFactor != has.ReplicationFactor {
		p.Warnings = append(p.Warnings, fmt.Sprintf("topic %s: replicas cannot change from %d to %d; "+remedy,
			has.Name, has.ReplicationFactor, wanted.ReplicationFactor))
	}
	for _, key := range slices.Sorted(maps.Keys(wanted.Configs)) {
		if value, isSet := has.Configs[key]; !isSet || value != wanted.Configs[key] {
			change.Set[key] = wanted.Configs[key]
			note(key, value, wanted.Configs[key])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(before.Configs)) {
		value, isSet := has.Configs[key]
		if _, stays := wanted.Configs[key]; isSet && !stays {
			change.Unset = append(change.Unset, key)
			note(key, value, "")
		}
	}
	if change.Partitions != 0 || len(change.Set)+len(change.Unset) > 0 {
		p.alter[has.Name] = change
	}
}

// Differences has a warning for each declared topic that a broker has kept in another shape.
func Differences(topics, declared []api.Topic) (warnings []string) {
	kept := byName(topics)
	for _, t := range declared {
		has, exists := kept[t.Name]
		if !exists {
			continue
		}
		var parts []string
		if t.Partitions != 0 && t.Partitions != has.Partitions {
			parts = append(parts, fmt.Sprintf("partitions is %d, not %d", has.Partitions, t.Partitions))
		}
		if t.ReplicationFactor != 0 && t.ReplicationFactor != has.ReplicationFactor {
			parts = append(parts, fmt.Sprintf("replicas is %d, not %d", has.ReplicationFactor, t.ReplicationFactor))
		}
		for _, key := range slices.Sorted(maps.Keys(t.Configs)) {
			if has.Configs[key] != t.Configs[key] {
				parts = append(parts, fmt.Sprintf("%s is %s, not %s", key, cmp.Or(has.Configs[key], "unset"), t.Configs[key]))
			}
		}
		if parts != nil {
			warnings = append(warnings, fmt.Sprintf("topic %s differs from its declaration, and is kept as it is: %s. "+
				"Change it with minikafka topic alter, or delete it and start again", t.Name, strings.Join(parts, "; ")))
		}
	}
	return warnings
}
