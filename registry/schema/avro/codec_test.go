package avro

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/registry/schema"
)

func logical(kind, name string) string { return `{"type":"` + kind + `","logicalType":"` + name + `"}` }

const (
	money      = `{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}`
	fixedMoney = `{"type":"fixed","name":"F","size":3,"logicalType":"decimal","precision":6,"scale":2}`
	fixedUUID  = `{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`
	paid       = `{"type":"record","name":"shop.Paid","fields":[{"name":"id","type":"int"}]}`
	cancelled  = `{"type":"record","name":"shop.Cancelled","fields":[{"name":"id","type":"int"}]}`
	noted      = `{"type":"record","name":"shop.Noted","fields":[{"name":"id","type":"string"}]}`
)

func TestAValueIsStoredAndShownAsWhatItIs(t *testing.T) {
	for _, c := range []struct{ typ, typed, stored, shown string }{
		{money, `"9.99"`, "0403e7", `9.99`},
		{money, `-1.28`, "0280", `-1.28`},
		{money, `1e2`, "042710", `100.00`},
		{money, `0.050`, "0205", `0.05`},
		{fixedMoney, `-0.01`, "ffffff", `-0.01`},
		{logical("bytes", "decimal"), `"7"`, "0207", `7`},
		{logical("bytes", "big-decimal"), `9.990`, "0804270606", `9.990`},
		{logical("int", "date"), `"1969-12-31"`, "01", `-1`},
		{logical("int", "time-millis"), `"00:00:01.5"`, "b817", `1500`},
		{logical("long", "timestamp-millis"), `"1970-01-01 01:00:01.5+01:00"`, "b817", `1500`},
		{logical("long", "local-timestamp-micros"), `"1970-01-01T00:00:00.0015"`, "b817", `1500`},
		{fixedUUID, `"00112233-4455-6677-8899-AABBCCDDEEFF"`, "00112233445566778899aabbccddeeff", `"00112233-4455-6677-8899-aabbccddeeff"`},
		{`"bytes"`, `"aÿ\""`, "0661ff22", `"a\u00ff\""`},
		{`"bytes"`, `"\u000a\\"`, "040a5c", `"\n\\"`},
		{`["null",` + money + `]`, `{"bytes.decimal":1}`, "020264", `1.00`},
		{`{"type":"record","name":"D","fields":[{"name":"a","type":["int","null"]}]}`, `{}`, "02", `{"a":null}`},
		{`{"type":"record","name":"D","fields":[{"name":"a","aliases":["b"],"type":"int"}]}`, `{"b":1}`, "02", `{"a":1}`},
		{`"double"`, `"NaN"`, "000000000000f87f", `"NaN"`},
		{`"float"`, `0.10000000149011612`, "cdcccc3d", `0.1`},
		{`"long"`, `9007199254740993.0`, "8280808080808020", `9007199254740993`},
		{`["float","long"]`, `16777217`, "0282808010", `16777217`},
		{`["float","double"]`, `0.1234567891234`, "02" + fmt.Sprintf("%x", binary.LittleEndian.AppendUint64(nil, math.Float64bits(0.1234567891234))), `0.1234567891234`},
		{`["int","long"]`, `{"long":1}`, "0202", `{"long":1}`},
		{`["null","string"]`, `{"string":"a"}`, "020261", `"a"`},
		{`[` + money + `,"string"]`, `"1"`, "020231", `"1"`},
		{`[` + paid + `,` + cancelled + `]`, `{"Cancelled":{"id":1}}`, "0202", `{"shop.Cancelled":{"id":1}}`},
		{`[` + paid + `,` + noted + `]`, `{"id":"a"}`, "020261", `{"id":"a"}`},
		{`["int",{"type":"map","values":"int"}]`, `{"map":{"int":1}}`, "020206696e740200", `{"map":{"int":1}}`},
		{`{"type":"record","name":"D","fields":[{"name":"a","default":"1","type":` + money + `}]}`, `{}`, "0231", `{"a":0.49}`},
	} {
		s := format.Must(t, record(`{"name":"v","type":`+c.typ+`}`))
		payload, err := s.Encode([]byte(`{"v":` + c.typed + `}`))
		shown, bad := s.Decode(payload)
		if fmt.Sprintf("%x", payload) != c.stored || string(shown) != `{"v":`+c.shown+`}` {
			t.Errorf("%s as %s is stored as %x and shown as %s: %v, %v", c.typed, c.typ, payload, shown, err, bad)
		}
	}
}

func TestAValueThatWouldChangeIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{money, `9.999`, "field v: 9.999 has more digits after the point"},
		{money, `10000`, "too large for a decimal of 6 digits"},
		{money, `"\u0003ç"`, "write its amount"},
		{money, `1e999999`, "no decimal"},
		{`"float"`, `16777217`, "would round 16777217 to 16777216"},
		{`"string"`, `"a\ud83d b"`, "surrogate pair"},
		{`{"type":"map","values":"int"}`, `{"a":1,"a":2}`, `duplicate object member name "a"`},
		{`"double"`, `null`, "null is no double"},
		{`"float"`, `1e39`, "too large for a float"},
		{`"int"`, `2147483648`, "too large for an int"},
		{`"long"`, `1.5`, "1.5 is no long"},
		{`"bytes"`, `"€"`, "is no byte"},
		{fixedUUID, `"00112233-4455"`, "is no UUID"},
		{logical("long", "timestamp-millis"), `"2026-01-31T10:00:00.0001Z"`, "finer than its type"},
		{logical("long", "timestamp-millis"), `"2026-01-31T10:00:00"`, "not of the form"},
		{logical("long", "timestamp-nanos"), `"2500-01-01T00:00:00Z"`, "too far"},
		{`["null",` + paid + `]`, `{"id":"x"}`, `field v.id: "x" is no int`},
		{`{"type":"array","items":` + paid + `}`, `[{"id":1,"di":2}]`, `field v[0]: shop.Paid has no field "di"`},
		{paid, `{}`, "field v.id: it is missing"},
	} {
		_, err := format.Must(t, record(`{"name":"v","type":`+c[0]+`}`)).Encode([]byte(`{"v":` + c[1] + `}`))
		if !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%s as %s: got %v, want %q", c[1], c[0], err, c[2])
		}
	}
}

func TestDatesAreSpelledOut(t *testing.T) {
	s := format.Must(t, record(`{"name":"id","type":"long"},{"name":"day","type":`+logical("int", "date")+`},
		{"name":"seen","type":{"type":"array","items":["int",`+logical("long", "timestamp-micros")+`]}},
		{"name":"hours","type":{"type":"map","values":`+logical("int", "time-millis")+`}}`)).(*Schema)
	document := []byte(`{"id":1,"day":-1,"seen":[1,{"long":-1500}],"hours":{"late":86400000,"open":1500}}`)
	const want = "day: 1969-12-31, seen[1]: 1969-12-31T23:59:59.9985Z, hours.open: 00:00:01.5"
	if got := strings.Join(s.Dates(document, 9), ", "); got != want || len(s.Dates(document, 2)) != 2 {
		t.Errorf("got %s", got)
	}
}

func TestNestedUnionsTakeNoExponentialTime(t *testing.T) {
	const b = `{"type":"record","name":"B","fields":[{"name":"next","type":["null","R","B"]},{"name":"x","type":"string"}]}`
	s := format.Must(t, record(`{"name":"next","type":["null","R",`+b+`]},{"name":"x","type":"int"}`))
	document := strings.Repeat(`{"next":`, 100) + "null" + strings.Repeat(`,"x":"b"}`, 99) + `,"x":1}`
	payload, err := s.Encode([]byte(document))
	if shown, _ := s.Decode(payload); string(shown) != document {
		t.Errorf("got %s, %v", shown, err)
	}
}

// generator makes types whose values look alike as often as it can, and values of them as Java would write them.
type generator struct {
	*rand.Rand
	names int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) typ(depth int) (label, text string) {
	g.names++
	name := fmt.Sprint("N", g.names)
	kinds := []string{"null", "boolean", "int", "long", "float", "double", "string", "bytes", "decimal", "date", "fixed", "enum"}
	if depth > 0 && g.IntN(3) > 0 {
		kinds = []string{"record", "record", "array", "map"}
	}
	switch kind := g.pick(kinds...); kind {
	case "decimal":
		return "bytes", money
	case "date":
		return "int", logical("int", "date")
	case "fixed":
		return name, strings.Replace(g.pick(fixedUUID, `{"type":"fixed","name":"U","size":1}`), `"U"`, `"`+name+`"`, 1)
	case "enum":
		return name, `{"type":"enum","name":"` + name + `","symbols":["A","NaN"]}`
	case "array", "map":
		return kind, `{"type":"` + kind + `","` + elementKey(&node{kind: kind}) + `":` + g.union(depth-1) + `}`
	case "record":
		fields := `{"name":"` + g.pick("a", "a", "int", name) + `","type":` + g.union(depth-1) + `}`
		return name, `{"type":"record","name":"` + name + `","fields":[` + fields + g.pick("", `,{"name":"b","type":"int","default":1}`) + `]}`
	default:
		return kind, `"` + kind + `"`
	}
}

func (g *generator) union(depth int) string {
	var branches []string
	seen := map[string]bool{}
	for range 1 + g.IntN(4) {
		if label, text := g.typ(depth); !seen[label] {
			branches, seen[label] = append(branches, text), true
		}
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return "[" + strings.Join(branches, ",") + "]"
}

func (g *generator) value(out []byte, n *node) []byte {
	number := []int64{0, 1, -128, 16777217, math.MinInt32, g.Int64()}[g.IntN(6)]
	fraction := []float64{float64(number), 0.1, 1e20, math.Copysign(0, -1), math.Inf(1), math.Float64frombits(schema.QuietNaN), g.NormFloat64()}[g.IntN(7)]
	switch n.kind {
	case "boolean":
		return append(out, byte(number&1))
	case "int":
		return binary.AppendVarint(out, int64(int32(number)))
	case "long":
		return binary.AppendVarint(out, number)
	case "float":
		return binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(fraction)))
	case "double":
		return binary.LittleEndian.AppendUint64(out, math.Float64bits(fraction))
	case "string", "bytes":
		if n.decimal != nil {
			return appendSized(out, append([]byte{[]byte{1, 0xf2}[g.IntN(2)]}, big.NewInt(g.Int64N(1<<16)).Bytes()...))
		}
		return appendSized(out, g.pick("", "A", "NaN", "9.99", "2026-01-31", "é\x00\u2028", "00112233-4455-6677-8899-aabbccddeeff"))
	case "fixed":
		return append(out, bytes.Repeat([]byte{byte(number)}, n.size)...)
	case "enum":
		return binary.AppendVarint(out, number&1)
	case "union":
		i := g.IntN(len(n.branches))
		return g.value(binary.AppendVarint(out, int64(i)), n.branches[i])
	case "array", "map":
		keys := [][]string{nil, {"a"}, {"int"}, {"map"}, {"b", "a"}}[g.IntN(5)]
		if keys != nil {
			out = binary.AppendVarint(out, int64(len(keys)))
		}
		for _, key := range keys {
			if n.kind == "map" {
				out = appendSized(out, key)
			}
			out = g.value(out, n.element)
		}
		return append(out, 0)
	}
	for _, f := range n.fields {
		out = g.value(out, f.typ)
	}
	return out
}

func TestWhatIsShownIsWrittenBackAsTheSameBytes(t *testing.T) {
	for seed := range uint64(2000) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		s := format.Must(t, record(`{"name":"v","type":`+g.union(2)+`}`)).(*Schema)
		for range 10 {
			format.RoundTrips(t, s, g.value(nil, s.root))
		}
	}
}
