package registry

import (
	"cmp"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
)

func open(log Log) Verbs { return Verbs{New(log, "", slog.New(slog.DiscardHandler))} }

func numbered(i int) api.SchemaSource {
	return api.SchemaSource{Text: fmt.Sprintf(`{"type":"record","name":"R%d","fields":[{"name":"a","type":"int"}]}`, i)}
}

func register(t testing.TB, v Verbs, i int) api.Schema {
	t.Helper()
	s, err := v.Register(t.Context(), fmt.Sprint("s", i), numbered(i))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestRecordsOfAnotherRegistryAreReadAndOursHaveTheSameKeys(t *testing.T) {
	log := &MemoryLog{}
	for i, pair := range [][2]string{
		{`{"keytype":"NOOP","magic":0}`, ""}, {`not JSON`, `at all`},
		{`{"keytype":"SCHEMA","subject":"old","version":1,"magic":1}`, `{"subject":"old","version":1,"id":41,"schema":"\"int\"","deleted":false}`},
		{`{"keytype":"CONFIG","subject":null,"magic":0}`, `{"compatibilityLevel":"FULL"}`},
	} {
		r := api.Record{Key: api.Bytes(pair[0])}
		if pair[1] != "" {
			r.Value = api.Bytes(pair[1])
		}
		_ = log.Append(t.Context(), metadata.UUID{}, int64(i), []api.Record{r})
	}
	v := open(log)
	register(t, v, 1)
	subjects, _ := v.Subjects(t.Context())
	if got := fmt.Sprint(subjects); got != "[{old AVRO 41 [1] FULL} {s1 AVRO 42 [1] FULL}]" {
		t.Error(got)
	}
	if got := string(log.records[4].Key); got != `{"keytype":"SCHEMA","subject":"s1","version":1,"magic":1}` {
		t.Error(got)
	}
}

func TestAFrameMayStandInAHeader(t *testing.T) {
	v := open(&MemoryLog{})
	guid := (&Schema{Text: register(t, v, 1).Text}).GUID()
	r := api.Record{Key: api.Bytes("k"), Value: api.Bytes{14}, Headers: []api.Header{
		{Key: "__value_schema_id", Value: slices.Concat([]byte{guidMagic}, guid[:])},
	}}
	v.Registry.Decoder(t.Context(), "t")(&r)
	if string(r.Value) != `{"a":7}` || r.ValueSchemaID != 1 || r.KeyError != "" {
		t.Errorf("got %+v", r)
	}
}

// The long 25 is stored as the byte "2", which could pass for a document.
func TestAPayloadWithItsFrameInAHeaderIsNotEncodedTwice(t *testing.T) {
	v := open(&MemoryLog{})
	if _, err := v.Register(t.Context(), "s", api.SchemaSource{Text: `"long"`}); err != nil {
		t.Fatal(err)
	}
	guid := (&Schema{Text: `"long"`}).GUID()
	for _, frame := range [][]byte{{idMagic, 0, 0, 0, 1}, append([]byte{guidMagic}, guid[:]...)} {
		for given, want := range map[string]string{"2": "2", "\x0e": "\x0e", "25": "2"} {
			r := api.Record{Value: api.Bytes(given), Headers: []api.Header{{Key: "__value_schema_id", Value: frame}}}
			encoded, err := v.Encode(t.Context(), "t", api.ProduceOptions{Subject: "s"}, []api.Record{r})
			if err != nil || string(encoded[0].Value) != want {
				t.Errorf("%q with the frame %x: got %+v, %v, want %q", given, frame, encoded, err, want)
			}
		}
	}
}

func TestTheEncoderDoesNotWriteWhatARuleShouldHaveSeen(t *testing.T) {
	for rule, refused := range map[string]bool{`"mode":"WRITE"`: true, `"mode":"READ"`: false, `"disabled":true`: false} {
		v := open(&MemoryLog{})
		r := requestOf("s", numbered(1))
		r.RuleSet = Object(`{"domainRules":[{"name":"hide","type":"ENCRYPT",` + rule + `}]}`)
		_, err := Change(t.Context(), v.Registry, func(s *State) (Schema, []api.Record, error) { return s.Register(r) })
		if err != nil {
			t.Fatal(err)
		}
		_, err = v.Encode(t.Context(), "orders", api.ProduceOptions{Subject: "s"}, []api.Record{{Value: api.Bytes(`{"a":1}`)}})
		if (err != nil) != refused {
			t.Errorf("with %s: %v", rule, err)
		}
	}
}

// Records name their schema by its GUID, so that of a stored schema must never change.
func TestTheGUIDOfASchemaWithMetadataStays(t *testing.T) {
	s := Schema{Text: `"int"`, Metadata: tidyMetadata(`{"sensitive":["b","a"],"properties":{"b":"1","a":"2"}}`)}
	if got := s.GUID().String(); got != "1ed03bb9-fa8a-a5c1-81b1-4ca16e5e8f52" {
		t.Error(got)
	}
}

func TestADecodedRecordIsEncodedWithItsOwnVersion(t *testing.T) {
	v := open(&MemoryLog{})
	for _, source := range []api.SchemaSource{
		{Text: `"int"`}, {Text: `"double"`},
		{Type: Protobuf, Text: `syntax = "proto3"; message A { int32 a = 1; } message B { int32 a = 1; }`},
	} {
		if _, err := v.Register(t.Context(), cmp.Or(source.Type, "t-value"), source); err != nil {
			t.Fatal(err)
		}
	}
	second, _ := v.Schema(t.Context(), Protobuf, 0)
	guid := (&Schema{Text: second.Text}).GUID()
	inHeader := []api.Header{{Key: "__value_schema_id", Value: slices.Concat([]byte{guidMagic}, guid[:], []byte{2, 2})}}
	for _, stored := range []api.Record{
		{Value: api.Bytes{0, 0, 0, 0, 1, 14}},
		{Key: api.Bytes{0, 0, 0, 0, 3, 2, 2, 8, 7}},
		{Value: api.Bytes{8, 7}, Headers: inHeader},
		{Value: api.Bytes{}, Headers: inHeader},
	} {
		r := stored
		v.Registry.Decoder(t.Context(), "t")(&r)
		again, err := v.Encode(t.Context(), "t", api.ProduceOptions{JSONValues: true}, []api.Record{r})
		if !r.NamesSchema() || err != nil || !reflect.DeepEqual(again[0], stored) {
			t.Errorf("%+v came back as %+v: %v", stored, again, err)
		}
	}
	for _, c := range []struct {
		id                     int32
		subject, message, want string
	}{
		{1, "t-value", "", "00000000010e"},
		{99, "t-value", "", "00000000020000000000001c40"},
		{99, "", "", "schema 99, which this registry lacks"},
		{3, "", "", "does not fit version 1 of PROTOBUF"},
		{3, "", "C", `no message "C"; choose from A, B`},
		{1, "", "B", "only Protobuf has messages"},
		{0, "", "B", "no subject says"},
	} {
		r := api.Record{Value: api.Bytes("7"), ValueSchemaID: c.id, ValueMessage: c.message}
		encoded, err := v.Encode(t.Context(), "t", api.ProduceOptions{Subject: c.subject}, []api.Record{r})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%x", encoded[0].Value)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTheRecordsOfAnOldSchemaWithFaultsAreReadAndWritten(t *testing.T) {
	const old = `{"type":"record","name":"a-b.R","fields":[{"name":"f","type":"string","default":null}]}`
	stored := schemaRecord(Schema{Subject: "t-value", Version: 1, ID: 1, Type: Avro, Text: old})
	v := Verbs{NewDraft([]api.Record{stored}, "", slog.New(slog.DiscardHandler)).Registry}
	o := api.ProduceOptions{Subject: "t-value"}
	encoded, err := v.Encode(t.Context(), "t", o, []api.Record{{Value: api.Bytes(`{"f":"a"}`)}})
	if err != nil {
		t.Fatal(err)
	}
	v.Registry.Decoder(t.Context(), "t")(&encoded[0])
	if string(encoded[0].Value) != `{"f":"a"}` {
		t.Errorf("got %+v", encoded[0])
	}
	_, err = v.Encode(t.Context(), "t", o, []api.Record{{Value: api.Bytes(`{}`)}})
	if !strings.Contains(fmt.Sprint(err), "field f: it is missing, and its default does not fit") {
		t.Errorf("got %v", err)
	}
}
