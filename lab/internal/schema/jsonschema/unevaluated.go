package jsonschema

import (
	"fmt"
	"slices"
)

// checkUnevaluated checks the properties and items that neither a schema nor any part of it that fits has spoken of.
func (c *validator) checkUnevaluated(n *node, v *value) error {
	properties, items := n.one["unevaluatedProperties"], n.one["unevaluatedItems"]
	if properties == nil && items == nil {
		return nil
	}
	parts := c.partsThatApply(n, v)
	for _, name := range v.Keys() {
		evaluates := func(part *node) bool {
			return part != n && part.one["unevaluatedProperties"] != nil ||
				!slices.Equal(part.governing(name), []*node{nil})
		}
		if slices.ContainsFunc(parts, evaluates) {
			continue
		}
		if err := c.check(properties, v.Get(name)); err != nil {
			return under("."+name, err)
		}
	}
	for i, item := range v.Items() {
		evaluates := func(part *node) bool {
			return part != n && part.one["unevaluatedItems"] != nil || part.item(i) != nil ||
				part.one["contains"] != nil && c.check(part.one["contains"], item) == nil
		}
		if slices.ContainsFunc(parts, evaluates) {
			continue
		}
		if err := c.check(items, item); err != nil {
			return under(fmt.Sprintf("[%d]", i), err)
		}
	}
	return nil
}

// partsThatApply lists a schema that a value fits, and those within it that are about the same value and that it fits.
func (c *validator) partsThatApply(n *node, v *value) []*node {
	defer c.leave()
	if !c.enter() || n == nil {
		return nil
	}
	inner := append(slices.Clone(n.lists["allOf"]), n.one["$ref"])
	for _, branch := range slices.Concat(n.lists["anyOf"], n.lists["oneOf"]) {
		if c.check(branch, v) == nil {
			inner = append(inner, branch)
		}
	}
	if condition := n.one["if"]; condition != nil && c.check(condition, v) == nil {
		inner = append(inner, condition, n.one["then"])
	} else if condition != nil {
		inner = append(inner, n.one["else"])
	}
	for _, name := range v.Keys() {
		if dependent := n.named["dependentSchemas"][name]; dependent != nil {
			inner = append(inner, dependent)
		}
	}
	parts := []*node{n}
	for _, part := range inner {
		parts = append(parts, c.partsThatApply(part, v)...)
	}
	return parts
}
