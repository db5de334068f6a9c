// Package avro parses, prints and compares Avro schemas as Apache Avro's Java library does, since that decides what
// Confluent's registry takes for the same schema, and for a compatible one. It also turns records into JSON and back.
package avro

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// Schema implements schema.Schema.
type Schema struct {
	root     *node
	named    map[string]*node // By full name, the imported ones too.
	imported map[string]*node
	hasTimes bool // It or an import has a type for dates or times.
}

// node is one type. A named type is one node, wherever it is used.
type node struct {
	kind       string          // A primitive's name, or record, enum, fixed, array, map or union.
	source     *jsontree.Value // The object that defined it, if there was one.
	name       name
	aliases    []name
	fields     []field
	fieldIndex map[string]int // By name, and by alias.
	symbols    []string
	size       int
	element    *node // Of an array or a map.
	branches   []*node
	decimal    *decimal
}

type field struct {
	name    string
	aliases []string
	typ     *node
	source  *jsontree.Value
}

type name struct{ space, short string }

func nameIn(space, text string) name {
	if dot := strings.LastIndexByte(text, '.'); dot >= 0 {
		return name{text[:dot], text[dot+1:]}
	}
	return name{space, text}
}

func (n name) String() string { return strings.TrimPrefix(n.space+"."+n.short, ".") }

// label is how a message, and a union, tell one type from another.
func (n *node) label() string { return cmp.Or(n.name.String(), n.kind) }

func isPrimitive(kind string) bool {
	return slices.Contains([]string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}, kind)
}

// Parse reads a schema, which may use the named types of its imports.
func Parse(text string, imports []schema.Import) (schema.Schema, error) {
	tree, err := jsontree.Parse(withoutComments(text))
	if err != nil {
		return nil, err
	}
	s := &Schema{named: map[string]*node{}, imported: map[string]*node{}}
	for _, i := range imports {
		maps.Copy(s.imported, i.Schema.(*Schema).named)
		s.hasTimes = s.hasTimes || i.Schema.(*Schema).hasTimes
	}
	if s.root, err = s.parse(tree, ""); err != nil {
		return nil, err
	}
	var flaw error
	for _, key := range slices.Sorted(maps.Keys(s.named)) {
		if flaw == nil {
			flaw = cmp.Or(checkNamespace(s.named[key].name), checkDefaults(s.named[key]))
		}
	}
	for key, n := range s.imported {
		if s.named[key] == nil {
			s.named[key] = n
		}
	}
	if flaw != nil { // Older versions of Avro checked neither.
		return s, &schema.FlawError{Cause: flaw, Usable: true}
	}
	return s, nil
}

func (s *Schema) parse(v *jsontree.Value, space string) (n *node, err error) {
	switch {
	case v.Is(jsontree.String):
		return s.find(v.Text, space)
	case v.Is(jsontree.Array):
		return s.parseUnion(v, space)
	case !v.Get("type").Is(jsontree.String):
		return nil, fmt.Errorf(`%.60s is no type; write a name, a list, or an object whose "type" is a name`, v)
	}
	n = &node{kind: v.Get("type").Text, source: v}
	switch n.kind {
	case "record", "error":
		n.kind = "record"
		if err = s.define(n, space); err == nil {
			err = s.parseFields(n)
		}
	case "enum":
		err = cmp.Or(s.define(n, space), parseSymbols(n))
	case "fixed":
		err = s.define(n, space)
		size, bad := strconv.ParseUint(v.Get("size").String(), 10, 31)
		n.size = int(size)
		if err == nil && bad != nil {
			err = fmt.Errorf(`the fixed type %s needs a "size" from 0 up`, n.name)
		}
	case "array", "map":
		if v.Get(elementKey(n)) == nil {
			return nil, fmt.Errorf("the %s has no %q", n.kind, elementKey(n))
		}
		n.element, err = s.parse(v.Get(elementKey(n)), space)
	default:
		if !isPrimitive(n.kind) {
			return s.find(n.kind, space)
		}
	}
	if _, isTime := n.timeUnit(); isTime {
		s.hasTimes = true
	}
	n.decimal = decimalOf(n)
	return n, err
}

func (n *node) logicalType() string { return n.source.Get("logicalType").Str() }

// isUUID is true of the binary kind. The other is a string like any other.
func (n *node) isUUID() bool { return n.kind == "fixed" && n.size == 16 && n.logicalType() == "uuid" }

func elementKey(n *node) string {
	if n.kind == "map" {
		return "values"
	}
	return "items"
}

func (s *Schema) find(text, space string) (*node, error) {
	if isPrimitive(text) {
		return &node{kind: text}, nil
	}
	full := nameIn(space, text).String()
	if n := cmp.Or(s.named[full], s.imported[full], s.named[text], s.imported[text]); n != nil {
		return n, nil
	}
	return nil, &schema.MissingError{Name: full}
}

func (s *Schema) define(n *node, space string) error {
	if own := n.source.Get("namespace"); own.Is(jsontree.String) {
		space = own.Text
	}
	n.name = nameIn(space, n.source.Get("name").Str())
	if err := checkName("the "+n.kind, n.name.short); err != nil {
		return err
	}
	if s.named[n.name.String()] != nil || n.name.space == "" && isPrimitive(n.name.short) {
		return fmt.Errorf("%s is defined twice; after the first time, write only its name", n.name)
	}
	aliases, err := stringsOf(n.source, "aliases")
	for _, alias := range aliases {
		n.aliases = append(n.aliases, nameIn(n.name.space, alias))
	}
	s.named[n.name.String()] = n
	return err
}

func checkNamespace(n name) error {
	for part := range strings.SplitSeq(n.space, ".") {
		if err := checkName("the namespace of "+n.short, part); err != nil && n.space != "" {
			return err
		}
	}
	return nil
}

func checkName(owner, text string) error {
	if text == "" {
		return fmt.Errorf("%s has no name", owner)
	}
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return fmt.Errorf("%s cannot be named %q; use letters, digits and _, and begin with no digit", owner, text)
		}
	}
	return nil
}

func stringsOf(object *jsontree.Value, key string) (all []string, _ error) {
	list := object.Get(key)
	for _, item := range list.Items() {
		if item.Is(jsontree.String) {
			all = append(all, item.Text)
		}
	}
	if list != nil && (list.Kind != jsontree.Array || len(all) != len(list.Items())) {
		return nil, fmt.Errorf("the %s of %s must be a list of strings", key, object.Get("name"))
	}
	return all, nil
}

func (s *Schema) parseFields(n *node) (err error) {
	if !n.source.Get("fields").Is(jsontree.Array) {
		return fmt.Errorf(`the record %s has no list of "fields"`, n.name)
	}
	seen := map[string]bool{}
	for _, v := range n.source.Get("fields").Items() {
		f := field{name: v.Get("name").Str(), source: v}
		if err := checkName("a field of "+n.name.short, f.name); err != nil {
			return err
		}
		switch order := strings.ToLower(v.Get("order").Str()); {
		case seen[f.name]:
			return fmt.Errorf("%s has two fields named %s", n.name, f.name)
		case !slices.Contains([]string{"", "ascending", "descending", "ignore"}, order):
			return fmt.Errorf("the order of the field %s must be ascending, descending or ignore", f.name)
		case v.Get("type") == nil:
			return fmt.Errorf(`the field %s has no "type"`, f.name)
		}
		if f.typ, err = s.parse(v.Get("type"), n.name.space); err != nil {
			return fmt.Errorf("field %s: %w", f.name, err)
		}
		if f.aliases, err = stringsOf(v, "aliases"); err != nil {
			return err
		}
		n.fields, seen[f.name] = append(n.fields, f), true
	}
	n.fieldIndex = indexOf(n.fields)
	return nil
}

func indexOf(fields []field) map[string]int {
	index := map[string]int{}
	for i, f := range fields {
		for _, alias := range f.aliases {
			index[alias] = i
		}
	}
	for i, f := range fields { // A name goes before another field's alias.
		index[f.name] = i
	}
	return index
}

func parseSymbols(n *node) (err error) {
	if n.source.Get("symbols") == nil {
		return fmt.Errorf(`the enum %s has no "symbols"`, n.name)
	}
	n.symbols, err = stringsOf(n.source, "symbols")
	seen := map[string]bool{}
	for _, symbol := range n.symbols {
		err = cmp.Or(err, checkName("a symbol of "+n.name.short, symbol))
		if seen[symbol] {
			return fmt.Errorf("the enum %s has %s twice", n.name, symbol)
		}
		seen[symbol] = true
	}
	if fallback := n.source.Get("default"); fallback.Is(jsontree.String) && !seen[fallback.Text] {
		return fmt.Errorf("the default of the enum %s is not one of its symbols", n.name)
	}
	return err
}

// maxBranches keeps the comparison of two unions quick.
const maxBranches = 2000

func (s *Schema) parseUnion(v *jsontree.Value, space string) (*node, error) {
	if len(v.Items()) > maxBranches {
		return nil, fmt.Errorf("a union has more than %d branches", maxBranches)
	}
	n, seen := &node{kind: "union"}, map[string]bool{}
	for _, item := range v.Items() {
		branch, err := s.parse(item, space)
		switch {
		case err != nil:
			return nil, err
		case branch.kind == "union":
			return nil, errors.New("a union cannot hold a union")
		case seen[branch.label()]:
			return nil, fmt.Errorf("a union has %s twice", branch.label())
		}
		n.branches, seen[branch.label()] = append(n.branches, branch), true
	}
	return n, nil
}
