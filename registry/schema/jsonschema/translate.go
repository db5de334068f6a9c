package jsonschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// maxParts bounds the library's compiler, whose time grows with the square of their number.
const maxParts = 20_000

// object is a JSON object as the library takes it.
type object = map[string]any

// translation is a schema with its imports as one document of draft 2020-12, which has each node under $defs.
type translation struct {
	defs  object
	names map[*node]string
}

func translate(root *node) (object, error) {
	t := translation{defs: object{}, names: map[*node]string{}}
	document := t.refer(root)
	document["$defs"] = t.defs
	if len(t.names) > maxParts {
		return nil, fmt.Errorf("it has %d parts, and the limit is %d", len(t.names), maxParts)
	}
	depths := map[*node]int{}
	for n := range t.names {
		if chainDepth(n, depths) > schema.MaxDepth {
			return nil, fmt.Errorf("too many of its $refs and alternatives lead from one to the next; the limit is %d",
				schema.MaxDepth)
		}
	}
	return document, nil
}

// chainDepth is the longest run of schemas that apply to the same value, which the library follows by recursion.
func chainDepth(n *node, known map[*node]int) int {
	if depth, found := known[n]; found || n == nil {
		return depth
	}
	known[n] = schema.MaxDepth // A cycle finds this.
	next := slices.Concat(n.lists["allOf"], n.lists["anyOf"], n.lists["oneOf"])
	next = append(next, n.one["$ref"], n.one["not"], n.one["if"], n.one["then"], n.one["else"])
	depth := 0
	for _, part := range slices.AppendSeq(next, maps.Values(n.named["dependentSchemas"])) {
		depth = max(depth, chainDepth(part, known))
	}
	known[n] = depth + 1
	return depth + 1
}

func (t translation) refer(n *node) object {
	if t.names[n] == "" {
		name := strconv.Itoa(len(t.names))
		t.names[n] = name
		t.defs[name] = t.define(n)
	}
	return object{"$ref": "#/$defs/" + t.names[n], "format": stepFormat}
}

func (t translation) define(n *node) any {
	if n == nil || n.Is(jsontree.Boolean) {
		return n == nil || n.IsBool(true)
	}
	out := assertions(n)
	t.addParts(n, out)
	// The library goes on after a misfit. In a tree of alternatives that differ by a tag, it would walk each subtree once
	// for each alternative, so the tags are checked first.
	tags := object{}
	for name, property := range n.named["properties"] {
		if property.choices() != nil {
			tags[name] = t.refer(property)
		}
	}
	if len(tags) > 0 {
		return object{"if": object{"properties": tags}, "then": out, "else": object{"properties": tags}}
	}
	return out
}

// addParts adds the keywords that hold other schemas.
func (t translation) addParts(n *node, out object) {
	for _, key := range []string{
		"not", "if", "then", "else", "items", "contains", "propertyNames", "additionalProperties",
		"unevaluatedItems", "unevaluatedProperties",
	} {
		if part := n.one[key]; part != nil {
			out[key] = t.refer(part)
		}
	}
	if target := n.one["$ref"]; target != nil {
		maps.Copy(out, t.refer(target))
	}
	for _, key := range []string{"allOf", "anyOf", "oneOf", "prefixItems"} {
		if parts := n.lists[key]; parts != nil {
			out[key] = list(parts, t.refer)
		}
	}
	for _, key := range []string{"properties", "dependentSchemas"} {
		parts := object{}
		for name, part := range n.named[key] {
			parts[name] = t.refer(part)
		}
		out[key] = parts
	}
	patterns := object{}
	for _, p := range n.patterns {
		patterns[p.String()] = t.refer(p.schema)
	}
	out["patternProperties"] = patterns
	if len(patterns) < len(n.named["patternProperties"]) {
		out["additionalProperties"] = true // Any property might match the pattern that Go cannot run.
	}
}

// assertions are the keywords that hold no other schema.
func assertions(n *node) object {
	needs := object{}
	for name, others := range n.needs {
		needs[name] = set(others)
	}
	out := object{
		"required": set(stringsOf(n.Get("required"))), "dependentRequired": needs,
		"uniqueItems": n.Get("uniqueItems").IsBool(true),
	}
	if n.types != nil {
		out["type"] = set(n.types)
	}
	if n.choices() != nil {
		out["enum"] = list(n.choices(), plain)
	}
	if n.pattern != nil {
		out["pattern"] = n.pattern.String()
	}
	for _, of := range []string{"Length", "Items", "Properties", "Contains"} {
		for _, key := range []string{"min" + of, "max" + of} {
			if count, isSet := n.number(key); isSet {
				out[key] = int(max(0, min(count, math.MaxInt32)))
			}
		}
	}
	for _, key := range []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"} {
		if n.Get(key).Is(jsontree.Number) {
			out[key] = plain(n.Get(key))
		}
	}
	for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if n.Get(flag).IsBool(true) && out[bound] != nil { // As draft 4 writes it.
			out[flag] = out[bound]
		}
	}
	return out
}

func list[T, U any](items []T, convert func(T) U) []any {
	out := make([]any, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func set(names []string) []any {
	return list(slices.Compact(slices.Sorted(slices.Values(names))), strings.Clone)
}

// plain is a value as the library takes it.
func plain(v *value) any {
	switch v.Kind {
	case jsontree.Object:
		out := object{}
		for _, key := range v.Keys() {
			out[key] = plain(v.Get(key))
		}
		return out
	case jsontree.Array:
		return list(v.Items(), plain)
	case jsontree.Number:
		if len(v.Text) <= 100 && !strings.ContainsAny(v.Text, "eE") {
			return json.Number(v.Text)
		}
		number, _ := numberOf(v) // The library's arithmetic is exact, and would write out 1e999999.
		return max(-math.MaxFloat64, min(number, math.MaxFloat64))
	case jsontree.String:
		return v.Text
	case jsontree.Boolean:
		return v.IsBool(true)
	default:
		return nil
	}
}
