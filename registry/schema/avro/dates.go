package avro

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// Dates spells out the first dates and times of a document that Decode printed, where they are only numbers. Each reads
// like "lines[0].day: 2026-01-31".
func (s *Schema) Dates(document []byte, most int) []string {
	if !s.hasTimes {
		return nil
	}
	v, err := jsontree.Parse(string(document))
	if err != nil {
		return nil
	}
	f := dateFinder{encoder: newEncoder(stepsFor(len(document))), most: most}
	f.visit(s.root, v, "")
	return f.found
}

type dateFinder struct {
	encoder *encoder // It knows the branches of unions.
	most    int
	found   []string
}

func (f *dateFinder) visit(n *node, v *jsontree.Value, place string) {
	if v == nil || len(f.found) == f.most {
		return
	}
	place = place[max(len(place)-200, 0):]
	switch n.kind {
	case "int", "long":
		f.note(n, v, strings.ToValidUTF8(strings.TrimPrefix(place, "."), ""))
	case "union":
		if c := f.encoder.choose(n, v); c.err == nil {
			f.visit(n.branches[c.index], c.value, place)
		}
	case "record":
		for _, field := range n.fields {
			f.visit(field.typ, v.Get(field.name), place+"."+field.name)
		}
	case "map":
		for _, key := range v.Keys() {
			f.visit(n.element, v.Get(key), place+"."+key)
		}
	case "array":
		for i, item := range v.Items() {
			f.visit(n.element, item, fmt.Sprintf("%s[%d]", place, i))
		}
	}
}

func (f *dateFinder) note(n *node, v *jsontree.Value, place string) {
	unit, isTime := n.timeUnit()
	ticks, err := strconv.ParseInt(v.Text, 10, 64)
	if !isTime || err != nil {
		return
	}
	if text, ok := unit.format(ticks); ok {
		f.found = append(f.found, strings.TrimPrefix(place+": "+text, ": "))
	}
}
