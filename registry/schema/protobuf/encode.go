package protobuf

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// Encode writes the file's first message, from Protobuf's standard JSON.
func (s *Schema) Encode(document []byte) ([]byte, error) { return s.EncodeMessage(document, "") }

// EncodeMessage is Encode for the message with a name, which need not be the full one.
func (s *Schema) EncodeMessage(document []byte, name string) (_ []byte, err error) {
	defer refusePanic(&err)
	c, err := s.codec()
	if err != nil {
		return nil, err
	}
	t, err := c.find(name)
	if err != nil {
		return nil, err
	}
	m := dynamicpb.NewMessage(t)
	err = protojson.UnmarshalOptions{Resolver: c.types, RecursionLimit: schema.MaxDepth}.Unmarshal(document, m)
	if err != nil && name == "" && c.file.Messages().Len() > 1 {
		return nil, fmt.Errorf(`%w; if it is no %s, give --message, or "valueMessage" in its line, one of %s`,
			tidy(err), t.Name(), namesOf(allMessages(c.file.Messages())[1:]))
	} else if err != nil {
		return nil, tidy(err)
	}
	tree, _ := jsontree.Parse(string(document)) // If it is too deep for that, it is written as the library has it.
	if err := c.checkRounding(t, tree); err != nil {
		return nil, err
	}
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	conform(t, data, tree)
	return append(pathTo(t), data...), err
}

func (c *codec) find(name string) (protoreflect.MessageDescriptor, error) {
	if name == "" {
		return c.file.Messages().Get(0), nil
	}
	all := allMessages(c.file.Messages())
	var found []protoreflect.MessageDescriptor
	for _, t := range all {
		full := string(t.FullName())
		if full == strings.TrimPrefix(name, ".") {
			return t, nil
		}
		if strings.HasSuffix(full, "."+name) {
			found = append(found, t)
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("it has no message %.100q; choose from %s", name, namesOf(all))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("it has several messages %.100q; choose from %s", name, namesOf(found))
}

// allMessages has the nested ones too, but not the entry types of maps.
func allMessages(within protoreflect.MessageDescriptors) (all []protoreflect.MessageDescriptor) {
	for i := range within.Len() {
		if t := within.Get(i); !t.IsMapEntry() {
			all = append(all, t)
			all = append(all, allMessages(t.Messages())...)
		}
	}
	return all
}

func namesOf(types []protoreflect.MessageDescriptor) string {
	const most = 20
	var names []string
	for _, t := range types[:min(len(types), most)] {
		names = append(names, string(t.FullName()))
	}
	if len(types) > most {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}

// pathTo is the reverse of cutPath and follow.
func pathTo(t protoreflect.MessageDescriptor) []byte {
	var path []int
	for at := protoreflect.Descriptor(t); at.Parent() != nil; at = at.Parent() {
		path = append(path, at.Index())
	}
	if slices.Equal(path, []int{0}) {
		return []byte{0}
	}
	out := binary.AppendVarint(nil, int64(len(path)))
	for _, index := range slices.Backward(path) {
		out = binary.AppendVarint(out, int64(index))
	}
	return out
}
