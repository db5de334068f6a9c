package protobuf

// The library rounds any number into a float without a word. This file looks through a document that the library has
// taken, for a whole number that this would change.

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

func (c *codec) checkRounding(t protoreflect.MessageDescriptor, v *jsontree.Value) error {
	if v == nil {
		return nil
	}
	switch t.FullName() {
	case "google.protobuf.FloatValue":
		return schema.CheckRounding(v.Text, 32)
	case "google.protobuf.DoubleValue":
		return schema.CheckRounding(v.Text, 64)
	case "google.protobuf.Struct", "google.protobuf.ListValue", "google.protobuf.Value":
		return checkAllAsDoubles(v)
	case anyName:
		return c.checkRoundingInAny(v)
	}
	for _, key := range v.Keys() {
		f := c.fieldOf(t, key)
		if f == nil { // It is the "@type" of an Any.
			continue
		}
		if err := c.checkRoundingInField(f, v.Get(key)); err != nil {
			return fmt.Errorf("field %s: %w", key, err)
		}
	}
	return nil
}

// fieldOf finds a field by a key of Protobuf's JSON, in which an extension is "[NAME]".
func (c *codec) fieldOf(t protoreflect.MessageDescriptor, key string) protoreflect.FieldDescriptor {
	if f := t.Fields().ByJSONName(key); f != nil {
		return f
	}
	if f := t.Fields().ByTextName(key); f != nil {
		return f
	}
	if extension, err := c.types.FindExtensionByName(protoreflect.FullName(strings.Trim(key, "[]"))); err == nil {
		return extension.TypeDescriptor()
	}
	return nil
}

func (c *codec) checkRoundingInField(f protoreflect.FieldDescriptor, field *jsontree.Value) (err error) {
	values := []*jsontree.Value{field}
	if f.IsMap() || f.IsList() {
		values = childrenOf(field)
	}
	if f.IsMap() {
		f = f.MapValue()
	}
	for _, v := range values {
		switch {
		case f.Kind() == protoreflect.FloatKind:
			err = schema.CheckRounding(v.Text, 32)
		case f.Kind() == protoreflect.DoubleKind:
			err = schema.CheckRounding(v.Text, 64)
		case f.Message() != nil:
			err = c.checkRounding(f.Message(), v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *codec) checkRoundingInAny(v *jsontree.Value) error {
	held, err := c.types.FindMessageByURL(v.Get("@type").Str())
	if err != nil {
		return nil //nolint:nilerr // The library has taken it, so it is empty.
	}
	if held.Descriptor().FullName().Parent() == "google.protobuf" { // Those have JSON of other shapes.
		v = v.Get("value")
	}
	return c.checkRounding(held.Descriptor(), v)
}

func checkAllAsDoubles(v *jsontree.Value) error {
	if v.Is(jsontree.Number) {
		return schema.CheckRounding(v.Text, 64)
	}
	for _, child := range childrenOf(v) {
		if err := checkAllAsDoubles(child); err != nil {
			return err
		}
	}
	return nil
}

// childrenOf gives the items of an array, or the values of an object.
func childrenOf(v *jsontree.Value) []*jsontree.Value {
	children := slices.Clone(v.Items())
	for _, key := range v.Keys() {
		children = append(children, v.Get(key))
	}
	return children
}
