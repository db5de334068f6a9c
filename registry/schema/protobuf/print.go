package protobuf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	pb "google.golang.org/protobuf/types/descriptorpb"
)

const maxFieldNumber = 1<<29 - 1

// printer writes a descriptor as a .proto file. It takes any descriptor without failing; parsing its text judges it.
type printer struct {
	strings.Builder
	depth int
	syntax
	sorted bool
}

func printFile(f *file, sorted bool) string {
	p := &printer{syntax: syntax(f.GetSyntax()), sorted: sorted}
	p.linef("syntax = %s;", quote(cmp.Or(f.GetSyntax(), "proto2")))
	if f.GetPackage() != "" {
		p.linef("package %s;", f.GetPackage())
	}
	imports := make([]string, len(f.Dependency))
	for i, name := range f.Dependency {
		imports[i] = quote(name)
	}
	for _, i := range f.PublicDependency {
		if i >= 0 && int(i) < len(imports) {
			imports[i] = "public " + quote(f.Dependency[i])
		}
	}
	if sorted {
		slices.Sort(imports)
	}
	for _, section := range []struct {
		word  string
		lines []string
	}{{"import", imports}, {"option", optionsOf(f.Options, sorted)}} {
		p.gap(len(section.lines))
		for _, line := range section.lines {
			p.linef("%s %s;", section.word, line)
		}
	}
	p.gap(len(f.MessageType) + len(f.EnumType))
	p.types(newNested(f.MessageType, f.Extension), f.EnumType, f.Extension)
	for _, s := range f.Service {
		p.gap(1)
		p.service(s)
	}
	return p.String()
}

func (p *printer) linef(format string, args ...any) {
	p.WriteString(strings.Repeat("  ", p.depth))
	fmt.Fprintf(p, format+"\n", args...)
}

// gap leaves a line empty, if anything follows.
func (p *printer) gap(following int) {
	if following > 0 && !strings.HasSuffix(p.String(), "{\n") {
		p.WriteByte('\n')
	}
}

func (p *printer) block(head string, options proto.Message, body func()) {
	p.linef("%s {", head)
	p.depth++
	if options != nil {
		for _, o := range optionsOf(options, p.sorted) {
			p.linef("option %s;", o)
		}
	}
	body()
	p.depth--
	p.linef("}")
}

// nested are the messages of one scope. Some are not written as messages: a map field or a group stands for them.
type nested struct {
	all     []*message
	implied map[*field]int
	done    map[int]bool // Printed, or implied.
	next    int
}

func newNested(messages []*message, fields []*field) *nested {
	n, byName := &nested{all: messages, implied: map[*field]int{}, done: map[int]bool{}}, map[string]int{}
	for i, m := range messages {
		byName[m.GetName()] = i
	}
	for _, f := range fields {
		i, found := byName[f.GetTypeName()[strings.LastIndexByte(f.GetTypeName(), '.')+1:]]
		if found && !n.done[i] && (isGroup(f) || isMapOf(f, messages[i])) {
			n.implied[f], n.done[i] = i, true
		}
	}
	return n
}

func isGroup(f *field) bool { return f.GetType() == pb.FieldDescriptorProto_TYPE_GROUP }

func isRepeated(f *field) bool { return f.GetLabel() == pb.FieldDescriptorProto_LABEL_REPEATED }

func isMapOf(f *field, entry *message) bool {
	return entry.GetOptions().GetMapEntry() && len(entry.Field) == 2 && isRepeated(f) &&
		entry.GetName() == jsonNameOf("_"+f.GetName())+"Entry"
}

// messagesBefore keeps each message at its position, by which records refer to it.
func (p *printer) messagesBefore(n *nested, end int) {
	for ; n.next < end; n.next++ {
		m := n.all[n.next]
		if !n.done[n.next] {
			p.message("message "+m.GetName(), m)
		}
	}
}

func (p *printer) types(n *nested, enums []*pb.EnumDescriptorProto, extensions []*field) {
	p.messagesBefore(n, len(n.all))
	for _, e := range enums {
		p.enum(e)
	}
	for _, f := range extensions {
		p.block("extend "+f.GetExtendee(), nil, func() { p.field(f, n) })
	}
}

func oneofOf(m *message, f *field) *pb.OneofDescriptorProto {
	if i := int(f.GetOneofIndex()); f.OneofIndex != nil && !f.GetProto3Optional() && i >= 0 && i < len(m.OneofDecl) {
		return m.OneofDecl[i]
	}
	return nil
}

func (p *printer) message(head string, m *message) {
	fields, n := m.Field, newNested(m.NestedType, slices.Concat(m.Field, m.Extension))
	if p.sorted {
		fields = slices.SortedStableFunc(slices.Values(fields), func(a, b *field) int {
			return cmp.Compare(a.GetNumber(), b.GetNumber())
		})
	}
	members := map[*pb.OneofDescriptorProto][]*field{}
	for _, f := range fields {
		members[oneofOf(m, f)] = append(members[oneofOf(m, f)], f)
	}
	p.block(head, m.Options, func() {
		for _, r := range m.ReservedRange {
			p.linef("reserved %s;", span(r.GetStart(), r.GetEnd()-1, maxFieldNumber))
		}
		p.reservedNames(m.ReservedName)
		for _, f := range fields {
			if oneof := oneofOf(m, f); oneof == nil {
				if i, implies := n.implied[f]; implies && !p.sorted {
					p.messagesBefore(n, i)
				}
				p.field(f, n)
			} else if members[oneof][0] == f {
				p.block("oneof "+oneof.GetName(), oneof.Options, func() {
					for _, member := range members[oneof] {
						p.field(member, n)
					}
				})
			}
		}
		for _, r := range m.ExtensionRange {
			p.linef("extensions %s;", span(r.GetStart(), r.GetEnd()-1, maxFieldNumber))
		}
		if slices.ContainsFunc(n.all[n.next:], func(m *message) bool { return !m.GetOptions().GetMapEntry() }) {
			p.gap(1)
		} else {
			p.gap(len(m.EnumType))
		}
		p.types(n, m.EnumType, m.Extension)
	})
}

func span(first, last, highest int32) string {
	switch {
	case first == last:
		return fmt.Sprint(first)
	case last >= highest:
		return fmt.Sprint(first, " to max")
	}
	return fmt.Sprint(first, " to ", last)
}

func (p *printer) reservedNames(names []string) {
	for _, name := range names {
		p.linef("reserved %s;", quote(name))
	}
}

func typeOf(f *field) string {
	return cmp.Or(f.GetTypeName(), strings.ToLower(strings.TrimPrefix(f.GetType().String(), "TYPE_")))
}

// syntax is proto3, or else proto2.
type syntax string

// label is the word before a field's type, with its space.
func (s syntax) label(f *field) string {
	switch {
	case f.GetProto3Optional():
		return "optional "
	case f.OneofIndex != nil, s == "proto3" && f.GetLabel() == pb.FieldDescriptorProto_LABEL_OPTIONAL:
		return ""
	}
	return strings.ToLower(strings.TrimPrefix(f.GetLabel().String(), "LABEL_")) + " "
}

func (p *printer) field(f *field, n *nested) {
	var options []string
	value := f.GetDefaultValue()
	switch {
	case f.DefaultValue == nil:
	case f.GetType() == pb.FieldDescriptorProto_TYPE_STRING:
		options = append(options, "default = "+quote(value))
	case isText(f):
		options = append(options, `default = "`+value+`"`)
	default:
		options = append(options, "default = "+value)
	}
	if f.JsonName != nil && f.GetJsonName() != jsonNameOf(f.GetName()) {
		options = append(options, "json_name = "+quote(f.GetJsonName()))
	}
	tail := fmt.Sprintf(" = %d%s", f.GetNumber(), bracketed(append(options, optionsOf(f.Options, p.sorted)...)))
	switch i, implies := n.implied[f]; {
	case !implies:
		p.linef("%s%s %s%s;", p.label(f), typeOf(f), f.GetName(), tail)
	case isGroup(f):
		p.message(p.label(f)+"group "+n.all[i].GetName()+tail, n.all[i])
	default:
		p.linef("map<%s, %s> %s%s;", typeOf(n.all[i].Field[0]), typeOf(n.all[i].Field[1]), f.GetName(), tail)
	}
}

func bracketed(options []string) string {
	if len(options) == 0 {
		return ""
	}
	return " [" + strings.Join(options, ", ") + "]"
}

func (p *printer) enum(e *pb.EnumDescriptorProto) {
	values := e.Value
	if p.sorted && len(values) > 1 { // The first is the default, and stays first.
		values = slices.Clone(values)
		slices.SortStableFunc(values[1:], func(a, b *pb.EnumValueDescriptorProto) int {
			return cmp.Compare(a.GetNumber(), b.GetNumber())
		})
	}
	p.block("enum "+e.GetName(), e.Options, func() {
		for _, r := range e.ReservedRange {
			p.linef("reserved %s;", span(r.GetStart(), r.GetEnd(), math.MaxInt32))
		}
		p.reservedNames(e.ReservedName)
		for _, v := range values {
			p.linef("%s = %d%s;", v.GetName(), v.GetNumber(), bracketed(optionsOf(v.Options, p.sorted)))
		}
	})
}

func (p *printer) service(s *pb.ServiceDescriptorProto) {
	stream := map[bool]string{true: "stream "}
	p.block("service "+s.GetName(), s.Options, func() {
		for _, m := range s.Method {
			head := fmt.Sprintf("rpc %s (%s%s) returns (%s%s)", m.GetName(),
				stream[m.GetClientStreaming()], m.GetInputType(), stream[m.GetServerStreaming()], m.GetOutputType())
			if optionsOf(m.Options, false) == nil {
				p.linef("%s;", head)
			} else {
				p.block(head, m.Options, func() {})
			}
		}
	})
}
