package avro

import (
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// Text is the schema as Java prints it. That is not Parsing Canonical Form: docs, defaults and properties stay.
func (s *Schema) Text() string { return s.print(printer{known: s.imported}) }

// Normalized also sorts the custom properties.
func (s *Schema) Normalized() string { return s.print(printer{known: s.imported, sorted: true}) }

// Inlined is Text with the imported types defined in place, as a generated class holds its schema.
func (s *Schema) Inlined() string { return s.print(printer{}) }

func (s *Schema) print(p printer) string {
	p.printed = map[name]bool{}
	return p.typ(s.root, "").String()
}

type printer struct {
	known   map[string]*node // Types to give by name alone.
	printed map[name]bool
	sorted  bool
}

func (n name) seenFrom(space string) *jsontree.Value {
	if n.space == space {
		return jsontree.NewString(n.short)
	}
	return jsontree.NewString(n.String())
}

func (p *printer) typ(n *node, space string) *jsontree.Value {
	out := jsontree.NewObject()
	out.Set("type", jsontree.NewString(n.kind))
	switch {
	case n.kind == "union":
		var branches []*jsontree.Value
		for _, branch := range n.branches {
			branches = append(branches, p.typ(branch, space))
		}
		return jsontree.NewArray(branches...)
	case n.element != nil:
		out.Set(elementKey(n), p.typ(n.element, space))
	case n.name.short == "":
	case p.printed[n.name] || p.known[n.name.String()] == n:
		return n.name.seenFrom(space)
	default:
		p.define(out, n, space)
	}
	p.properties(out, n.source, "type", "name", "namespace", "doc", "fields", "items", "values", "size", "symbols",
		"aliases")
	var aliases []*jsontree.Value
	for _, alias := range n.aliases {
		aliases = append(aliases, alias.seenFrom(n.name.space))
	}
	if aliases != nil {
		out.Set("aliases", p.list(aliases))
	}
	if len(out.Keys()) == 1 {
		return out.Get("type")
	}
	return out
}

func (p *printer) define(out *jsontree.Value, n *node, space string) {
	p.printed[n.name] = true
	out.Set("type", n.source.Get("type"))
	out.Set("name", jsontree.NewString(n.name.short))
	if n.name.space != space {
		out.Set("namespace", jsontree.NewString(n.name.space))
	}
	copyString(out, n.source, "doc")
	switch n.kind {
	case "enum":
		out.Set("symbols", n.source.Get("symbols"))
		copyString(out, n.source, "default")
	case "fixed":
		out.Set("size", n.source.Get("size"))
	default:
		var fields []*jsontree.Value
		for _, f := range n.fields {
			fields = append(fields, p.field(f, n.name.space))
		}
		out.Set("fields", jsontree.NewArray(fields...))
	}
}

func (p *printer) field(f field, space string) *jsontree.Value {
	out := jsontree.NewObject()
	out.Set("name", f.source.Get("name"))
	out.Set("type", p.typ(f.typ, space))
	copyString(out, f.source, "doc")
	out.Set("default", asJavaDouble(f.source.Get("default")))
	if order := strings.ToLower(f.source.Get("order").Str()); order != "" && order != "ascending" {
		out.Set("order", jsontree.NewString(order))
	}
	if f.aliases != nil {
		out.Set("aliases", p.list(f.source.Get("aliases").Items()))
	}
	p.properties(out, f.source, "name", "type", "doc", "default", "order", "aliases")
	return out
}

func (p *printer) list(names []*jsontree.Value) *jsontree.Value {
	if p.sorted {
		names = slices.SortedFunc(slices.Values(names), func(a, b *jsontree.Value) int {
			return strings.Compare(a.Text, b.Text)
		})
	}
	return jsontree.NewArray(names...)
}

func (p *printer) properties(out, source *jsontree.Value, reserved ...string) {
	keys := source.Keys()
	if p.sorted {
		keys = slices.Sorted(slices.Values(keys))
	}
	for _, key := range keys {
		if !slices.Contains(reserved, key) {
			out.Set(key, source.Get(key))
		}
	}
}

func copyString(to, from *jsontree.Value, key string) {
	if from.Get(key).Is(jsontree.String) {
		to.Set(key, from.Get(key))
	}
}

// asJavaDouble respells a fraction, so that 1.50 and 1.5 are one default.
func asJavaDouble(v *jsontree.Value) *jsontree.Value {
	if !v.Is(jsontree.Number) || !strings.ContainsAny(v.Text, ".eE") {
		return v
	}
	number, err := strconv.ParseFloat(v.Text, 64)
	if err != nil {
		return v
	}
	digits, exponent := strconv.FormatFloat(number, 'f', -1, 64), ""
	if size := max(number, -number); size != 0 && (size < 1e-3 || size >= 1e7) {
		digits, exponent, _ = strings.Cut(strconv.FormatFloat(number, 'E', -1, 64), "E")
		power, _ := strconv.Atoi(exponent)
		exponent = "E" + strconv.Itoa(power)
	}
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return &jsontree.Value{Kind: jsontree.Number, Text: digits + exponent}
}
