package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// load gives the subjects that the file "main" comes with, or the error.
func load(t *testing.T, main string, files map[string]string) string {
	t.Helper()
	dir, all := t.TempDir(), fstest.MapFS{"secret.json": {Data: []byte("{}")}}
	for name, text := range files {
		all["tree/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, all); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	if files["sub/keep"] != "" {
		if err := os.Symlink("../../secret.json", filepath.Join("tree", "sub", "link.json")); err != nil {
			t.Skip(err)
		}
	}
	tree := NewTree("tree")
	loaded, err := tree.Load(main, tree.TypeOf(main))
	if err != nil {
		return filepath.ToSlash(err.Error())
	}
	var subjects []string
	for _, f := range loaded {
		subjects = append(subjects, f.Subject)
	}
	return strings.Join(subjects, " ")
}

func TestSchemasFindEachOtherAsTheyLieInARepository(t *testing.T) {
	const proto = `syntax = "proto3"; `
	const importsID = proto + `import "id.proto"; message M { Id id = 1; }`
	const narrowID, wideID = `{"type": "fixed", "name": "Id", "size": 4}`, `{"type": "fixed", "name": "Id", "size": 8}`
	for name, c := range map[string]struct {
		main  string
		files map[string]string
		want  string
	}{
		"imports from a root in a subfolder, and files of one name": {"proto/shop/t-value.proto", map[string]string{
			"proto/shop/t-value.proto": proto + `import "absent/options.proto"; import "b/c.proto"; message M { B b = 1; }`,
			"proto/a/c.proto":          proto + `message A {}`,
			"proto/b/c.proto":          proto + `import "a/c.proto"; message B { A a = 1; }`,
		}, "proto/a/c.proto proto/b/c.proto t-value"},
		"imports from a root above the tree": {"m.proto", map[string]string{
			"m.proto": proto + `import "shop/v1/b.proto"; message M { B b = 1; }`, "b.proto": proto + "// CR alone.\rmessage B {}",
		}, "b m"},
		"the import that is really missing": {"m.proto", map[string]string{
			"m.proto":   proto + `import "a/c.proto"; import "b/c.proto"; message M { B b = 1; }`,
			"a/c.proto": proto + `message A {}`,
		}, `tree/m.proto imports ["b/c.proto"], which is not in tree`},
		"what a used file misses": {"a.avsc", map[string]string{
			"a.avsc": `["B"]`, "x/b.avsc": `{"type": "record", "name": "B", "fields": [{"name": "c", "type": "C"}]}`,
		}, `tree/x/b.avsc uses ["C"], which is not in tree`},
		"a list of Avro types, with comments and a mark": {"a.avsc", map[string]string{
			"a.avsc": `{"type": "record", "name": "n.A", "fields": [{"name": "e", "type": "E"}, {"name": "f", "type": "F"}]}`,
			"types.avsc": "\ufeff/* All. */ [{\"type\": \"enum\", \"name\": \"n.E\", \"doc\": \"a // b\", \"symbols\": []}, // One.\r\n" +
				`{"type": "fixed", "name": "F", "namespace": "n", "size": 1}]`,
		}, "types a"},
		"a $ref by path, by $id and to itself": {"a/t.json", map[string]string{
			"a/t.json": `{"properties": {"p": {"$ref": "../b/p%20q.json#/$defs/x"}, "i": {"$ref": "https://shop.example/i"},
				"t": {"$ref": "t.json#/properties/p"}}}`,
			"b/p q.json": `{"$defs": {"x": {}}}`, "c/any.json": `{"$id": "https://shop.example/i"}`,
		}, "b/p q.json c/any.json a/t.json"},
		"an Avro type from the user's own version": {"v2/orders/o.avsc", map[string]string{
			"v2/orders/o.avsc": `["Id"]`, "v1/common/id.avsc": narrowID, "v2/common/id.avsc": wideID,
		}, "v2/common/id.avsc v2/orders/o.avsc"},
		"an import from the user's own version": {"v2/orders/o.proto", map[string]string{
			"v2/orders/o.proto": importsID, "v1/common/id.proto": proto + `message Id {}`, "v2/common/id.proto": proto + `enum Id { A = 0; }`,
		}, "v2/common/id.proto v2/orders/o.proto"},
		"two Avro types that are as near": {"o.avsc", map[string]string{
			"o.avsc": `["Id"]`, "v1/id.avsc": narrowID, "v2/id.avsc": wideID,
		}, `tree/o.avsc uses "Id", which may be tree/v1/id.avsc or tree/v2/id.avsc; remove one, or move the right one nearer to it`},
		"two imports that are as near": {"o.proto", map[string]string{
			"o.proto": importsID, "v1/id.proto": proto + `message Id {}`, "v2/id.proto": proto + `enum Id { A = 0; }`,
		}, `tree/o.proto uses "id.proto", which may be tree/v1/id.proto or tree/v2/id.proto; remove one, or move the right one nearer to it`},
		"two copies of one file": {"o.avsc", map[string]string{
			"o.avsc": `["Id"]`, "build/id.avsc": wideID + "\n", "src/id.avsc": wideID,
		}, "build/id.avsc o"},
		"a cycle": {"a.json", map[string]string{"a.json": `{"$ref": "b.json"}`, "b.json": `{"$ref": "a.json"}`},
			"tree/a.json and the schemas that it uses form a cycle, which a registry cannot hold"},
		"a path that leaves": {"a.json", map[string]string{"a.json": `{"$ref": "../secret.json"}`},
			`tree/a.json uses ["../secret.json"], which is not in tree`},
		"a link that leaves": {"a.json", map[string]string{"a.json": `{"$ref": "sub/link.json"}`, "sub/keep": "x"},
			"tree/sub/link.json: path escapes from parent"},
		"Latin-1": {"a.avsc", map[string]string{"a.avsc": "\n\"\xe9\""}, "tree/a.avsc: line 2: it is not UTF-8; save it as UTF-8"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := load(t, c.main, c.files); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
