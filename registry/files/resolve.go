package files

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/registry"
	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/avro"
	"github.com/minikafka/minikafka/registry/schema/jsonschema"
	"github.com/minikafka/minikafka/registry/schema/protobuf"
)

// Load returns a schema with all that it uses, each after those that it uses itself.
func (t *Tree) Load(name, schemaType string) ([]*File, error) {
	f := t.file(name, schemaType)
	if err := t.resolve(f); err != nil {
		return nil, err
	}
	return appendInOrder(nil, f), nil
}

func appendInOrder(all []*File, f *File) []*File {
	if slices.Contains(all, f) {
		return all
	}
	for _, used := range f.Uses {
		all = appendInOrder(all, used)
	}
	return append(all, f)
}

func (t *Tree) resolve(f *File) error {
	switch {
	case f.resolving:
		return fmt.Errorf("%s and the schemas that it uses form a cycle, which a registry cannot hold", f.Path)
	case f.parsed == nil && f.err == nil:
		f.resolving = true
		f.err = t.parse(f)
		f.resolving = false
	}
	return f.err
}

// parse tries again with each file that the parser misses.
func (t *Tree) parse(f *File) error {
	var absent []string // Imports that only options need may be so.
	if f.Type == registry.Protobuf {
		for _, name := range protobuf.ImportsOf(f.Text) {
			used, err := t.byPath(f, name)
			if err != nil {
				return err
			}
			if used == nil {
				absent = append(absent, name)
			} else if err := t.use(f, name, used); err != nil {
				return err
			}
		}
	}
	for {
		var imports []schema.Import
		for i, used := range f.Uses {
			imports = append(imports, schema.Import{Name: f.References[i].Name, Schema: used.parsed})
		}
		parsed, err := registry.Parse(f.Type, f.Text, imports)
		missing, misses := errors.AsType[*schema.MissingError](err)
		switch {
		case err == nil:
			f.parsed = parsed
			return nil
		case !misses || slices.ContainsFunc(imports, func(i schema.Import) bool { return i.Name == missing.Name }):
			return fmt.Errorf("%s: %w", f.Path, err)
		case f.Type == registry.Protobuf:
			return t.notFound(f, "imports", absent...)
		}
		if err := t.supply(f, missing.Name); err != nil {
			return err
		}
	}
}

// supply finds an Avro type, or the file of a $ref.
func (t *Tree) supply(f *File, name string) error {
	used, err := t.provider(f, name)
	switch {
	case err != nil:
		return err
	case used == nil:
		return t.notFound(f, "uses", name)
	case used != f:
		return t.use(f, name, used)
	case f.Type == registry.Avro:
		return fmt.Errorf("%s uses %s before it defines it; move the definition to the first use", f.Path, name)
	default: // In a registry, it has no name of its own.
		f.Text = jsonschema.WithoutAddress(f.Text, name)
		return nil
	}
}

func (t *Tree) use(f *File, name string, used *File) error {
	if err := t.resolve(used); err != nil {
		return err
	}
	f.Uses = append(f.Uses, used)
	f.References = append(f.References, api.SchemaReference{Name: name, Subject: used.Subject})
	return nil
}

// NotFoundError says that a schema uses what no file of the tree has.
type NotFoundError struct{ message string }

func (e *NotFoundError) Error() string { return e.message }

func (t *Tree) notFound(f *File, verb string, names ...string) error {
	searched := t.dir
	if t.Cut {
		searched = fmt.Sprintf("the first %d files of %s", MaxEntries, t.dir)
	}
	return &NotFoundError{fmt.Sprintf("%s %s %.500q, which is not in %s", f.Path, verb, names, searched)}
}

func namesOf(f *File) []string {
	switch f.Type {
	case registry.Avro:
		return avro.NamesIn(f.Text)
	case registry.JSON:
		return []string{strings.TrimSuffix(jsonschema.IDOf(f.Text), "#")}
	}
	return nil
}

// provider is nil if no file has the name.
func (t *Tree) provider(user *File, name string) (*File, error) {
	if user.Type == registry.Avro {
		short := name[strings.LastIndexByte(name, '.')+1:] // A type without a namespace is known in every one.
		return t.byName(user, name, short)
	}
	address, err := url.Parse(name)
	if err != nil {
		return nil, t.notFound(user, "uses", name)
	}
	if found := t.beside(user, address.Path); found != nil && !address.IsAbs() {
		return found, nil
	}
	if base, err := url.Parse(user.names[0]); err == nil {
		if found, err := t.byName(user, base.ResolveReference(address).String(), name); found != nil || err != nil {
			return found, err
		}
	}
	return t.byPath(user, address.Path)
}

// byName takes the first of the names that a file has. It prefers a file whose main type has that name to those that
// define it on the way, each of which holds a copy.
func (t *Tree) byName(user *File, names ...string) (*File, error) {
	for _, name := range names {
		definers := t.definers(user.Type, name)
		owners := slices.DeleteFunc(slices.Clone(definers), func(f *File) bool { return f.names[0] != name })
		if len(owners) > 0 {
			return onlyNearest(user, name, owners)
		}
		if len(definers) > 0 {
			return nearest(user, definers)[0], nil
		}
	}
	return nil, nil //nolint:nilnil // The caller may look by path.
}

func (t *Tree) definers(schemaType, name string) (found []*File) {
	listed, _ := t.List() // The caller says that nothing was found.
	for _, candidate := range listed {
		if t.files[candidate] == nil && t.TypeOf(candidate) != schemaType {
			continue
		}
		if f := t.file(candidate, schemaType); f.Type == schemaType && slices.Contains(f.names, name) {
			found = append(found, f)
		}
	}
	return found
}

// beside follows a path from the user's folder.
func (t *Tree) beside(user *File, relative string) *File {
	return t.at(user, path.Join(path.Dir(user.Name), relative))
}

func (t *Tree) at(user *File, name string) *File {
	if !fs.ValidPath(name) || !filepath.IsLocal(name) {
		return nil
	}
	if info, err := os.Stat(t.Path(name)); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if f := t.file(name, user.Type); f.Type == user.Type {
		return f
	}
	return nil
}

// byPath follows a path from the user's folder and from each above it, since any may be the root of the imports. The
// root may also lie above the tree or in another branch. Then one path ends with the other, and the longest match
// counts.
func (t *Tree) byPath(user *File, wanted string) (*File, error) {
	for dir := user.Name; dir != "."; {
		dir = path.Dir(dir)
		if f := t.at(user, path.Join(dir, wanted)); f != nil && f != user {
			return f, nil
		}
	}
	byLength, longest := map[int][]*File{}, 0
	listed, _ := t.List() // The caller says that nothing was found.
	for _, name := range listed {
		matches := strings.HasSuffix("/"+wanted, "/"+name) || strings.HasSuffix(name, "/"+wanted)
		isSelf := name == user.Name && user.Type == registry.Protobuf // Only a JSON Schema may name itself.
		if !matches || isSelf {
			continue
		}
		if f := t.at(user, name); f != nil {
			length := min(len(name), len(wanted))
			byLength[length] = append(byLength[length], f)
			longest = max(longest, length)
		}
	}
	return onlyNearest(user, wanted, byLength[longest])
}
