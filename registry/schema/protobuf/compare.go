package protobuf

import (
	"maps"
	"slices"
	"strings"

	pb "google.golang.org/protobuf/types/descriptorpb"

	"github.com/minikafka/minikafka/registry/schema"
)

// Problems pairs messages by name, and their fields by number.
func (s *Schema) Problems(other schema.Schema, roles schema.Roles) []string {
	writer := other.(*Schema)
	c := &comparison{Report: schema.Report{Roles: roles}, seen: map[[2]*message]bool{}}
	c.read, c.written = s.visible(), writer.visible()
	c.readSyntax, c.writtenSyntax = syntax(s.linked.GetSyntax()), syntax(writer.linked.GetSyntax())
	if s.linked.GetPackage() != writer.linked.GetPackage() {
		c.Addf("PACKAGE_CHANGED", "package", "it is %q in %s, and %q in %s",
			s.linked.GetPackage(), c.Reader, writer.linked.GetPackage(), c.Writer)
		return c.Problems
	}
	for _, name := range slices.Sorted(maps.Keys(writer.symbols)) {
		if m := writer.symbols[name].message; m == nil || m.GetOptions().GetMapEntry() {
			continue
		}
		if s.symbols[name].message == nil { // Not even an import will do, as records name it by its place in this file.
			c.Addf("MESSAGE_REMOVED", name[1:], "%s has this message, and %s lacks it", c.Writer, c.Reader)
		} else {
			c.message(name, name)
		}
	}
	return c.Problems
}

func (s *Schema) visible() map[string]symbol {
	all := map[string]symbol{}
	for _, name := range slices.Sorted(maps.Keys(s.imports)) {
		maps.Copy(all, s.imports[name].symbols)
	}
	maps.Copy(all, s.symbols)
	return all
}

type comparison struct {
	schema.Report
	read, written             map[string]symbol
	readSyntax, writtenSyntax syntax
	seen                      map[[2]*message]bool
}

func byNumber(m *message) map[int32]*field {
	fields := map[int32]*field{}
	for _, f := range m.Field {
		fields[f.GetNumber()] = f
	}
	return fields
}

func isRequired(f *field) bool { return f.GetLabel() == pb.FieldDescriptorProto_LABEL_REQUIRED }

// isNew is true once for each pair, which ends a recursive message.
func (c *comparison) isNew(reader, writer *message) bool {
	before := len(c.seen)
	c.seen[[2]*message{reader, writer}] = true
	return len(c.seen) > before
}

func (c *comparison) message(readerName, name string) {
	reader, writer := c.read[readerName].message, c.written[name].message
	if reader == writer || !c.isNew(reader, writer) {
		return
	}
	read, written := byNumber(reader), byNumber(writer)
	for _, w := range writer.Field {
		place := name[1:] + "." + w.GetName()
		if r := read[w.GetNumber()]; r != nil {
			c.field(r, written[w.GetNumber()], place)
		} else if isRequired(w) {
			c.Addf("REQUIRED_FIELD_REMOVED", place, "%s requires this field, and %s lacks it", c.Writer, c.Reader)
		}
	}
	for _, r := range reader.Field {
		if isRequired(r) && written[r.GetNumber()] == nil {
			c.Addf("REQUIRED_FIELD_ADDED", name[1:]+"."+r.GetName(), "%s requires this field, and %s lacks it",
				c.Reader, c.Writer)
		}
	}
	c.oneofs(reader, writer, name[1:])
}

// oneofs finds fields that the writer could set together, and of which the reader would keep only one.
func (c *comparison) oneofs(reader, writer *message, place string) {
	read, written := byNumber(reader), byNumber(writer)
	readOneofs, kept, moved := map[string]bool{}, map[string]bool{}, map[string][]string{}
	var order []string
	for _, r := range reader.Field {
		oneof, w := oneofOf(reader, r).GetName(), written[r.GetNumber()]
		readOneofs[oneof] = true
		switch {
		case oneof == "" || w == nil:
		case oneofOf(writer, w) != nil:
			kept[oneof] = true
		default:
			moved[oneof] = append(moved[oneof], r.GetName())
			if len(moved[oneof]) == 1 {
				order = append(order, oneof)
			}
		}
	}
	for _, oneof := range order {
		names := strings.Join(moved[oneof], ", ")
		if len(moved[oneof]) > 1 {
			c.Addf("MULTIPLE_FIELDS_MOVED_TO_ONEOF", place+"."+oneof, "%s holds only one of %s, which %s can set together",
				c.Reader, names, c.Writer)
		} else if kept[oneof] {
			c.Addf("FIELD_MOVED_TO_EXISTING_ONEOF", place+"."+names, "it is in the oneof %s in %s, and outside it in %s",
				oneof, c.Reader, c.Writer)
		}
	}
	for _, w := range writer.Field {
		oneof, r := oneofOf(writer, w).GetName(), read[w.GetNumber()]
		if oneof != "" && readOneofs[oneof] && (r == nil || oneofOf(reader, r).GetName() != oneof) {
			c.Addf("ONEOF_FIELD_REMOVED", place+"."+w.GetName(), "%s has it in the oneof %s, and %s does not",
				c.Writer, oneof, c.Reader)
		}
	}
}

// encodingOf is the same for types that can read one another's bytes.
func encodingOf(f *field) string {
	switch name := strings.TrimPrefix(f.GetType().String(), "TYPE_"); name {
	case "INT32", "INT64", "UINT32", "UINT64", "BOOL", "ENUM":
		return "varint"
	case "SINT32", "SINT64":
		return "zigzag"
	case "STRING", "BYTES":
		return "bytes"
	case "MESSAGE", "GROUP":
		return "message"
	default:
		return strings.TrimPrefix(name, "S")
	}
}

func (c *comparison) field(reader, writer *field, place string) {
	differs := func(code string) {
		c.Addf(code, place, "field %d has the type %s in %s, which cannot read the %s of %s", reader.GetNumber(),
			strings.TrimPrefix(typeOf(reader), "."), c.Reader, strings.TrimPrefix(typeOf(writer), "."), c.Writer)
	}
	r, w := c.read[reader.GetTypeName()].message, c.written[writer.GetTypeName()].message
	switch {
	case (r == nil) != (w == nil):
		differs("FIELD_KIND_CHANGED")
	case encodingOf(reader) != encodingOf(writer):
		differs("FIELD_SCALAR_KIND_CHANGED")
	case isMapOf(reader, r) && isMapOf(writer, w):
		if c.isNew(r, w) {
			c.field(r.Field[0], w.Field[0], place)
			c.field(r.Field[1], w.Field[1], place)
		}
	case r != nil && c.read[reader.GetTypeName()].local != c.written[writer.GetTypeName()].local:
		differs("FIELD_NAMED_TYPE_CHANGED")
	case r != nil:
		c.message(reader.GetTypeName(), writer.GetTypeName()) // An imported one may have moved to another package.
	case c.readSyntax.label(reader) == "" || c.writtenSyntax.label(writer) == "":
		// Confluent compares only written labels.
	case reader.GetLabel() != writer.GetLabel() && !isText(reader):
		c.Addf("FIELD_NUMERIC_LABEL_CHANGED", place, "field %d is %sin %s, and %sin %s",
			reader.GetNumber(), c.readSyntax.label(reader), c.Reader, c.writtenSyntax.label(writer), c.Writer)
	}
}
