// Package files reads schemas as they lie in a repository, and finds which of them use which.
//
//   - It reads only inside one folder, and never from the network. A link at the top of that folder is followed, since
//     build tools lay files out so; any other must stay inside.
//   - What a file uses is found by its parser, which says what it misses.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/textfile"
	"github.com/minikafka/minikafka/registry"
	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

const (
	// maxFileBytes is above the registry's own limit, which has the better message.
	maxFileBytes = 2 << 20
	// MaxEntries is how many files and folders below the top are looked at.
	MaxEntries = 20_000
)

// Tree is a folder with its subfolders.
type Tree struct {
	// Cut says that there are more than MaxEntries, and that the deepest are left out.
	Cut bool

	dir    string
	listed []string
	files  map[string]*File
	types  map[string]string // Of the .json files that have been looked into.
}

// File is a schema. Its References have no versions; each is to the Subject of the file at the same index of Uses.
type File struct {
	api.SchemaSource
	Name    string // From the top of the tree, with slashes.
	Path    string // For messages.
	Subject string
	Uses    []*File

	names     []string // By which others may know it: its Avro types, the main one first, or its $id.
	parsed    schema.Schema
	resolving bool
	err       error
}

// NewTree reads nothing yet.
func NewTree(dir string) *Tree {
	return &Tree{dir: dir, files: map[string]*File{}, types: map[string]string{}}
}

// Path is where a name of the tree is on disk.
func (t *Tree) Path(name string) string { return filepath.Join(t.dir, filepath.FromSlash(name)) }

// List names the files, those nearest to the top first. It leaves out hidden ones and node_modules.
func (t *Tree) List() ([]string, error) {
	if t.listed != nil {
		return t.listed, nil
	}
	names, below := []string{}, 0
	for folders := []string{"."}; len(folders) > 0 && !t.Cut; folders = folders[1:] {
		entries, err := os.ReadDir(t.Path(folders[0]))
		if err != nil && folders[0] == "." {
			return nil, err
		}
		if err != nil {
			names = append(names, folders[0]+"/") // The caller names it among the files that it has no use for.
		}
		for _, entry := range entries {
			switch name := path.Join(folders[0], entry.Name()); {
			case strings.HasPrefix(entry.Name(), "."), entry.Name() == "node_modules":
			case entry.IsDir():
				folders = append(folders, name)
			default:
				names = append(names, name)
			}
		}
		if folders[0] != "." {
			below += len(entries)
		}
		t.Cut = below > MaxEntries && len(folders) > 1
	}
	t.listed = names
	return names, nil
}

// SplitName tells a schema's type by the ending of its file's name, and gives the name without that. The type is empty
// for any other file. Of a plain .json, only the content can tell.
func SplitName(name string) (stem, schemaType string) {
	for _, known := range []struct{ ending, schemaType string }{
		{".avsc", registry.Avro}, {".proto", registry.Protobuf}, {".schema.json", registry.JSON}, {".json", ""},
	} {
		if at := len(name) - len(known.ending); at > 0 && strings.EqualFold(name[at:], known.ending) {
			return name[:at], known.schemaType
		}
	}
	return name, ""
}

// TypeOf is empty for a file that is no schema.
func (t *Tree) TypeOf(name string) string {
	stem, schemaType := SplitName(name)
	if schemaType != "" || stem == name {
		return schemaType
	}
	if _, known := t.types[name]; !known { // Each name that a schema misses asks about every file.
		t.types[name] = t.typeByContent(name)
	}
	return t.types[name]
}

func (t *Tree) typeByContent(name string) string {
	text, _ := t.read(name) // One that cannot be read is no schema.
	tree, _ := jsontree.Parse(text)
	has := func(key string) bool { return tree.Get(key) != nil }
	switch kind := tree.Get("type").Str(); {
	case has("name") && (kind == "record" || kind == "enum" || kind == "fixed"):
		return registry.Avro
	case strings.Contains(tree.Get("$schema").Str(), "json-schema.org"):
		return registry.JSON
	case has("$schema"): // It is a document, and names the schema that it follows.
		return ""
	case kind == "object" || kind == "array" && has("items"):
		return registry.JSON
	case slices.ContainsFunc(strings.Fields("$id $ref $defs definitions properties allOf anyOf oneOf"), has):
		return registry.JSON
	}
	return ""
}

// ReadText reads a schema as it was saved. Its lines then end in LF, which alone ends a comment in Protobuf.
func ReadText(input io.Reader) (string, error) {
	text, err := textfile.Read(input, maxFileBytes)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
}

func (t *Tree) read(name string) (string, error) {
	open := func() (*os.File, error) { return os.OpenInRoot(t.dir, name) }
	if !strings.Contains(name, "/") {
		open = func() (*os.File, error) { return os.Open(t.Path(name)) }
	}
	input, err := open()
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return "", failed.Err // The caller names the file.
	}
	defer input.Close()
	return ReadText(input)
}

// file reads each one once. At the top, its subject is its name without the ending. Below, that holds only for
// TOPIC-key and TOPIC-value, and any other has its path for a subject, as Protobuf's serializers expect.
func (t *Tree) file(name, schemaType string) *File {
	if t.files[name] != nil {
		return t.files[name]
	}
	f := &File{Name: name, Path: t.Path(name), Subject: name}
	stem, _ := SplitName(path.Base(name))
	if !strings.Contains(name, "/") || strings.HasSuffix(stem, "-key") || strings.HasSuffix(stem, "-value") {
		f.Subject = stem
	}
	f.Type = schemaType
	if f.Text, f.err = t.read(name); f.err != nil {
		f.err = fmt.Errorf("%s: %w", f.Path, f.err)
	}
	f.names = namesOf(f)
	t.files[name] = f
	return f
}
