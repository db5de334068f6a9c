package protobuf

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/minikafka/minikafka/registry/schema"
)

// interpretCustomOptions sets the extensions that a file's custom options stand for. Clients find a field's tags there,
// and without them would pass over the rule that encrypts it.
func (s *Schema) interpretCustomOptions(f *file) {
	walk(f.ProtoReflect(), func(m protoreflect.Message) {
		options, ok := m.Interface().(optionsMessage)
		if !ok {
			return
		}
		for _, o := range options.GetUninterpretedOption() {
			// Confluent's own options count even where the file does not import them.
			for _, definer := range []*Schema{s, builtIn("confluent/meta.proto")} {
				if c, err := definer.codec(); err == nil && setCustom(options, o, scopeOf(f), c.types) {
					break
				}
			}
		}
	})
}

type optionsMessage interface {
	proto.Message
	GetUninterpretedOption() []*option
}

// setCustom rewrites (a).b = 1 in Protobuf's text format, as [a] { b : 1 }, and has the library read that.
func setCustom(options proto.Message, o *option, scope string, types *dynamicpb.Types) bool {
	if len(o.Name) > schema.MaxDepth {
		return false
	}
	text := ": " + valueOf(o)
	for i, part := range slices.Backward(o.Name) {
		name := part.GetNamePart()
		if part.GetIsExtension() {
			name = "[" + qualifyExtension(name, scope, types) + "]"
		}
		text = name + " " + text
		if i > 0 {
			text = "{ " + text + " }"
		}
	}
	one := options.ProtoReflect().New().Interface()
	reader := prototext.UnmarshalOptions{Resolver: types, AllowPartial: true, RecursionLimit: schema.MaxDepth}
	if err := reader.Unmarshal([]byte(text), one); err != nil {
		return false
	}
	proto.Merge(options, one)
	return true
}

// qualifyExtension looks for a name from the file's package outwards.
func qualifyExtension(name, scope string, types *dynamicpb.Types) string {
	relative, isFull := strings.CutPrefix(name, ".")
	for ; !isFull && scope != ""; scope = scope[:strings.LastIndexByte(scope, '.')] {
		full := scope[1:] + "." + relative
		if _, err := types.FindExtensionByName(protoreflect.FullName(full)); err == nil {
			return full
		}
	}
	return relative
}
