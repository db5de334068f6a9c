package avro

import (
	"slices"
	"strings"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// Problems follows the specification's rules of schema resolution. Namespaces and logical types play no part.
func (s *Schema) Problems(writer schema.Schema, roles schema.Roles) []string {
	c := comparison{Report: &schema.Report{Roles: roles}, verdicts: map[[2]*node]bool{}}
	if !c.reads(s.root, writer.(*Schema).root, s.root.label()) && c.Problems == nil {
		c.Addf("TYPE_MISMATCH", s.root.label(), "%s cannot read %s", roles.Reader, roles.Writer)
	}
	return c.Problems
}

type comparison struct {
	*schema.Report
	// verdicts holds true for two records that are still being compared, which ends a recursive type.
	verdicts map[[2]*node]bool
}

func promotes(writer, reader string) bool {
	numbers := []string{"int", "long", "float", "double"}
	from, to := slices.Index(numbers, writer), slices.Index(numbers, reader)
	return from >= 0 && from < to || writer == "string" && reader == "bytes" || writer == "bytes" && reader == "string"
}

func sameName(reader, writer *node) bool {
	return reader.name.short == writer.name.short || slices.Contains(reader.aliases, writer.name)
}

func describe(n *node) string {
	if n.kind != "union" {
		return n.label()
	}
	var labels []string
	for _, branch := range n.branches {
		labels = append(labels, branch.label())
	}
	return "[" + strings.Join(labels, ", ") + "]"
}

func (c comparison) reads(reader, writer *node, place string) bool {
	switch {
	case writer.kind == "union":
		all := true
		for _, branch := range writer.branches {
			all = c.reads(reader, branch, place) && all
		}
		return all
	case reader.kind == "union":
		return c.someBranchReads(reader, writer, place)
	case promotes(writer.kind, reader.kind):
		return true
	case reader.kind != writer.kind:
		c.Addf("TYPE_MISMATCH", place, "%s has the type %s, which cannot read the %s of %s",
			c.Reader, reader.label(), writer.label(), c.Writer)
	case !sameName(reader, writer):
		c.Addf("NAME_MISMATCH", place, "%s names the type %s, and %s names it %s; keep the name, or add an alias",
			c.Reader, reader.name, c.Writer, writer.name)
	case reader.size != writer.size:
		c.Addf("FIXED_SIZE_MISMATCH", place, "its size is %d in %s, and %d in %s",
			reader.size, c.Reader, writer.size, c.Writer)
	case reader.element != nil:
		return c.reads(reader.element, writer.element, place+"[]")
	case reader.name.short == "":
		return true
	default:
		pair := [2]*node{reader, writer}
		if _, seen := c.verdicts[pair]; !seen {
			c.verdicts[pair] = true
			c.verdicts[pair] = c.readsSymbols(reader, writer, place) && c.readsFields(reader, writer, place)
		}
		return c.verdicts[pair]
	}
	return false
}

// someBranchReads keeps the problems of a branch that was plainly meant, as those name the field at fault.
func (c comparison) someBranchReads(reader, writer *node, place string) bool {
	before := len(c.Problems)
	for _, branch := range reader.branches {
		meant := branch.kind == writer.kind && sameName(branch, writer) || promotes(writer.kind, branch.kind)
		if meant && c.reads(branch, writer, place) {
			c.Problems = c.Problems[:before]
			return true
		}
	}
	if len(c.Problems) == before {
		c.Addf("MISSING_UNION_BRANCH", place, "the union %.200s of %s has no branch that reads the %s of %s",
			describe(reader), c.Reader, writer.label(), c.Writer)
	}
	return false
}

func (c comparison) readsSymbols(reader, writer *node, place string) bool {
	known := map[string]bool{}
	for _, symbol := range reader.symbols {
		known[symbol] = true
	}
	missing := slices.DeleteFunc(slices.Clone(writer.symbols), func(symbol string) bool { return known[symbol] })
	if len(missing) == 0 || reader.source.Get("default").Is(jsontree.String) {
		return true
	}
	c.Addf("MISSING_ENUM_SYMBOLS", place, "%s lacks the symbols %.200s of %s, and its enum has no default",
		c.Reader, strings.Join(missing, ", "), c.Writer)
	return false
}

func (c comparison) readsFields(reader, writer *node, place string) bool {
	written := map[string]*node{}
	for _, f := range writer.fields {
		written[f.name] = f.typ
	}
	all := true
	for _, f := range reader.fields {
		found := written[f.name]
		for _, alias := range f.aliases {
			if found == nil {
				found = written[alias]
			}
		}
		at := place[max(len(place)-500, 0):] + "." + f.name
		if found != nil {
			all = c.reads(f.typ, found, at) && all
		} else if f.source.Get("default") == nil {
			all = false
			c.Addf("READER_FIELD_MISSING_DEFAULT_VALUE", at, "the field '%s' has no default in %s, and %s does not write it",
				f.name, c.Reader, c.Writer)
		}
	}
	return all
}
