package protobuf

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/minikafka/minikafka/registry/schema"
)

const twins = `syntax = "proto3"; package shop;
	message Paid { int32 id = 1; }
	message Cancelled { int32 id = 1; message Paid { int32 id = 1; } }
	message Tree {
		oneof leaf { int64 count = 1; string word = 2; }
		optional double weight = 3; repeated Tree children = 4; bytes tag = 5; Kind kind = 6; map<string, uint64> sums = 7;
		map<int32, Tree> by_year = 8;
		enum Kind { NONE = 0; OAK = 1; }
	}`

func TestAMessageIsPickedByItsName(t *testing.T) {
	s := format.Must(t, twins).(*Schema)
	for name, want := range map[string]string{
		"": "000801", "shop.Paid": "000801", "Cancelled": "02020801", ".shop.Cancelled.Paid": "0402000801",
		"Paid": "several messages", "Tree": `unknown field "id"`, "Line": "choose from shop.Paid, shop.Cancelled,",
	} {
		payload, err := s.EncodeMessage([]byte(`{"id":1}`), name)
		if got := fmt.Sprintf("%x %v", payload, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s", name, got)
		}
	}
	if _, err := s.Encode([]byte(`{"word":"a"}`)); !strings.Contains(fmt.Sprint(err), "--message") {
		t.Errorf("got %v", err)
	}
}

func TestAnUnknownFieldIsNotLeftOutAtAnyDepth(t *testing.T) {
	if shown, err := format.Must(t, twins).Decode([]byte("\x02\x04\x22\x02\x48\x01")); err == nil {
		t.Errorf("it is shown as %s", shown)
	}
}

const measures = `syntax = "proto3"; import "google/protobuf/any.proto"; import "google/protobuf/struct.proto";
	import "google/protobuf/wrappers.proto";
	message M {
		google.protobuf.Any any = 1; float one_float = 2; repeated double list = 3; map<string, M> by_name = 4;
		google.protobuf.Struct free = 5; google.protobuf.FloatValue wrapped = 6; int64 id = 7; string text = 8;
	}`

func TestAnUnknownFieldInAnAnyIsNotLeftOut(t *testing.T) {
	s := format.Must(t, measures)
	const start = "\x00\x0a\x09" + "\x0a\x03t/M" + "\x12\x02"
	if shown, err := s.Decode([]byte(start + "\x38\x01")); !strings.Contains(string(shown), `"id":"1"`) {
		t.Errorf("with a known field, got %s, %v", shown, err)
	}
	if shown, err := s.Decode([]byte(start + "\x48\x01")); !strings.Contains(fmt.Sprint(err), "fields that M lacks") {
		t.Errorf("with an unknown field, got %s, %v", shown, err)
	}
}

func TestAWholeNumberIsNotRounded(t *testing.T) {
	s := format.Must(t, measures)
	const asFloat, asDouble = "round 16777217 to 16777216", "round 9007199254740993 to 9007199254740992"
	for document, want := range map[string]string{
		`{"one_float":16777217}`:                                            "field one_float: a float would " + asFloat,
		`{"oneFloat":"16777217"}`:                                           asFloat,
		`{"list":[1,9007199254740993]}`:                                     asDouble,
		`{"by_name":{"a":{"wrapped":16777217}}}`:                            asFloat,
		`{"free":{"ids":[9007199254740993]}}`:                               asDouble,
		`{"any":{"@type":"t/M","one_float":16777217}}`:                      asFloat,
		`{"any":{"@type":"t/google.protobuf.FloatValue","value":16777217}}`: asFloat,

		`{"one_float":16777217.0,"list":[16777217,0.1,-0,"NaN"],"any":{},"wrapped":null}`: "<nil>",
		`{"id":9007199254740993,"free":{"id":"9007199254740993"}}`:                        "<nil>",
		`{"one_float":100000000000000000000}`:                                             "<nil>",
	} {
		if _, err := s.Encode([]byte(document)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", document, err, want)
		}
	}
}

// randomTree writes the fields in the order of their numbers, as Java and Python do.
func randomTree(random *rand.Rand, depth int) (out []byte) {
	varint := func(out []byte, field protowire.Number, v uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(out, field, protowire.VarintType), v)
	}
	sized := func(out []byte, field protowire.Number, v []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(out, field, protowire.BytesType), v)
	}
	number := []uint64{0, 1, random.Uint64()}[random.IntN(3)]
	if random.IntN(2) == 0 {
		out = varint(out, 1, number)
	} else {
		out = sized(out, 2, []byte("é\x00<")[:2*random.IntN(3)])
	}
	if random.IntN(2) == 0 {
		weight := []float64{0, math.Copysign(0, -1), math.Float64frombits(schema.QuietNaN), random.NormFloat64()}[random.IntN(4)]
		out = protowire.AppendFixed64(protowire.AppendTag(out, 3, protowire.Fixed64Type), math.Float64bits(weight))
	}
	for range random.IntN(depth + 1) {
		out = sized(out, 4, randomTree(random, depth-1))
	}
	out = sized(out, 5, []byte{byte(number)})
	out = varint(out, 6, 1+random.Uint64N(2))
	for _, key := range random.Perm(random.IntN(4)) {
		out = sized(out, 7, varint(sized(nil, 1, fmt.Append(nil, "k", key)), 2, number))
	}
	for _, key := range random.Perm(random.IntN(depth + 1)) {
		out = sized(out, 8, sized(varint(nil, 1, uint64(key-1)), 2, randomTree(random, depth-1)))
	}
	return out
}

func TestWhatIsShownIsWrittenBackAsTheSameBytes(t *testing.T) {
	s, random := format.Must(t, twins).(*Schema), rand.New(rand.NewPCG(1, 0))
	for range 500 {
		payload := append([]byte{2, 4}, randomTree(random, 2)...)
		shown, name, bad := s.DecodeMessage(payload)
		if again, err := s.EncodeMessage(shown, name); !bytes.Equal(again, payload) {
			t.Fatalf("%x is shown as the %s %s, which is written as %x: %v, %v", payload, name, shown, again, bad, err)
		}
	}
}
