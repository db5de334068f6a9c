package protobuf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

type codec struct {
	file  protoreflect.FileDescriptor
	types *dynamicpb.Types
}

// newCodec lets each file see all before it, as the linker did. A file has more imports than any that it imports.
func (s *Schema) newCodec() (*codec, error) {
	names := slices.SortedFunc(maps.Keys(s.imports), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(s.imports[a].imports), len(s.imports[b].imports)), cmp.Compare(a, b))
	})
	files := &protoregistry.Files{}
	var loaded []string
	load := func(name string, s *Schema) (protoreflect.FileDescriptor, error) {
		f := s.descriptor(name)
		f.Dependency, f.PublicDependency, f.WeakDependency = loaded, nil, nil
		built, err := protodesc.NewFile(f, files)
		if err == nil {
			err = files.RegisterFile(built)
		}
		if err == nil {
			loaded = append(loaded, name)
		}
		return built, err
	}
	var failure error // That of an import matters only if the file needs it.
	for _, name := range names {
		_, err := load(name, s.imports[name])
		failure = cmp.Or(failure, err)
	}
	f, err := load("the schema", s)
	if err != nil {
		return nil, tidy(cmp.Or(failure, err))
	}
	if f.Messages().Len() == 0 {
		return nil, errors.New("the schema has no message")
	}
	return &codec{f, dynamicpb.NewTypes(files)}, nil
}

// tidy drops the library's prefix, and its position within a document that is one line of something else.
func tidy(err error) error {
	prefix := regexp.MustCompile(`^proto:[\s\x{a0}]*(\(line \d+:\d+\):[\s\x{a0}]*)?`)
	return errors.New(prefix.ReplaceAllString(err.Error(), ""))
}

// Decode reads the path of indexes that says which message this is, and then the message.
func (s *Schema) Decode(payload []byte) ([]byte, error) {
	document, _, err := s.DecodeMessage(payload)
	return document, err
}

// DecodeMessage is Decode that also gives the message's full name, unless it is the file's first.
func (s *Schema) DecodeMessage(payload []byte) (document []byte, name string, err error) {
	defer refusePanic(&err)
	c, err := s.codec()
	if err != nil {
		return nil, "", err
	}
	m, data, err := c.read(payload)
	if err != nil {
		return nil, "", err
	}
	if m.Descriptor() != c.file.Messages().Get(0) {
		name = string(m.Descriptor().FullName())
	}
	document, err = c.toJSON(m)
	if err == nil && hasMaps(m) {
		if tree, tooDeep := jsontree.Parse(string(document)); tooDeep == nil {
			orderMaps(m.Descriptor(), data, tree)
			document = []byte(tree.String())
		}
	}
	return document, name, err
}

// read also gives the part of the payload that is the message.
func (c *codec) read(payload []byte) (_ *dynamicpb.Message, data []byte, _ error) {
	path, rest, err := cutPath(payload)
	if err != nil { // KafkaJS's client writes no path.
		m, err := c.decode(payload, c.file.Messages().Get(0))
		return m, payload, err
	}
	// Clients differ on whether the entry types of maps count in a path.
	meant := slices.DeleteFunc([]protoreflect.MessageDescriptor{c.follow(path, true), c.follow(path, false)},
		func(m protoreflect.MessageDescriptor) bool { return m == nil })
	m, err := c.decode(rest, meant...)
	if err != nil && payload[0] != 0 {
		if bare, bareErr := c.decode(payload, c.file.Messages().Get(0)); bareErr == nil {
			return bare, payload, nil
		}
	}
	return m, rest, err
}

// PathBytes is the size of the path with which Encode began a payload.
func PathBytes(payload []byte) int {
	_, rest, _ := cutPath(payload)
	return len(payload) - len(rest)
}

// cutPath reads a count and that many indexes, all zigzag varints. A count of 0 stands for the path [0].
func cutPath(payload []byte) (path []int64, rest []byte, _ error) {
	bad := errors.New("it does not begin with the indexes of a message")
	count, size := binary.Varint(payload)
	if size <= 0 || count < 0 || count > schema.MaxDepth {
		return nil, nil, bad
	}
	rest = payload[size:]
	if count == 0 {
		return []int64{0}, rest, nil
	}
	for range count {
		index, size := binary.Varint(rest)
		if size <= 0 || index < 0 {
			return nil, nil, bad
		}
		path, rest = append(path, index), rest[size:]
	}
	return path, rest, nil
}

func (c *codec) follow(path []int64, countEntries bool) (found protoreflect.MessageDescriptor) {
	within := c.file.Messages()
	for _, index := range path {
		found = nil
		for i := 0; i < within.Len() && index >= 0; i++ {
			found = within.Get(i)
			if countEntries || !found.IsMapEntry() {
				index--
			}
		}
		if index >= 0 || found.IsMapEntry() {
			return nil
		}
		within = found.Messages()
	}
	return found
}

// decode takes the first of the types that knows every field.
func (c *codec) decode(data []byte, types ...protoreflect.MessageDescriptor) (*dynamicpb.Message, error) {
	err := errors.New("its indexes name no message of the schema")
	for _, t := range types {
		m := dynamicpb.NewMessage(t)
		if err = c.unmarshal(data, m, 0); err == nil {
			return m, nil
		}
	}
	return nil, err
}

// unmarshal fills a message that lies within depth others.
func (c *codec) unmarshal(data []byte, m protoreflect.Message, depth int) error {
	if depth >= schema.MaxDepth {
		return fmt.Errorf("it is nested more than %d deep", schema.MaxDepth)
	}
	options := proto.UnmarshalOptions{Resolver: c.types, RecursionLimit: schema.MaxDepth}
	if err := options.Unmarshal(data, m.Interface()); err != nil {
		return tidy(err)
	}
	return c.checkKnown(m, depth)
}

// anyName is the type that holds another message as its URL and its bytes.
const anyName = "google.protobuf.Any"

// checkKnown refuses a message with unknown fields at any depth, as its JSON would leave them out.
func (c *codec) checkKnown(m protoreflect.Message, depth int) (err error) {
	if len(m.GetUnknown()) > 0 {
		return fmt.Errorf("it has fields that %s lacks", m.Descriptor().FullName())
	}
	if m.Descriptor().FullName() == anyName {
		fields := m.Descriptor().Fields()
		url, data := m.Get(fields.ByNumber(1)).String(), m.Get(fields.ByNumber(2)).Bytes()
		if held, unknown := c.types.FindMessageByURL(url); unknown == nil { // toJSON refuses any other.
			return c.unmarshal(data, held.New(), depth+1)
		}
	}
	eachValue(m, func(_ protoreflect.FieldDescriptor, v protoreflect.Value) {
		if inner, isMessage := v.Interface().(protoreflect.Message); isMessage && err == nil {
			err = c.checkKnown(inner, depth+1)
		}
	})
	return err
}

// eachValue visits the value of each field that is set, and of a list or a map each element.
func eachValue(m protoreflect.Message, visit func(protoreflect.FieldDescriptor, protoreflect.Value)) {
	m.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case f.IsMap():
			v.Map().Range(func(_ protoreflect.MapKey, v protoreflect.Value) bool { visit(f, v); return true })
		case f.IsList():
			for i := range v.List().Len() {
				visit(f, v.List().Get(i))
			}
		default:
			visit(f, v)
		}
		return true
	})
}

// namesBytes is what the names of fields add to a message in JSON, where every item of a list repeats them.
func namesBytes(m protoreflect.Message) (size int) {
	for i, fields := 0, m.Descriptor().Fields(); i < fields.Len(); i++ {
		size += len(fields.Get(i).Name()) + len(`"":0,`)
	}
	eachValue(m, func(f protoreflect.FieldDescriptor, v protoreflect.Value) {
		switch v := v.Interface().(type) {
		case protoreflect.Message:
			if size <= schema.MaxDecodedBytes {
				size += namesBytes(v)
			}
		case protoreflect.EnumNumber:
			if f.Enum() != nil && f.Enum().Values().ByNumber(v) != nil {
				size += len(f.Enum().Values().ByNumber(v).Name())
			}
		}
	})
	return size
}

func (c *codec) toJSON(m proto.Message) ([]byte, error) {
	if namesBytes(m.ProtoReflect()) > schema.MaxDecodedBytes {
		return nil, schema.ErrTooLarge
	}
	text, err := protojson.MarshalOptions{Resolver: c.types, UseProtoNames: true, EmitDefaultValues: true}.Marshal(m)
	if err != nil {
		return nil, tidy(err)
	}
	var compact bytes.Buffer // The library varies its spaces on purpose.
	err = json.Compact(&compact, text)
	return compact.Bytes(), err
}
