package jsonschema

import (
	"slices"

	"github.com/minikafka/minikafka/registry/schema"
)

// Problems asks whether this schema admits every document that the writer's does. It judges keyword by keyword, so it
// can refuse a pair that only a proof would show to be compatible.
func (s *Schema) Problems(writer schema.Schema, roles schema.Roles) []string {
	c := &comparison{Report: schema.Report{Roles: roles}, terms: map[*node]*term{}, verdicts: map[[2]*term]bool{}}
	c.stepsLeft = stepsFor(s.sizeBytes + writer.(*Schema).sizeBytes)
	admits := c.admits(s.root, writer.(*Schema).root, "#")
	switch {
	case c.spent:
		c.Problems = nil
		c.Addf("TOO_COMPLEX", "#", "the schemas have too many alternatives to compare")
	case admits:
		return nil
	case len(c.Problems) == 0:
		c.Addf("TYPE_CHANGED", "#", "%s admits less than %s", c.Reader, c.Writer)
	}
	return c.Problems
}

// budget bounds one comparison, which nested alternatives could make exponential.
type budget struct {
	stepsLeft, depth int
	spent            bool
}

func stepsFor(inputBytes int) int { return 200_000 + 2*inputBytes }

// enter must be followed by leave.
func (b *budget) enter() bool {
	b.stepsLeft, b.depth = b.stepsLeft-1, b.depth+1
	b.spent = b.spent || b.stepsLeft < 0 || b.depth > 10*schema.MaxDepth
	return !b.spent
}

func (b *budget) leave() { b.depth-- }

type comparison struct {
	schema.Report
	budget
	terms map[*node]*term
	// verdicts holds true for a pair that is still being compared, which ends a recursive schema.
	verdicts map[[2]*term]bool
}

// term is a schema as a formula: a combination of terms, or one kind of demand that a node makes.
type term struct {
	kind  string // allOf, anyOf, oneOf, enum, not, anything, nothing, or the name of a type.
	node  *node
	parts []*term
}

// impliedTypes stand in for a missing "type".
func impliedTypes(n *node) []string {
	for _, implied := range [][]string{
		{"object", "properties", "required", "additionalProperties", "patternProperties", "minProperties", "maxProperties",
			"dependencies", "dependentRequired", "dependentSchemas", "unevaluatedProperties"},
		{"array", "items", "prefixItems", "additionalItems", "minItems", "maxItems", "uniqueItems", "unevaluatedItems"},
		{"number", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
		{"string", "minLength", "maxLength", "pattern"},
	} {
		if slices.ContainsFunc(implied[1:], func(key string) bool { return n.Get(key) != nil }) {
			return implied[:1]
		}
	}
	return nil
}

func (c *comparison) termOf(n *node) *term {
	if t := c.terms[n]; t != nil {
		return t
	}
	t := &term{kind: "anything", node: n}
	c.terms[n] = t
	switch {
	case n == nil:
	case n.IsBool(false):
		t.kind = "nothing"
	default:
		if parts := c.demandsOf(n); len(parts) == 1 {
			c.terms[n], *t = parts[0], *parts[0]
		} else if parts != nil {
			t.kind, t.parts = "allOf", parts
		}
	}
	return c.terms[n]
}

func (c *comparison) demandsOf(n *node) (parts []*term) {
	types, typed := n.types, &term{kind: "anyOf"}
	if types == nil {
		types = impliedTypes(n)
	}
	for _, name := range types {
		typed.parts = append(typed.parts, &term{kind: name, node: n})
	}
	if len(types) == 1 {
		typed = typed.parts[0]
	}
	if types != nil {
		parts = append(parts, typed)
	}
	if n.choices() != nil {
		parts = append(parts, &term{kind: "enum", node: n})
	}
	if n.one["not"] != nil {
		parts = append(parts, &term{kind: "not", node: n})
	}
	if n.one["$ref"] != nil {
		parts = append(parts, c.termOf(n.one["$ref"]))
	}
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		combined := &term{kind: key}
		for _, part := range n.lists[key] {
			combined.parts = append(combined.parts, c.termOf(part))
		}
		if len(combined.parts) == 1 {
			combined = combined.parts[0]
		}
		if n.lists[key] != nil {
			parts = append(parts, combined)
		}
	}
	return parts
}

func (c *comparison) admits(reader, writer *node, place string) bool {
	return c.covers(c.termOf(reader), c.termOf(writer), place[max(len(place)-500, 0):])
}

func (c *comparison) covers(reader, writer *term, place string) bool {
	defer c.leave()
	if !c.enter() || reader.kind == "anything" || writer.kind == "nothing" {
		return true
	}
	pair := [2]*term{reader, writer}
	if _, seen := c.verdicts[pair]; !seen {
		c.verdicts[pair] = true
		c.verdicts[pair] = c.decide(reader, writer, place)
	}
	return c.verdicts[pair]
}

func (t *term) isChoice() bool { return t.kind == "anyOf" || t.kind == "oneOf" }

func every[T any](all []T, holds func(T) bool) bool {
	ok := true
	for _, one := range all {
		ok = holds(one) && ok
	}
	return ok
}

// some keeps the problems of the one attempt that was plainly meant, as those name the keyword at fault.
func (c *comparison) some(all []*term, like *term, holds func(*term) bool) bool {
	before := len(c.Problems)
	for _, t := range all {
		attempt := len(c.Problems)
		if holds(t) {
			c.Problems = c.Problems[:before]
			return true
		}
		if t.kind != like.kind || attempt > before {
			c.Problems = c.Problems[:attempt]
		}
	}
	return false
}

func (c *comparison) decide(reader, writer *term, place string) bool {
	before := len(c.Problems)
	coversWriter := func(r *term) bool { return c.covers(r, writer, place) }
	isCovered := func(w *term) bool { return c.covers(reader, w, place) }
	code, ok := "TYPE_CHANGED", false
	switch {
	case reader.kind == "allOf":
		return every(reader.parts, coversWriter)
	case reader.kind == "oneOf" && writer.kind == "anyOf" && writer.parts[0].node != writer.parts[1].node:
		code = "COMBINED_TYPE_CHANGED"
	case writer.isChoice():
		return every(writer.parts, isCovered)
	case reader.isChoice():
		code = "SUM_TYPE_NARROWED"
		ok = c.some(reader.parts, writer, coversWriter) || writer.kind == "allOf" && c.some(writer.parts, reader, isCovered)
	case writer.kind == "allOf":
		code, ok = "PRODUCT_TYPE_EXTENDED", c.some(writer.parts, reader, isCovered)
	case reader.kind == writer.kind, reader.kind == "number" && writer.kind == "integer":
		return c.keywords(reader.kind, reader.node, writer.node, place)
	case reader.kind == "integer" && writer.kind == "number":
		code = "TYPE_NARROWED"
	}
	if !ok && len(c.Problems) == before {
		c.Addf(code, place, "%s has %s here, which does not admit the %s of %s", c.Reader, reader.kind, writer.kind, c.Writer)
	}
	return ok
}
