package protobuf

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	pb "google.golang.org/protobuf/types/descriptorpb"

	"github.com/minikafka/minikafka/registry/schema"
)

// symbol is a message, or an enum if that is nil.
type symbol struct {
	message *message
	local   string // Its full name without the package.
}

// linker gives each type its full name. It keeps the first error.
type linker struct {
	visible map[string]symbol
	root    string // The scope of the file's package.
	missing string // An import that was not given.
	err     error
}

func link(f *file, given map[string]*Schema) (*Schema, error) {
	s, l := newSchema(f, map[string]*Schema{}), linker{visible: map[string]symbol{}, root: scopeOf(f)}
	maps.Copy(s.imports, given)
	for _, name := range f.Dependency {
		if s.imports[name] != nil {
			continue
		}
		if known := builtIn(name); known != nil {
			maps.Copy(s.imports, known.imports)
			s.imports[name] = known
		} else {
			l.missing = cmp.Or(l.missing, name)
		}
	}
	for _, imported := range s.imports {
		maps.Copy(l.visible, imported.symbols)
	}
	scope := l.root
	l.declare(s.symbols, scope, s.linked.MessageType, s.linked.EnumType)
	maps.Copy(l.visible, s.symbols)
	l.linkAll(scope, s.linked.MessageType, s.linked.Extension)
	for _, service := range s.linked.Service {
		for _, m := range service.Method {
			l.qualify(scope, m.InputType)
			l.qualify(scope, m.OutputType)
		}
	}
	return s, l.err
}

func scopeOf(f *file) string { return strings.TrimSuffix("."+f.GetPackage(), ".") }

// maxNameBytes bounds a full name, which every type within repeats.
const maxNameBytes = 1000

func (l *linker) declare(own map[string]symbol, scope string, messages []*message, enums []*pb.EnumDescriptorProto) {
	if len(scope) > maxNameBytes {
		l.err = cmp.Or(l.err, fmt.Errorf("the name %.60s… is longer than %d bytes", scope[1:], maxNameBytes))
		return
	}
	add := func(name string, s symbol) {
		if _, taken := own[name]; taken {
			l.err = cmp.Or(l.err, fmt.Errorf("%s is defined twice", name[1:]))
		}
		s.local = name[len(l.root):]
		own[name] = s
	}
	for _, m := range messages {
		add(scope+"."+m.GetName(), symbol{message: m})
		l.declare(own, scope+"."+m.GetName(), m.NestedType, m.EnumType)
	}
	for _, e := range enums {
		add(scope+"."+e.GetName(), symbol{})
	}
}

func (l *linker) linkAll(scope string, messages []*message, fields []*field) {
	for _, f := range fields {
		l.qualify(scope, f.Extendee)
		found := l.qualify(scope, f.TypeName)
		if f.Type == nil {
			f.Type = pb.FieldDescriptorProto_TYPE_MESSAGE.Enum()
			if found.message == nil {
				f.Type = pb.FieldDescriptorProto_TYPE_ENUM.Enum()
			}
		}
	}
	for _, m := range messages {
		l.linkAll(scope+"."+m.GetName(), m.NestedType, m.Field)
		l.linkAll(scope+"."+m.GetName(), nil, m.Extension)
	}
}

// qualify looks for a name from the innermost scope outwards.
func (l *linker) qualify(scope string, name *string) symbol {
	if name == nil || l.err != nil {
		return symbol{}
	}
	relative, isFull := strings.CutPrefix(*name, ".")
	if isFull {
		scope = ""
	}
	for {
		if found, ok := l.visible[scope+"."+relative]; ok {
			*name = scope + "." + relative
			return found
		}
		if scope == "" {
			break
		}
		scope = scope[:strings.LastIndexByte(scope, '.')]
	}
	flaw := fmt.Errorf("the type %s is not defined", relative)
	if l.missing != "" {
		flaw = fmt.Errorf("the type %s is unknown, as the import %w", relative, &schema.MissingError{Name: l.missing})
	}
	l.err = &schema.FlawError{Cause: flaw}
	return symbol{}
}
