// Package protobuf parses, prints and compares Protobuf files, and converts their messages to and from JSON.
//
// It is laxer than protoc, as Confluent's registry is: unknown options, a missing import that nothing uses and a
// repeated field number all pass.
package protobuf

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	pb "google.golang.org/protobuf/types/descriptorpb"

	"github.com/minikafka/minikafka/registry/schema"
)

type (
	file    = pb.FileDescriptorProto
	message = pb.DescriptorProto
	field   = pb.FieldDescriptorProto
)

// Schema implements schema.Schema.
type Schema struct {
	spelled *file              // With the names of types as they were written.
	linked  *file              // With full names.
	imports map[string]*Schema // By file name, with those of the imports.
	symbols map[string]symbol  // The file's own, by full name with its leading dot.
	codec   func() (*codec, error)
}

// Parse reads the text of a .proto file, or its FileDescriptorProto in base64.
func Parse(text string, imports []schema.Import) (schema.Schema, error) {
	given := map[string]*Schema{}
	for _, i := range imports {
		maps.Copy(given, i.Schema.(*Schema).imports)
	}
	for _, i := range imports {
		given[i.Name] = i.Schema.(*Schema)
	}
	if raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text)); err == nil {
		if text, err = textOf(raw, given); err != nil {
			return nil, err
		}
	}
	return parseText(text, given)
}

// textOf prints a descriptor. Parsing that text then checks it, and proves that what is stored can be read again.
func textOf(raw []byte, given map[string]*Schema) (string, error) {
	var f file
	options := proto.UnmarshalOptions{RecursionLimit: schema.MaxDepth}
	if err := options.Unmarshal(raw, &f); err != nil {
		return "", errors.New("it is neither a .proto file nor a FileDescriptorProto in base64")
	}
	// Custom options are unknown bytes until the file itself says what they are.
	if plain, err := parseText(printFile(&f, false), given); err == nil {
		if c, err := plain.codec(); err == nil {
			var again file
			options.Resolver = c.types
			if options.Unmarshal(raw, &again) == nil {
				return printFile(&again, false), nil
			}
		}
	}
	return printFile(&f, false), nil
}

func parseText(text string, given map[string]*Schema) (s *Schema, err error) {
	defer refusePanic(&err)
	if err := checkNesting(text); err != nil {
		return nil, err
	}
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse("schema", strings.NewReader(text), handler)
	if err != nil {
		return nil, err
	}
	if tree.Edition != nil {
		return nil, errors.New(`editions are not served; write syntax = "proto3" or "proto2"`)
	}
	result, err := parser.ResultFromAST(tree, false, handler)
	if err != nil {
		return nil, err
	}
	f := result.FileDescriptorProto()
	interpretOptions(f.ProtoReflect())
	return link(f, given)
}

// refusePanic is deferred around the libraries, which trust their input more than a registry can. They panic, for one,
// on a google.protobuf.Timestamp that someone has defined with other fields.
func refusePanic(err *error) {
	if failure := recover(); failure != nil {
		*err = fmt.Errorf("the Protobuf library cannot use this schema: %v", failure)
	}
}

func checkNesting(text string) error {
	depth := 0
	for _, c := range []byte(text) {
		switch c {
		case '{', '[', '<':
			depth++
		case '}', ']', '>':
			depth = max(depth-1, 0)
		case ';': // Brackets in comments need not match, but no option's value holds this many without one.
			depth = 0
		}
		if depth > schema.MaxDepth {
			return fmt.Errorf("it is nested more than %d deep", schema.MaxDepth)
		}
	}
	return nil
}

// Text leaves out the comments, and keeps the order and the spelling of types.
func (s *Schema) Text() string { return printFile(s.spelled, false) }

// Normalized sorts imports, options and fields, and gives types their full names. Messages keep their order, as
// records refer to them by position.
func (s *Schema) Normalized() string { return printFile(s.linked, true) }

// Serialized is the FileDescriptorProto in base64. Options that no file defines have no place in that.
func (s *Schema) Serialized() string {
	f := proto.CloneOf(s.linked)
	s.interpretCustomOptions(f)
	raw, _ := proto.MarshalOptions{Deterministic: true, AllowPartial: true}.Marshal(finish(f, "default"))
	return base64.StdEncoding.EncodeToString(raw)
}

func (s *Schema) descriptor(name string) *file { return finish(proto.CloneOf(s.linked), name) }

// finish names a file, and drops the options that are still text.
func finish(f *file, name string) *file {
	f.Name = &name
	walk(f.ProtoReflect(), func(m protoreflect.Message) {
		if custom := m.Descriptor().Fields().ByName("uninterpreted_option"); custom != nil {
			m.Clear(custom)
		}
	})
	return f
}

// walk visits every part of a descriptor, each before its own parts.
func walk(m protoreflect.Message, visit func(protoreflect.Message)) {
	visit(m)
	m.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case f.Message() == nil, f.IsExtension():
		case f.IsList():
			for i := range v.List().Len() {
				walk(v.List().Get(i).Message(), visit)
			}
		default:
			walk(v.Message(), visit)
		}
		return true
	})
}

func newSchema(f *file, imports map[string]*Schema) *Schema {
	s := &Schema{spelled: f, linked: proto.CloneOf(f), imports: imports, symbols: map[string]symbol{}}
	s.codec = sync.OnceValues(s.newCodec)
	return s
}
