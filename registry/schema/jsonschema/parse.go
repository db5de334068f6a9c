// Package jsonschema parses and compares JSON Schemas of drafts 4 to 2020-12, and checks documents against them.
// Registered schemas mix the drafts and often name none, so Parse takes the keywords of all. A library checks the
// documents, against a translation into the newest draft.
package jsonschema

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

type value = jsontree.Value

// Schema implements schema.Schema.
type Schema struct {
	tree      *value
	root      *node
	anchors   map[string]*value // By $id, and by #anchor.
	imports   map[string]*Schema
	sizeBytes int // With that of its largest import.
	validator func() (*validator, error)
}

// node is a schema or a part of one, with the older drafts' keywords under their newest names. Nil admits all.
type node struct {
	*value
	types    []string
	pattern  *regexp.Regexp   // Nil if there is none, or Go cannot run it.
	one      map[string]*node // Such as not and items, and $ref.
	lists    map[string][]*node
	named    map[string]map[string]*node // Such as properties.
	patterns []patterned
	needs    map[string][]string // dependentRequired
}

type patterned struct {
	*regexp.Regexp
	schema *node
}

// Parse reads a schema. A $ref leads into the text itself or into an import, and nowhere else.
func Parse(text string, imports []schema.Import) (schema.Schema, error) {
	tree, err := jsontree.Parse(text)
	if err != nil {
		return nil, err
	}
	s := &Schema{tree: tree, anchors: map[string]*value{}, imports: map[string]*Schema{}}
	for _, i := range imports {
		s.imports[i.Name] = i.Schema.(*Schema)
		s.sizeBytes = max(s.sizeBytes, s.imports[i.Name].sizeBytes)
	}
	s.sizeBytes += len(text)
	s.validator = sync.OnceValues(s.newValidator)
	s.findAnchors(tree)
	c := compiler{nodes: map[*value]*node{}}
	s.root = c.compile(s, tree)
	if c.err == nil {
		c.checkCycles()
	}
	if c.err != nil {
		return s, &schema.FlawError{Cause: c.err}
	}
	return s, nil
}

// Text leaves out the spaces.
func (s *Schema) Text() string { return s.tree.String() }

// Normalized also sorts the keys.
func (s *Schema) Normalized() string { return s.tree.Sorted() }

func idOf(v *value) string { return cmp.Or(v.Get("$id").Str(), v.Get("id").Str()) }

// IDOf is the $id of a text, or empty.
func IDOf(text string) string {
	tree, _ := jsontree.Parse(text)
	return idOf(tree)
}

// WithoutAddress lets each $ref to an address lead into the text itself.
func WithoutAddress(text, address string) string {
	tree, _ := jsontree.Parse(text)
	dropAddress(tree, address)
	return tree.String()
}

func dropAddress(v *value, address string) {
	for _, key := range v.Keys() {
		own, fragment, _ := strings.Cut(v.Get(key).Str(), "#")
		if own == address && (key == "$ref" || key == "$dynamicRef" || key == "$recursiveRef") {
			v.Set(key, jsontree.NewString("#"+fragment))
		}
		dropAddress(v.Get(key), address)
	}
	for _, item := range v.Items() {
		dropAddress(item, address)
	}
}

func (s *Schema) findAnchors(v *value) {
	if id := strings.TrimSuffix(idOf(v), "#"); id != "" && s.anchors[id] == nil {
		s.anchors[id] = v
	}
	for _, key := range []string{"$anchor", "$dynamicAnchor"} {
		if name := v.Get(key).Str(); name != "" {
			s.anchors["#"+name] = v
		}
	}
	for _, key := range v.Keys() {
		s.findAnchors(v.Get(key))
	}
	for _, item := range v.Items() {
		s.findAnchors(item)
	}
}

func (s *Schema) absolute(address string) string {
	base, err := url.Parse(idOf(s.tree))
	if err == nil {
		base, err = base.Parse(address)
	}
	if err != nil {
		return address
	}
	return base.String()
}

// locate finds the document that an address names, and where in that it begins.
func (s *Schema) locate(address string) (*Schema, *value) {
	if address == "" {
		return s, s.tree
	}
	full := s.absolute(address)
	if found := cmp.Or(s.imports[address], s.imports[full]); found != nil {
		return found, found.tree
	}
	if v := cmp.Or(s.anchors[address], s.anchors[full]); v != nil {
		return s, v
	}
	for name, found := range s.imports {
		if s.absolute(name) == full || idOf(found.tree) == full {
			return found, found.tree
		}
	}
	return nil, nil
}

func (s *Schema) resolve(ref string) (*Schema, *value, error) {
	address, fragment, _ := strings.Cut(ref, "#")
	owner, v := s.locate(address)
	switch {
	case owner == nil && strings.Contains(address, "://json-schema.org/"):
		return s, nil, nil
	case owner == nil:
		return nil, nil, fmt.Errorf("the $ref %w", &schema.MissingError{Name: address})
	case fragment != "" && fragment[0] != '/':
		v = owner.anchors["#"+fragment]
	default:
		if unescaped, err := url.PathUnescape(fragment); err == nil {
			fragment = unescaped
		}
		for _, step := range withDefinitions(v, strings.Split(fragment, "/")[1:]) {
			v = follow(v, step)
		}
	}
	if v == nil {
		return nil, nil, fmt.Errorf("the $ref %q leads nowhere", ref)
	}
	return owner, v, nil
}

// follow takes one step of a JSON pointer.
func follow(v *value, step string) *value {
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v.Items()) {
		return v.Items()[i]
	}
	return v.Get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
}

// withDefinitions lets #/$defs/NAME find what a document keeps under the older keyword, as Confluent's registry does.
func withDefinitions(document *value, steps []string) []string {
	if len(steps) > 1 && steps[0] == "$defs" && follow(document.Get("$defs"), steps[1]) == nil {
		steps[0] = "definitions"
	}
	return steps
}

// compiler keeps the first error.
type compiler struct {
	nodes map[*value]*node
	err   error
}

func (c *compiler) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

func (c *compiler) compile(in *Schema, v *value) *node {
	if v == nil || c.nodes[v] != nil || c.err != nil {
		return c.nodes[v]
	}
	n := &node{value: v, one: map[string]*node{}, lists: map[string][]*node{}, named: map[string]map[string]*node{}}
	c.nodes[v] = n
	if !v.Is(jsontree.Object) && !v.Is(jsontree.Boolean) {
		c.fail("%.60s is no schema; write an object, true or false", v)
	}
	for _, key := range v.Keys() {
		c.keyword(in, n, key, v.Get(key))
	}
	if v.Get("items").Is(jsontree.Array) {
		n.lists["prefixItems"], n.one["items"] = n.lists["items"], n.one["additionalItems"]
	}
	return n
}

func (c *compiler) expect(key string, v *value, kinds ...jsontree.Kind) {
	if !slices.Contains(kinds, v.Kind) {
		c.fail("%s must be of the type %s, and is %.60s", key, kinds[0], v)
	}
}

func (c *compiler) keyword(in *Schema, n *node, key string, v *value) {
	if key == "items" && !v.Is(jsontree.Array) {
		n.one[key] = c.compile(in, v)
		return
	}
	switch key {
	case "$ref", "$dynamicRef", "$recursiveRef":
		c.expect(key, v, jsontree.String)
		owner, target, err := in.resolve(v.Str())
		c.err = cmp.Or(c.err, err)
		n.one["$ref"] = c.compile(owner, target)
	case "not", "if", "then", "else", "additionalItems", "additionalProperties", "contains", "propertyNames",
		"unevaluatedItems", "unevaluatedProperties":
		n.one[key] = c.compile(in, v)
	case "allOf", "anyOf", "oneOf", "items", "prefixItems":
		c.expect(key, v, jsontree.Array)
		for _, item := range v.Items() {
			n.lists[key] = append(n.lists[key], c.compile(in, item))
		}
	case "properties", "patternProperties", "dependencies", "dependentSchemas", "dependentRequired":
		c.expect(key, v, jsontree.Object)
		for _, name := range v.Keys() {
			c.member(in, n, key, name, v.Get(name))
		}
	case "type":
		n.types = stringsOf(v)
		if !v.Is(jsontree.Array) {
			n.types = []string{v.Str()}
		}
		for _, name := range n.types {
			if !slices.Contains([]string{"null", "boolean", "integer", "number", "string", "array", "object"}, name) {
				c.fail("there is no type %.60s", v)
			}
		}
	case "pattern":
		c.expect(key, v, jsontree.String)
		n.pattern, _ = regexp.Compile(v.Text)
	case "enum", "required":
		c.expect(key, v, jsontree.Array)
	case "exclusiveMinimum", "exclusiveMaximum":
		c.expect(key, v, jsontree.Number, jsontree.Boolean)
	case "minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems", "minProperties",
		"maxProperties":
		c.expect(key, v, jsontree.Number)
	}
}

func (c *compiler) member(in *Schema, n *node, key, name string, v *value) {
	if strings.HasPrefix(key, "depend") {
		key = "dependentSchemas"
		if v.Is(jsontree.Array) {
			if n.needs == nil {
				n.needs = map[string][]string{}
			}
			n.needs[name] = stringsOf(v)
			return
		}
	}
	if n.named[key] == nil {
		n.named[key] = map[string]*node{}
	}
	n.named[key][name] = c.compile(in, v)
	if key == "patternProperties" {
		if pattern, err := regexp.Compile(name); err == nil {
			n.patterns = append(n.patterns, patterned{pattern, n.named[key][name]})
		}
	}
}

func stringsOf(list *value) (all []string) {
	for _, item := range list.Items() {
		all = append(all, item.Text)
	}
	return all
}

// checkCycles refuses a schema that leads back to itself without going into the document, as no check would end.
func (c *compiler) checkCycles() {
	finished := map[*node]bool{}
	var visit func(*node)
	visit = func(n *node) {
		if done, begun := finished[n]; n == nil || begun {
			if begun && !done {
				c.err = errors.New("its $refs form a cycle that passes through no property or item")
			}
			return
		}
		finished[n] = false
		for _, next := range slices.Concat(n.lists["allOf"], []*node{n.one["$ref"], n.one["not"]}) {
			visit(next)
		}
		finished[n] = true
	}
	for _, n := range c.nodes {
		visit(n)
	}
}

// number reads a keyword such as minimum.
func (n *node) number(key string) (float64, bool) { return numberOf(n.Get(key)) }

func numberOf(v *value) (float64, bool) {
	if !v.Is(jsontree.Number) {
		return 0, false
	}
	number, _ := strconv.ParseFloat(v.Text, 64) // One that is too large becomes an infinity.
	return number, true
}

// schemasFor lists the schemas that a property must fit. The rest is for those that the node does not name.
func (n *node) schemasFor(name string, rest *node) (all []*node) {
	if declared := n.named["properties"][name]; declared != nil {
		all = append(all, declared)
	}
	for _, p := range n.patterns {
		if p.MatchString(name) {
			all = append(all, p.schema)
		}
	}
	if all == nil && len(n.patterns) == len(n.named["patternProperties"]) {
		return []*node{rest}
	}
	return all
}

// item is the schema that the item at an index must fit.
func (n *node) item(index int, rest *node) *node {
	if prefix := n.lists["prefixItems"]; index < len(prefix) {
		return prefix[index]
	}
	return rest
}

// combines reports whether other schemas apply to the same value, and may so evaluate parts of it.
func (n *node) combines() bool {
	return slices.ContainsFunc([]string{"$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "if", "dependentSchemas"},
		func(key string) bool { return n.Get(key) != nil })
}

// choices are the values of enum or const. They are nil if the schema has neither.
func (n *node) choices() []*value {
	if only := n.Get("const"); only != nil {
		return []*value{only}
	}
	return n.Get("enum").Items()
}
