package avro

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/schematest"
)

var format = schematest.Format(Parse)

func record(fields string) string { return `{"type":"record","name":"R","fields":[` + fields + `]}` }

const everything = `{"z": 1, "name": "a.R", "aliases": ["a.Old", "b.Older"], "doc": "d", "type": "record", "a": 2, "fields": [
	{"default": 1.50, "name": "x", "type": {"type": "double"}, "order": "ascending"},
	{"name": "e", "type": {"type": "enum", "namespace": "a", "name": "E", "symbols": ["A"]}},
	{"name": "next", "type": ["null", "a.R"], "default": null}]}`

func TestTheTextIsJavas(t *testing.T) {
	const want = `{"type":"record","name":"R","namespace":"a","doc":"d","fields":[{"name":"x","type":"double","default":1.5},` +
		`{"name":"e","type":{"type":"enum","name":"E","symbols":["A"]}},{"name":"next","type":["null","R"],"default":null}],` +
		`"z":1,"a":2,"aliases":["Old","b.Older"]}`
	s := format.Must(t, everything)
	if s.Text() != want || s.Normalized() != strings.Replace(want, `"z":1,"a":2`, `"a":2,"z":1`, 1) {
		t.Errorf("got\n%s\n%s", s.Text(), s.Normalized())
	}
}

func TestAnImportedTypeIsPrintedByName(t *testing.T) {
	s := format.Must(t, `["null", "R"]`, schema.Import{Name: "R", Schema: format.Must(t, record(""))}).(*Schema)
	if s.Text() != `["null","R"]` || s.Inlined() != `["null",`+record("")+`]` {
		t.Errorf("got %s and %s", s.Text(), s.Inlined())
	}
}

func TestBadSchemasAreRefused(t *testing.T) {
	format.Refuses(t, map[string]string{
		record(`{"name":"a","type":"Money"}`):                         `field a: "Money" is not defined`,
		record(`{"name":"a","type":"int","default":"1"}`):             `field a: the default "1" is no int`,
		record(`{"name":"a","type":"int"},{"name":"a","type":"int"}`): "two fields named a",
		record(`{"name":"a-b","type":"int"}`):                         "letters, digits and _",
		record(`{"name":"a","type":"R","default":{}}`):                "is no R",
		`["int","int"]`: "int twice",
	})
}

func TestProblemsNameTheField(t *testing.T) {
	a := func(typ string) string { return record(`{"name":"a","type":` + typ + `}`) }
	format.Judges(t, [][3]string{
		{a(`"int"`), a(`["null","double"]`), ""},
		{a(`"long"`), a(`"int"`), "R.a: new has the type int"},
		{record(""), a(`["null","int"]`), "R.a: the field 'a' has no default"},
		{record(""), record(`{"name":"a","type":["null","int"],"default":1}`), ""},
		{a(`"int"`), record(`{"name":"b","type":"int","aliases":["a"]}`), ""},
		{a(`["null","int"]`), a(`["int"]`), "MISSING_UNION_BRANCH"},
		{a(`{"type":"enum","name":"E","symbols":["A","B"]}`), a(`{"type":"enum","name":"x.E","symbols":["A"]}`), "symbols B"},
		{everything, everything, ""},
	})
}

func TestARecordThatClaimsTooMuchIsRefused(t *testing.T) {
	var manyBlocks []byte
	for range 1000 {
		manyBlocks = binary.AppendVarint(manyBlocks, 1e6)
	}
	for _, c := range []struct{ text, payload, want string }{
		{`{"type":"array","items":"null"}`, string(binary.AppendVarint(nil, 1e9)), "claims 1000000000 items"},
		{`{"type":"array","items":"null"}`, string(manyBlocks), "larger than 16 MiB"},
		{`"string"`, string(binary.AppendVarint(nil, 1e12)), "ends before"},
		{record(`{"name":"a","type":"R"},{"name":"b","type":"R"}`), "", "nested"},
	} {
		if _, err := format.Must(t, c.text).Decode([]byte(c.payload)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}

func FuzzAvro(f *testing.F) {
	format.Fuzz(f, everything, `{"type":"array","items":{"type":"map","values":{"type":"fixed","name":"F","namespace":"","size":1}}}`)
}
