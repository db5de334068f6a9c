package avro

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// maxDefaultSteps bounds the check of one record's defaults, which unions of records could make exponential.
const maxDefaultSteps = 1 << 20

func checkDefaults(record *node) error {
	var c defaultCheck
	for _, f := range record.fields {
		if v := f.source.Get("default"); v != nil && !c.suits(f.typ, v, 0) {
			return fmt.Errorf("field %s: the default %.60s is no %s", f.name, v, describe(f.typ))
		}
	}
	return nil
}

type defaultCheck struct{ steps int }

func (c *defaultCheck) suits(n *node, v *jsontree.Value, depth int) bool {
	c.steps++
	if v == nil || depth > schema.MaxDepth || c.steps > maxDefaultSteps {
		return false
	}
	unsuited := func(item *jsontree.Value) bool { return !c.suits(n.element, item, depth+1) }
	switch n.kind {
	case "null", "boolean":
		return string(v.Kind) == n.kind
	case "int":
		_, err := strconv.ParseInt(v.String(), 10, 32)
		return err == nil
	case "long":
		_, err := strconv.ParseInt(v.String(), 10, 64)
		return err == nil
	case "float", "double": // Also as text, for NaN and Infinity.
		_, err := strconv.ParseFloat(v.Text, 64)
		return err == nil
	case "array":
		return v.Is(jsontree.Array) && !slices.ContainsFunc(v.Items(), unsuited)
	case "map":
		return v.Is(jsontree.Object) && !slices.ContainsFunc(v.Keys(), func(k string) bool { return unsuited(v.Get(k)) })
	case "union":
		return slices.ContainsFunc(n.branches, func(branch *node) bool { return c.suits(branch, v, depth+1) })
	case "record":
		return v.Is(jsontree.Object) && !slices.ContainsFunc(n.fields, func(f field) bool {
			if given := v.Get(f.name); given != nil {
				return !c.suits(f.typ, given, depth+1)
			}
			return !c.suits(f.typ, f.source.Get("default"), depth+1)
		})
	}
	return v.Is(jsontree.String)
}
