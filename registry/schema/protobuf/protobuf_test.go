package protobuf

import (
	"strings"
	"testing"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/schematest"
)

var format = schematest.Format(Parse)

const modern = `syntax = "proto3";
package shop;

import "google/protobuf/timestamp.proto";

option java_package = "com.shop";

message Order {
  reserved 9 to 11;
  string item = 2 [json_name = "thing", (note) = { doc : "tea" }];
  message Line {
    optional sint32 count = 1;
  }
  map<string, Line> lines = 1;
  oneof paid {
    google.protobuf.Timestamp at = 3;
    State state = 4;
  }

  enum State {
    NEW = 0;
  }
}
message Other {
  int32 id = 1;
}

service Shop {
  rpc Buy (Order) returns (stream Other);
}
`

const old = `syntax = "proto2"; message A { required bytes b = 1 [default = "\001\""]; optional string s = 2 [default = "\n"];
	optional group G = 3 { optional double d = 1 [default = -inf]; } extensions 10 to max; } extend A { optional int32 x = 10; }`

func proto3(fields string) string {
	return `syntax = "proto3"; enum E { Z = 0; } message M { ` + fields + ` }`
}

func TestCommentsGoAndTheRestStays(t *testing.T) {
	if got := format.Must(t, "// Orders.\n"+strings.ReplaceAll(modern, "\n", " /* x */\r\n")).Text(); got != modern {
		t.Errorf("got\n%s", got)
	}
}

func TestADescriptorAndItsTextNormalizeAlike(t *testing.T) {
	for _, text := range []string{strings.Replace(modern, `, (note) = { doc : "tea" }`, "", 1), old} {
		s := format.Must(t, text).(*Schema)
		again := format.Must(t, s.Serialized()).(*Schema)
		if again.Normalized() != s.Normalized() || again.Serialized() != s.Serialized() {
			t.Errorf("the text gives\n%s\nand the descriptor\n%s", s.Normalized(), again.Normalized())
		}
	}
}

func TestADescriptorKeepsCustomOptions(t *testing.T) {
	s := format.Must(t, `syntax = "proto3"; package shop.cards; import "confluent/meta.proto";
		import "google/protobuf/descriptor.proto"; extend google.protobuf.MessageOptions { int32 level = 5000; }
		message Card {
			option (level) = -3;
			string number = 1 [(confluent.field_meta).tags = "PII", (.confluent.field_meta).tags = "PCI", (undefined) = 1];
			string name = 2 [(confluent.field_meta) = { tags: ["A"], params: [{ key: "k", value: "v" }] }];
		}`).(*Schema)
	got := format.Must(t, s.Serialized()).Text()
	for _, want := range []string{
		`(shop.cards.level) = -3`, `{ tags : "PII" tags : "PCI" }`, `{ params : { key : "k" value : "v" } tags : "A" }`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in\n%s", want, got)
		}
	}
}

func TestEveryBuiltInFileCanBeUsed(t *testing.T) {
	for _, section := range strings.Split(builtInTexts, "\n== ")[1:] {
		name, _, _ := strings.Cut(section, "\n")
		if builtIn(name) == nil {
			t.Fatalf("%s does not parse", name)
		}
		if _, err := builtIn(name).codec(); err != nil && !strings.Contains(err.Error(), "no message") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestItIsLaxerThanProtoc(t *testing.T) {
	format.Must(t, `syntax = "proto3"; import "/etc/passwd"; option odd = 1; message M { int32 a = 1; int32 b = 1; }`)
	format.Refuses(t, map[string]string{
		proto3("Money m = 1;"): "the type Money is not defined", `edition = "2023";`: "editions", "AAAA": "neither",
		`import "a.proto"; message M { optional A a = 1; }`: `"a.proto" is not defined`,
		strings.Repeat("message M {", 1e4):                  "nested",
	})
}

func TestProblemsGoByFieldNumber(t *testing.T) {
	format.Judges(t, [][3]string{
		{proto3("int32 a = 1; string b = 2; bool c = 3;"), proto3("E x = 1; bytes y = 2; M z = 4;"), ""},
		{proto3("int32 a = 1;"), proto3("sint32 a = 1;"), "M.a: field 1 has the type sint32"},
		{proto3("optional int32 a = 1;"), proto3("repeated int32 a = 1;"), "FIELD_NUMERIC_LABEL_CHANGED"},
		{proto3("map<string, float> a = 1;"), proto3("map<string, double> b = 1;"), "M.a"},
		{proto3("int32 a = 1;"), proto3("oneof o { int32 a = 1; int32 b = 2; }"), ""},
		{proto3("int32 a = 1; int32 b = 2;"), proto3("oneof o { int32 a = 1; int32 b = 2; }"), "only one of a, b"},
		{proto3("oneof o { int32 a = 1; int32 b = 2; }"), proto3("oneof o { int32 a = 1; }"), "M.b"},
		{proto3("message N {}"), proto3(""), "M.N: old has this message"},
		{proto3(""), proto3("") + "package p;", "PACKAGE_CHANGED"},
	})
}

func TestThePathPicksTheMessage(t *testing.T) {
	s := format.Must(t, modern)
	const document = `{"item":"tea","lines":{"a":{"count":-1}},"at":"2026-01-31T00:00:00Z"}`
	encoded, err := s.Encode([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	for payload, want := range map[string]string{
		string(encoded): document, string(encoded[1:]): document, // With no path at all.
		"\x02\x02\x08\x07": `{"id":7}`, "\x04\x00\x00\x08\x02": `{"count":1}`, "\x02\x08": "",
	} {
		if got, err := s.Decode([]byte(payload)); string(got) != want {
			t.Errorf("%x: got %s, %v", payload, got, err)
		}
	}
}

func TestAnImportSeesItsOwnImports(t *testing.T) {
	inner := format.Must(t, `syntax = "proto3"; import "google/type/money.proto"; message P { google.type.Money m = 1; }`)
	s := format.Must(t, `syntax = "proto3"; import "p.proto"; message O { P p = 1; }`, schema.Import{Name: "p.proto", Schema: inner})
	if _, err := s.Encode([]byte(`{"p":{"m":{"units":3}}}`)); err != nil {
		t.Error(err)
	}
}

func TestAFalseWellKnownTypeIsAnError(t *testing.T) {
	s := format.Must(t, `syntax = "proto3"; package google.protobuf; message Timestamp { string a = 7; }`)
	if _, err := s.Decode([]byte{0}); err == nil {
		t.Error("it was decoded")
	}
}

func FuzzProtobuf(f *testing.F) {
	format.Fuzz(f, modern, old, format.Must(f, modern).(*Schema).Serialized())
}
