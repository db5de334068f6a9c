package avro

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/minikafka/minikafka/registry/schema"
	"github.com/minikafka/minikafka/registry/schema/jsontree"
)

// Decode prints JSON from which Encode makes the same value. So a union's value is bare if Encode would then pick its
// branch, and is {"BRANCH": value} if not.
func (s *Schema) Decode(payload []byte) ([]byte, error) {
	if s.root.kind == "bytes" { // Serializers write these bare, with no length.
		payload = appendSized(nil, payload)
	}
	d := decoder{rest: payload, out: make([]byte, 0, 2*len(payload)), stepsLeft: stepsFor(len(payload))}
	d.value(s.root, 0)
	if len(d.rest) > 0 {
		d.fail(fmt.Errorf("%d bytes follow the value", len(d.rest)))
	}
	if len(d.out) > schema.MaxDecodedBytes {
		d.fail(schema.ErrTooLarge)
	}
	if d.err != nil {
		return nil, d.err
	}
	return d.out, nil
}

// decoder keeps the first error. A few bytes can claim a billion items that take no space, so it watches its output.
type decoder struct {
	rest, out []byte
	stepsLeft int // For trying whether bare values read back.
	err       error
}

var errShort = errors.New("it ends before its schema does")

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) print(text string) { d.out = append(d.out, text...) }

// name prints one from the schema, which is UTF-8.
func (d *decoder) name(name string) { d.out, _ = jsontext.AppendQuote(d.out, name) }

func (d *decoder) long() int64 {
	number, size := binary.Varint(d.rest)
	if size <= 0 {
		d.fail(errShort)
		return 0
	}
	d.rest = d.rest[size:]
	return number
}

// take gives nil once there is an error.
func (d *decoder) take(count int64) []byte {
	if count < 0 || count > int64(len(d.rest)) {
		d.fail(errShort)
	}
	if d.err != nil {
		return nil
	}
	taken := d.rest[:count]
	d.rest = d.rest[count:]
	return taken
}

func (d *decoder) index(of *node, count int) (i int64, ok bool) {
	i = d.long()
	if i < 0 || i >= int64(count) {
		d.fail(fmt.Errorf("%.100s has no choice number %d", describe(of), i))
	}
	return i, d.err == nil
}

func (d *decoder) value(n *node, depth int) {
	if len(d.out) > schema.MaxDecodedBytes {
		d.fail(schema.ErrTooLarge)
	} else if depth > schema.MaxDepth {
		d.fail(errTooDeep)
	}
	if d.err != nil {
		return
	}
	switch n.kind {
	case "null":
		d.print("null")
	case "boolean":
		d.boolean()
	case "int", "long":
		number := d.long()
		if n.kind == "int" && number != int64(int32(number)) {
			d.fail(fmt.Errorf("%d is too large for an int", number))
		}
		d.out = strconv.AppendInt(d.out, number, 10)
	case "float":
		if data := d.take(4); data != nil {
			printFloat(d, math.Float32frombits(binary.LittleEndian.Uint32(data)))
		}
	case "double":
		if data := d.take(8); data != nil {
			printFloat(d, math.Float64frombits(binary.LittleEndian.Uint64(data)))
		}
	case "string":
		d.text()
	case "bytes":
		d.bytes(n, d.take(d.long()))
	case "fixed":
		d.bytes(n, d.take(int64(n.size)))
	case "enum":
		if i, ok := d.index(n, len(n.symbols)); ok {
			d.name(n.symbols[i])
		}
	case "union":
		if i, ok := d.index(n, len(n.branches)); ok {
			d.branch(n, n.branches[i], depth)
		}
	case "record":
		d.record(n, depth)
	case "array":
		d.print("[")
		d.blocks(n, depth)
		d.print("]")
	case "map":
		d.print("{")
		d.blocks(n, depth)
		d.print("}")
	}
}

func (d *decoder) boolean() {
	data := d.take(1)
	if data == nil {
		return
	}
	if data[0] > 1 {
		d.fail(fmt.Errorf("%d is no boolean", data[0]))
	}
	d.out = strconv.AppendBool(d.out, data[0] == 1)
}

func printFloat[F float32 | float64](d *decoder, number F) {
	switch wide := float64(number); {
	case math.IsNaN(wide):
		d.print(`"NaN"`)
	case math.IsInf(wide, 1):
		d.print(`"Infinity"`)
	case math.IsInf(wide, -1):
		d.print(`"-Infinity"`)
	default:
		digits, _ := json.Marshal(number) // It is finite.
		d.out = append(d.out, digits...)
	}
}

func (d *decoder) text() {
	data := d.take(d.long())
	if !utf8.Valid(data) {
		d.fail(errors.New("a string is not UTF-8"))
	}
	d.out, _ = jsontext.AppendQuote(d.out, data)
}

func (d *decoder) bytes(n *node, data []byte) {
	if d.err != nil {
		return
	}
	switch {
	case n.decimal != nil:
		amount, err := n.decimal.print(data)
		d.fail(err)
		d.print(amount)
	case n.isUUID():
		d.out = fmt.Appendf(d.out, `"%x-%x-%x-%x-%x"`, data[:4], data[4:6], data[6:8], data[8:10], data[10:])
	default:
		d.out = appendCharacters(d.out, data)
	}
}

// appendCharacters writes bytes as Avro's JSON has them: a string with a character for each.
func appendCharacters(out, data []byte) []byte {
	out = append(out, '"')
	for _, b := range data {
		switch short := strings.IndexByte("\"\\\b\f\n\r\t", b); {
		case short >= 0:
			out = append(out, '\\', `"\bfnrt`[short])
		case b < ' ' || b > '~':
			out = fmt.Appendf(out, `\u%04x`, b)
		default:
			out = append(out, b)
		}
	}
	return append(out, '"')
}

func (d *decoder) record(n *node, depth int) {
	d.print("{")
	for i := 0; i < len(n.fields) && d.err == nil; i++ {
		if i > 0 {
			d.print(",")
		}
		d.name(n.fields[i].name)
		d.print(":")
		d.value(n.fields[i].typ, depth+1)
	}
	d.print("}")
}

func (d *decoder) blocks(n *node, depth int) {
	start := len(d.out)
	for count := d.long(); count != 0 && d.err == nil; count = d.long() {
		if count < 0 { // The block's size in bytes follows.
			count = -count
			d.long()
		}
		if count < 0 || count > schema.MaxDecodedBytes {
			d.fail(fmt.Errorf("it claims %d items", uint64(count)))
		}
		for ; count > 0 && d.err == nil; count-- {
			if len(d.out) > start {
				d.print(",")
			}
			if n.kind == "map" {
				d.text()
				d.print(":")
			}
			d.value(n.element, depth+1)
		}
	}
}

func (d *decoder) branch(union, branch *node, depth int) {
	start := len(d.out)
	d.value(branch, depth)
	if d.err == nil && !d.readsBack(union, branch, d.out[start:]) {
		d.out = slices.Insert(d.out, start, []byte("{"+jsontree.NewString(branch.label()).String()+":")...)
		d.print("}")
	}
}

// readsBack reports whether Encode would take a bare value for its branch. It says no once the steps are spent, as a
// named branch is always right.
func (d *decoder) readsBack(union, branch *node, bare []byte) bool {
	mayLookNamed := branch.kind == "map" || len(branch.fields) == 1
	if branch.kind == "null" || union.soleBranch() == branch && !mayLookNamed {
		return true
	}
	d.stepsLeft -= len(bare) / 8
	if d.stepsLeft < 0 {
		return false
	}
	v, err := jsontree.Parse(string(bare))
	if err != nil {
		return false
	}
	e := newEncoder(d.stepsLeft)
	c := e.choose(union, v)
	d.stepsLeft = e.stepsLeft
	return c.err == nil && d.stepsLeft >= 0 && union.branches[c.index] == branch && c.value == v
}
