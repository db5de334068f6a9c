package protobuf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	pb "google.golang.org/protobuf/types/descriptorpb"
)

type option = pb.UninterpretedOption

// interpretOptions moves the standard options to their own fields, where a descriptor has them. Others stay as text.
func interpretOptions(f protoreflect.Message) {
	walk(f, func(owner protoreflect.Message) {
		slot := owner.Descriptor().Fields().ByName("options")
		if slot == nil || !owner.Has(slot) {
			return
		}
		options := owner.Mutable(slot).Message()
		list := options.Mutable(options.Descriptor().Fields().ByName("uninterpreted_option")).List()
		kept := 0
		for i := range list.Len() {
			if o := list.Get(i).Message().Interface().(*option); !setOnField(owner.Interface(), o) && !setStandard(options, o) {
				list.Set(kept, list.Get(i))
				kept++
			}
		}
		list.Truncate(kept)
		if proto.Size(options.Interface()) == 0 {
			owner.Clear(slot)
		}
	})
}

// setOnField takes the two that are written like options, and stored elsewhere.
func setOnField(owner proto.Message, o *option) bool {
	f, isField := owner.(*field)
	switch name := nameOf(o); {
	case !isField:
		return false
	case name == "json_name" && o.StringValue != nil:
		f.JsonName = new(string(o.StringValue))
	case name != "default" || o.AggregateValue != nil || isText(f) != (o.StringValue != nil):
		return false
	case f.GetType() == pb.FieldDescriptorProto_TYPE_STRING:
		f.DefaultValue = new(string(o.StringValue))
	default: // A descriptor holds bytes with their escapes.
		f.DefaultValue = new(strings.TrimSuffix(strings.TrimPrefix(valueOf(o), `"`), `"`))
	}
	return true
}

func isText(f *field) bool {
	return f.GetType() == pb.FieldDescriptorProto_TYPE_STRING || f.GetType() == pb.FieldDescriptorProto_TYPE_BYTES
}

func setStandard(options protoreflect.Message, o *option) bool {
	f, word := options.Descriptor().Fields().ByName(protoreflect.Name(nameOf(o))), o.GetIdentifierValue()
	switch {
	case f == nil || f.IsList():
		return false
	case f.Kind() == protoreflect.StringKind && o.StringValue != nil:
		options.Set(f, protoreflect.ValueOfString(string(o.StringValue)))
	case f.Kind() == protoreflect.BoolKind && (word == "true" || word == "false"):
		options.Set(f, protoreflect.ValueOfBool(word == "true"))
	case f.Enum() != nil && f.Enum().Values().ByName(protoreflect.Name(word)) != nil:
		options.Set(f, protoreflect.ValueOfEnum(f.Enum().Values().ByName(protoreflect.Name(word)).Number()))
	default:
		return false
	}
	return true
}

func nameOf(o *option) string {
	parts := make([]string, len(o.Name))
	for i, part := range o.Name {
		parts[i] = part.GetNamePart()
		if part.GetIsExtension() {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	return strings.Join(parts, ".")
}

func valueOf(o *option) string {
	switch {
	case o.StringValue != nil:
		return quote(string(o.StringValue))
	case o.AggregateValue != nil:
		return "{ " + o.GetAggregateValue() + " }"
	case o.PositiveIntValue != nil:
		return fmt.Sprint(o.GetPositiveIntValue())
	case o.NegativeIntValue != nil:
		return fmt.Sprint(o.GetNegativeIntValue())
	case o.DoubleValue != nil:
		return formatFloat(o.GetDoubleValue())
	}
	return o.GetIdentifierValue()
}

func formatFloat(number float64) string {
	if number == 0 {
		return "0"
	}
	if math.IsInf(number, 0) || math.IsNaN(number) {
		return strings.TrimPrefix(strings.ToLower(fmt.Sprint(number)), "+")
	}
	return fmt.Sprint(number)
}

// quote uses only the escapes that every Protobuf parser knows.
func quote(text string) string {
	out, isUTF8 := []byte{'"'}, utf8.ValidString(text)
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c < ' ' || c == 0x7f || c > 0x7f && !isUTF8:
			out = fmt.Appendf(out, `\%03o`, c)
		default:
			out = append(out, c)
		}
	}
	return string(append(out, '"'))
}

// optionsOf gives each option as NAME = VALUE: the standard ones by name, and then the custom ones in order.
func optionsOf(options proto.Message, sorted bool) []string {
	all := entriesOf(options.ProtoReflect(), " = ", "(%s)")
	custom := options.(optionsMessage).GetUninterpretedOption()
	for _, o := range custom {
		all = append(all, nameOf(o)+" = "+valueOf(o))
	}
	if sorted {
		sortByName(all, " = ")
	}
	return all
}

func sortByName(entries []string, separator string) {
	slices.SortStableFunc(entries, func(a, b string) int {
		a, _, _ = strings.Cut(a, separator)
		b, _, _ = strings.Cut(b, separator)
		return cmp.Or(cmp.Compare(strings.Count(a, "("), strings.Count(b, "(")), strings.Compare(a, b))
	})
}

func entriesOf(m protoreflect.Message, separator, extensionForm string) (all []string) {
	m.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		name := string(f.Name())
		if f.IsExtension() {
			name = fmt.Sprintf(extensionForm, f.FullName())
		}
		switch {
		case name == "uninterpreted_option":
		case f.IsMap():
			var pairs []string
			v.Map().Range(func(key protoreflect.MapKey, value protoreflect.Value) bool {
				pairs = append(pairs, fmt.Sprintf("%s%s{ key : %s value : %s }",
					name, separator, literal(f.MapKey(), key.Value()), literal(f.MapValue(), value)))
				return true
			})
			all = append(all, slices.Sorted(slices.Values(pairs))...)
		case f.IsList():
			for i := range v.List().Len() {
				all = append(all, name+separator+literal(f, v.List().Get(i)))
			}
		default:
			all = append(all, name+separator+literal(f, v))
		}
		return true
	})
	sortByName(all, separator)
	return all
}

func literal(f protoreflect.FieldDescriptor, v protoreflect.Value) string {
	switch f.Kind() {
	case protoreflect.StringKind:
		return quote(v.String())
	case protoreflect.BytesKind:
		return quote(string(v.Bytes()))
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return formatFloat(v.Float())
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return "{ " + strings.Join(entriesOf(v.Message(), " : ", "[%s]"), " ") + " }"
	case protoreflect.EnumKind:
		if known := f.Enum().Values().ByNumber(v.Enum()); known != nil {
			return string(known.Name())
		}
		return strconv.Itoa(int(v.Enum()))
	}
	return v.String()
}

// jsonNameOf is the JSON name of a field that chooses none.
func jsonNameOf(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words[1:] {
		if word != "" {
			words[i+1] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}
