package avro

// This file picks the branch of a union for a JSON value. Decode asks it too, to know when to name the branch.

import (
	"cmp"
	"errors"
	"slices"

	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

type unionValue struct {
	union *node
	value *jsontree.Value
}

// choice is a branch, and the value without the branch's name.
type choice struct {
	index   int
	value   *jsontree.Value
	encoded []byte
	err     error
}

// soleBranch is the one branch that is not null, if the union has just one.
func (n *node) soleBranch() *node {
	switch {
	case len(n.branches) == 1, len(n.branches) == 2 && n.branches[1].kind == "null":
		return n.branches[0]
	case len(n.branches) == 2 && n.branches[0].kind == "null":
		return n.branches[1]
	}
	return nil
}

// choose takes the first candidate that the value fits. If it fits none, the error is that of the candidate which got
// furthest into it. Each choice is remembered, or unions within unions would take exponential time.
func (e *encoder) choose(union *node, v *jsontree.Value) choice {
	if c, known := e.chosen[unionValue{union, v}]; known {
		return c
	}
	e.stepsLeft -= len(union.branches)
	best := choice{err: wrongTypeError{union, v}}
	for _, c := range e.candidates(union, v) {
		c.encoded, c.err = e.append(nil, union.branches[c.index], c.value)
		e.stepsLeft -= len(c.encoded) / 2 // Every union around it keeps a copy.
		if progress(c.err) > progress(best.err) {
			best = c
		}
		if c.err == nil {
			break
		}
	}
	e.chosen[unionValue{union, v}] = best
	return best
}

// progress is higher for an error that says more.
func progress(err error) int {
	if err == nil {
		return 1 << 30
	}
	if m, ok := errors.AsType[*misfitError](err); ok {
		return 2 + m.steps
	}
	if _, ok := errors.AsType[wrongTypeError](err); ok {
		return 0
	}
	return 1
}

// candidates are the branches that {"BRANCH": value} names, and then all of them for the bare value, the closest first.
func (e *encoder) candidates(union *node, v *jsontree.Value) (all []choice) {
	for i := range union.branches {
		all = append(all, choice{index: i, value: v})
	}
	if e.inDefault {
		return all
	}
	slices.SortStableFunc(all, func(a, b choice) int {
		return cmp.Compare(distance(union.branches[a.index], v), distance(union.branches[b.index], v))
	})
	if len(v.Keys()) != 1 {
		return all
	}
	key := v.Keys()[0]
	named := slices.IndexFunc(union.branches, func(b *node) bool { return b.label() == key })
	if named < 0 { // kcat leaves out the namespace, and goavro adds the logical type.
		named = slices.IndexFunc(union.branches, func(b *node) bool {
			return key != "" && key == b.name.short || key == b.kind+"."+b.logicalType()
		})
	}
	if named < 0 {
		return all
	}
	return slices.Insert(all, 0, choice{index: named, value: v.Get(key)})
}

// distance is 0 if a value is written as those of a branch are, 1 if it must be converted, and more if it is rounded.
// So 7 is a long before it is a double, and "9.99" a string before it is a decimal.
func distance(branch *node, v *jsontree.Value) int {
	isFloat := branch.kind == "float" || branch.kind == "double"
	switch {
	case v.Is(jsontree.String) && branch.kind != "string" && branch.kind != "enum":
		return 1
	case !v.Is(jsontree.Number):
		return 0
	case isFloat:
		if _, same, _ := nearest(branch, v.Text); !same && branch.kind == "float" {
			return 3
		} else if !same {
			return 2
		}
	}
	if isWrittenWhole(v) == (branch.kind == "int" || branch.kind == "long") {
		return 0
	}
	return 1
}
