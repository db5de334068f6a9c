// Package jsontree reads JSON into a tree that keeps the order of keys and the spelling of numbers, as both are part of
// a schema's identity.
package jsontree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/registry/schema"
)

// Kind is a JSON type, by its name in JSON Schema.
type Kind string

// The kinds.
const (
	Null    Kind = "null"
	Boolean Kind = "boolean"
	Number  Kind = "number"
	String  Kind = "string"
	Array   Kind = "array"
	Object  Kind = "object"
)

// Value is a node of the tree. Its methods take nil for a value that is absent.
type Value struct {
	Kind   Kind
	Text   string // A string's content, or any other scalar as it was written.
	items  []*Value
	keys   []string
	fields map[string]*Value
}

// Parse reads one document.
func Parse(text string) (*Value, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	v, err := read(decoder, 0)
	if err == nil && strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		err = errors.New("more follows the document")
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the text ends too soon")
	}
	if err != nil {
		return nil, fmt.Errorf("bad JSON on line %d: %w", 1+strings.Count(text[:decoder.InputOffset()], "\n"), err)
	}
	return v, nil
}

func read(decoder *json.Decoder, depth int) (*Value, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case string:
		return &Value{Kind: String, Text: token}, nil
	case json.Number:
		return &Value{Kind: Number, Text: string(token)}, nil
	case bool:
		return &Value{Kind: Boolean, Text: fmt.Sprint(token)}, nil
	case nil:
		return &Value{Kind: Null, Text: "null"}, nil
	}
	if depth == schema.MaxDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", schema.MaxDepth)
	}
	v := &Value{Kind: Array}
	if token == json.Delim('{') {
		v = NewObject()
	}
	for decoder.More() {
		if v.Kind == Object {
			if token, err = decoder.Token(); err != nil {
				return nil, err
			}
		}
		child, err := read(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		if key, isKey := token.(string); isKey {
			v.Set(key, child)
		} else {
			v.items = append(v.items, child)
		}
	}
	_, err = decoder.Token()
	return v, err
}

// NewObject returns an empty object.
func NewObject() *Value { return &Value{Kind: Object, fields: map[string]*Value{}} }

// NewArray returns an array.
func NewArray(items ...*Value) *Value { return &Value{Kind: Array, items: items} }

// NewString returns a string.
func NewString(text string) *Value { return &Value{Kind: String, Text: text} }

// Set gives an object a field, unless the value is absent. A key that is set again keeps its place.
func (v *Value) Set(key string, value *Value) {
	if value == nil {
		return
	}
	if v.fields[key] == nil {
		v.keys = append(v.keys, key)
	}
	v.fields[key] = value
}

// OrderKeys sorts an object's keys by the place that each is given.
func (v *Value) OrderKeys(places map[string]int) {
	slices.SortStableFunc(v.keys, func(a, b string) int { return places[a] - places[b] })
}

// Is reports whether the value is there, and of a kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// IsBool reports whether the value is that boolean.
func (v *Value) IsBool(b bool) bool { return v.Is(Boolean) && (v.Text == "true") == b }

// Get returns a field of an object, or nil.
func (v *Value) Get(key string) *Value {
	if v == nil {
		return nil
	}
	return v.fields[key]
}

// Str is a string's content. It is empty for anything else.
func (v *Value) Str() string {
	if !v.Is(String) {
		return ""
	}
	return v.Text
}

// Keys are an object's, in order. The caller must not change them.
func (v *Value) Keys() []string {
	if v == nil {
		return nil
	}
	return v.keys
}

// Items are an array's. The caller must not change them.
func (v *Value) Items() []*Value {
	if v == nil {
		return nil
	}
	return v.items
}

// String prints the value without spaces.
func (v *Value) String() string { return v.print(false) }

// Sorted is String with the keys of every object in alphabetical order.
func (v *Value) Sorted() string { return v.print(true) }

func (v *Value) print(sorted bool) string {
	if v == nil {
		return "absent"
	}
	p := &printer{sorted: sorted}
	p.quoter = json.NewEncoder(&p.Buffer)
	p.quoter.SetEscapeHTML(false)
	p.value(v)
	return p.String()
}

type printer struct {
	bytes.Buffer
	quoter *json.Encoder
	sorted bool
}

func (p *printer) quote(text string) {
	_ = p.quoter.Encode(text) // A string always encodes.
	p.Truncate(p.Len() - len("\n"))
}

func (p *printer) value(v *Value) {
	switch v.Kind {
	case String:
		p.quote(v.Text)
	case Array:
		p.WriteByte('[')
		for i, item := range v.items {
			if i > 0 {
				p.WriteByte(',')
			}
			p.value(item)
		}
		p.WriteByte(']')
	case Object:
		keys := v.keys
		if p.sorted {
			keys = slices.Sorted(slices.Values(keys))
		}
		p.WriteByte('{')
		for i, key := range keys {
			if i > 0 {
				p.WriteByte(',')
			}
			p.quote(key)
			p.WriteByte(':')
			p.value(v.fields[key])
		}
		p.WriteByte('}')
	default:
		p.WriteString(v.Text)
	}
}
