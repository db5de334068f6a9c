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
