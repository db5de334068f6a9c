package jsonschema

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// keywords compares two nodes on the keywords of one kind of term.
func (c *comparison) keywords(kind string, reader, writer *node, place string) bool {
	p := &pair{comparison: c, reader: reader, writer: writer, place: place, ok: true}
	switch kind {
	case "enum":
		p.enum()
	case "not":
		before := len(c.Problems)
		within := c.admits(writer.one["not"], reader.one["not"], place)
		c.Problems = c.Problems[:before]
		if !within {
			p.failf("NOT_TYPE_EXTENDED", "/not", "%s rules out more than %s", c.Reader, c.Writer)
		}
	case "string":
		p.bounds("minLength", "maxLength")
		p.tightens("pattern", reader.Get("pattern").Str() != writer.Get("pattern").Str())
	case "number", "integer":
		p.bounds("minimum", "maximum")
		p.bounds("exclusiveMinimum", "exclusiveMaximum")
		divisor, _ := reader.number("multipleOf")
		multiple, set := writer.number("multipleOf")
		p.tightens("multipleOf", !set || !divides(divisor, multiple))
	case "array":
		p.items()
	case "object":
		p.bounds("minProperties", "maxProperties")
		p.properties()
		p.required()
		p.dependencies()
	}
	return p.ok
}

type pair struct {
	*comparison
	reader, writer *node
	place          string
	ok             bool
}

func (p *pair) failf(code, step, format string, args ...any) {
	p.ok = false
	p.Addf(code, p.place+step, format, args...)
}

func (p *pair) within(step string, reader, writer *node) {
	p.ok = p.admits(reader, writer, p.place+step) && p.ok
}

// tightens reports a keyword that the reader has, if it is stricter there.
func (p *pair) tightens(key string, stricter bool) {
	if !stricter || p.reader.Get(key) == nil {
		return
	}
	var code strings.Builder
	for _, r := range key {
		if r < 'a' {
			code.WriteByte('_')
		}
		code.WriteRune(r)
	}
	switch {
	case p.writer.Get(key) == nil:
		code.WriteString("_added")
	case strings.Contains(strings.ToLower(key), "max"):
		code.WriteString("_decreased")
	case strings.Contains(strings.ToLower(key), "min"):
		code.WriteString("_increased")
	default:
		code.WriteString("_changed")
	}
	p.failf(strings.ToUpper(code.String()), "/"+key, "it is %.60s in %s, and %.60s in %s",
		p.reader.Get(key), p.Reader, p.writer.Get(key), p.Writer)
}

func (p *pair) bounds(lower, upper string) {
	for i, key := range []string{lower, upper} {
		read, isNumber := p.reader.number(key)
		written, set := p.writer.number(key)
		p.tightens(key, isNumber && (!set || i == 0 && read > written || i == 1 && read < written))
		p.flag(key) // As draft 4 has the exclusive ones.
	}
}

func (p *pair) flag(key string) {
	p.tightens(key, p.reader.Get(key).IsBool(true) && !p.writer.Get(key).IsBool(true))
}

func (p *pair) enum() {
	known := map[string]bool{}
	for _, choice := range p.reader.choices() {
		known[identity(choice)] = true
	}
	for _, choice := range p.writer.choices() {
		if !known[identity(choice)] {
			p.failf("ENUM_ARRAY_NARROWED", "/enum", "%s lacks the value %.60s of %s", p.Reader, choice, p.Writer)
		}
	}
}

func (p *pair) items() {
	p.bounds("minItems", "maxItems")
	p.bounds("minContains", "maxContains")
	p.flag("uniqueItems")
	readRest, writtenRest := p.rests("items", "unevaluatedItems")
	read, written := p.reader.lists["prefixItems"], p.writer.lists["prefixItems"]
	for i := range max(len(read), len(written)) {
		p.within("/items/"+strconv.Itoa(i), p.reader.item(i, readRest), p.writer.item(i, writtenRest))
	}
	p.within("/items", readRest, writtenRest)
	p.unevaluated("unevaluatedItems")
	// Confluent's registry compares a list of items only with a list, and one schema for all only with another.
	if written == nil && p.writer.one["items"] != nil {
		for i, item := range read {
			if !p.is("anything", item) && p.is("anything", p.writer.one["additionalItems"]) {
				p.failf("ITEM_ADDED_TO_OPEN_CONTENT_MODEL", "/items/"+strconv.Itoa(i),
					"%s has a list of items, and %s one schema for all", p.Reader, p.Writer)
			}
		}
	}
	if read == nil && written != nil && p.reader.one["items"] != nil {
		p.failf("SCHEMA_ADDED", "/items", "%s has one schema for all items, and %s a list", p.Reader, p.Writer)
	}
	if p.reader.Get("items") == nil { // It means nothing then, and is compared all the same.
		p.within("/additionalItems", p.reader.one["additionalItems"], p.writer.one["additionalItems"])
	}
}

// rests are the schemas for the properties or items that the two nodes do not name. Where the writer combines schemas,
// its unevaluated keyword leaves out what those name, so it counts only for a reader that has the keyword too.
func (p *pair) rests(usual, unevaluated string) (read, written *node) {
	read, written = cmp.Or(p.reader.one[usual], p.reader.one[unevaluated]), p.writer.one[usual]
	if written == nil && (!p.writer.combines() || p.reader.one[unevaluated] != nil) {
		written = p.writer.one[unevaluated]
	}
	return read, written
}

// unevaluated compares that keyword by itself too, as Confluent's registry does even where it has nothing to judge.
func (p *pair) unevaluated(key string) {
	p.within("/"+key, p.reader.one[key], p.writer.one[key])
}

func (p *pair) is(kind string, n *node) bool { return p.termOf(n).kind == kind }

func (p *pair) properties() {
	read, written := p.reader.named["properties"], p.writer.named["properties"]
	readRest, writtenRest := p.rests("additionalProperties", "unevaluatedProperties")
	for _, name := range p.writer.Get("properties").Keys() {
		rules := p.reader.schemasFor(name, readRest)
		if read[name] != nil {
			rules = rules[:1]
		}
		for _, rule := range rules {
			if read[name] == nil && p.is("nothing", rule) && !p.is("nothing", written[name]) {
				p.failf("PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL", "/properties/"+name,
					"%s has this property, and %s allows none but its own", p.Writer, p.Reader)
			} else {
				p.within("/properties/"+name, rule, written[name])
			}
		}
	}
	for _, name := range p.reader.Get("properties").Keys() {
		rules := p.writer.schemasFor(name, writtenRest)
		switch {
		case written[name] != nil || p.is("anything", read[name]):
		case rules == nil || p.is("anything", rules[0]):
			p.failf("PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL", "/properties/"+name, "%s gives this property a type, and %s "+
				`allows any value there, as it lacks "additionalProperties": false`, p.Reader, p.Writer)
		default:
			p.within("/properties/"+name, read[name], rules[0])
		}
	}
	const others = "additionalProperties"
	if p.is("nothing", readRest) && !p.is("nothing", writtenRest) {
		p.failf("ADDITIONAL_PROPERTIES_REMOVED", "/"+others, "%s allows other properties, and %s does not",
			p.Writer, p.Reader)
	} else {
		p.within("/"+others, readRest, writtenRest)
	}
	p.unevaluated("unevaluatedProperties")
}

// required lets a default stand in for a value that the writer may leave out.
func (p *pair) required() {
	was := map[string]bool{}
	for _, name := range stringsOf(p.writer.Get("required")) {
		was[name] = true
	}
	for _, name := range stringsOf(p.reader.Get("required")) {
		property := p.reader.named["properties"][name]
		if was[name] || property == nil || property.Get("default") != nil {
			continue
		}
		code := "REQUIRED_ATTRIBUTE_ADDED"
		if p.writer.named["properties"][name] == nil {
			code = "REQUIRED_PROPERTY_ADDED_TO_UNOPEN_CONTENT_MODEL"
		}
		p.failf(code, "/properties/"+name, "%s requires it without a default, and %s may leave it out", p.Reader, p.Writer)
	}
}

func (p *pair) dependencies() {
	for _, name := range slices.Sorted(maps.Keys(p.reader.needs)) {
		had := slices.Sorted(slices.Values(p.writer.needs[name]))
		for _, needed := range p.reader.needs[name] {
			if _, found := slices.BinarySearch(had, needed); !found {
				p.failf("DEPENDENCY_ARRAY_EXTENDED", "/dependencies/"+name, "%s needs %s with it, and %s does not",
					p.Reader, needed, p.Writer)
			}
		}
	}
	read := p.reader.named["dependentSchemas"]
	for _, name := range slices.Sorted(maps.Keys(read)) {
		p.within("/dependencies/"+name, read[name], p.writer.named["dependentSchemas"][name])
	}
}

// identity is the same for equal values.
func identity(v *value) string {
	if number, isNumber := numberOf(v); isNumber && math.Abs(number) < 1<<53 {
		return fmt.Sprint(number)
	}
	return v.Sorted()
}

// divides works in decimal, in which 0.01 divides 0.07.
func divides(divisor, number float64) bool {
	exact := func(f float64) *big.Rat {
		r, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
		return r
	}
	d, n := exact(divisor), exact(number)
	return divisor == number || d != nil && n != nil && d.Sign() != 0 && n.Quo(n, d).IsInt()
}
