package protobuf

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/minikafka/minikafka/registry/schema"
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
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	conform(t, data)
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

// conform changes a marshaled message to what Java and Python write, since an equal key with other bytes would go to
// another partition. Go's library writes the fields of a oneof last, not by their numbers, and has a NaN of its own.
func conform(t protoreflect.MessageDescriptor, data []byte) {
	type field struct {
		number protowire.Number
		bytes  []byte
	}
	var fields []field
	for rest := data; len(rest) > 0; {
		number, wireType, size := protowire.ConsumeField(rest)
		content := rest[protowire.SizeTag(number):size]
		if wireType == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(content)
		}
		switch f := t.Fields().ByNumber(number); {
		case f == nil:
		case f.Kind() == protoreflect.MessageKind:
			conform(f.Message(), content)
		case f.Kind() == protoreflect.DoubleKind:
			for double := range slices.Chunk(content, 8) {
				if math.IsNaN(math.Float64frombits(binary.LittleEndian.Uint64(double))) {
					binary.LittleEndian.PutUint64(double, schema.QuietNaN)
				}
			}
		}
		fields = append(fields, field{number, rest[:size]})
		rest = rest[size:]
	}
	slices.SortStableFunc(fields, func(a, b field) int { return cmp.Compare(a.number, b.number) })
	sorted := make([]byte, 0, len(data))
	for _, f := range fields {
		sorted = append(sorted, f.bytes...)
	}
	copy(data, sorted)
}
