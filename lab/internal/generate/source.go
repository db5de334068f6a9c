package main

// This file reads the Go types: their shapes by reflection, and their comments from the source.

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// source is what reflection cannot tell.
type source struct {
	comments         map[string]string // By names such as api.Topic.Partitions.
	types, constants []string          // Those that package api exports.
}

func readSource() (*source, error) {
	s := &source{comments: map[string]string{}}
	for _, dir := range []string{"api", "lab/internal/httpapi"} {
		paths, _ := filepath.Glob(filepath.Join(root, dir, "*.go")) // The pattern is sound.
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				return nil, err
			}
			s.add(file)
		}
	}
	return s, nil
}

func (s *source) add(file *ast.File) {
	pkg := file.Name.Name
	for _, declaration := range file.Decls {
		group, ok := declaration.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, spec := range group.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				s.addComments(pkg, spec)
				if pkg == "api" && spec.Name.IsExported() {
					s.types = append(s.types, spec.Name.Name)
				}
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					if pkg == "api" && group.Tok == token.CONST && name.IsExported() {
						s.constants = append(s.constants, name.Name)
					}
				}
			}
		}
	}
}

// addComments prefers the comment beside a field, as one above it may be the heading of several.
func (s *source) addComments(pkg string, spec *ast.TypeSpec) {
	object, ok := spec.Type.(*ast.StructType)
	if !ok {
		return
	}
	for _, f := range object.Fields.List {
		text := cmp.Or(f.Comment, f.Doc).Text()
		for _, name := range f.Names {
			s.comments[pkg+"."+spec.Name.Name+"."+name.Name] = strings.Join(strings.Fields(text), " ")
		}
	}
}

// aliases is lab/types.go.
func aliases(s *source) (string, error) {
	list := func(names []string) string {
		var lines strings.Builder
		for _, name := range slices.Sorted(slices.Values(names)) {
			fmt.Fprintf(&lines, "%s = api.%[1]s\n", name)
		}
		return lines.String()
	}
	text, err := format.Source(fmt.Appendf(nil, `// %s

package lab

import "github.com/minikafka/minikafka/api"

// The types of the verbs and reports. Package [api] documents their fields.
type (
%s)

// The values that their fields take.
const (
%s)
`, notice, list(s.types), list(s.constants)))
	return string(text), err
}

// field is a field of a JSON object, or a parameter of a query or a path.
type field struct {
	name     string
	goType   reflect.Type // Never a pointer.
	comment  string
	enum     []string
	optional bool
	nullable bool
	inQuery  bool
	commas   bool // A list in a query, written as one value with commas.
}

// fieldsOf lists the fields of a struct that have a tag, which is json or query. t may be nil.
func (s *source) fieldsOf(t reflect.Type, tag string) []field {
	if t == nil {
		return nil
	}
	var fields []field
	for f := range t.Fields() {
		name, option, _ := strings.Cut(f.Tag.Get(tag), ",")
		if f.Anonymous && name == "" {
			fields = append(fields, s.fieldsOf(f.Type, tag)...)
		}
		if name == "" || name == "-" {
			continue
		}
		owner, _, _ := strings.Cut(t.String(), "[")
		comment := s.comments[owner+"."+f.Name]
		if rest, found := strings.CutPrefix(comment, f.Name+" "); found {
			comment = name + " " + rest
		}
		fields = append(fields, field{
			name: name, goType: withoutPointer(f.Type), comment: comment,
			enum:     strings.FieldsFunc(f.Tag.Get("enum"), func(r rune) bool { return r == ',' }),
			optional: option != "" || f.Tag.Get("request") == "optional",
			nullable: option == "" && tag == "json" && f.Type.Kind() == reflect.Pointer,
			inQuery:  tag == "query", commas: option == "commas",
		})
	}
	return fields
}

func withoutPointer(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// nameOf is a type's name outside Go: with a capital, and without type arguments.
func nameOf(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return strings.ToUpper(name[:1]) + name[1:]
}

// pathFields are the {…} of a pattern.
func pathFields(pattern string) []field {
	var fields []field
	for segment := range strings.SplitSeq(pattern, "/") {
		f := field{name: strings.Trim(segment, "{}"), goType: reflect.TypeFor[string]()}
		switch f.name {
		case segment:
			continue
		case "id":
			f.goType = reflect.TypeFor[int32]()
		case "test":
			f.goType = reflect.TypeFor[int64]()
		case "verb":
			f.enum = []string{"heal", "isolate", "kill", "lag", "pause", "resume", "start", "stop"}
		}
		fields = append(fields, f)
	}
	return fields
}
