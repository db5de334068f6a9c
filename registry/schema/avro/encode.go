package avro

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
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

// Encode takes a union's value with or without the name of its branch, and fills in defaults. It refuses a value that
// it would have to change; only a fraction may become the nearest float or double.
func (s *Schema) Encode(document []byte) ([]byte, error) {
	v, err := jsontree.Parse(string(document))
	if err != nil {
		return nil, err
	}
	// The tree keeps only the last value of a key that is given twice, and has U+FFFD for half of a surrogate pair.
	if _, err := jsontext.NewDecoder(bytes.NewBuffer(document)).ReadValue(); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	e := newEncoder(stepsFor(len(document)))
	if s.root.kind == "bytes" { // Serializers write these bare, with no length.
		return e.bytesOf(s.root, v)
	}
	out, err := e.append([]byte{}, s.root, v)
	if e.stepsLeft < 0 {
		return nil, errNoStepsLeft
	}
	return out, err
}

// stepsFor bounds the work on one record, which nested unions and defaults could make far larger than the record.
func stepsFor(inputBytes int) int { return 1<<20 + 16*inputBytes }

var (
	errNoStepsLeft = errors.New("the schema has too many unions or defaults to try")
	errTooDeep     = fmt.Errorf("it is nested more than %d deep", schema.MaxDepth)
)

type encoder struct {
	stepsLeft, depth int
	inDefault        bool // A schema spells its defaults by their plain types, and names no branches.
	chosen           map[unionValue]choice
}

func newEncoder(steps int) *encoder {
	return &encoder{stepsLeft: steps, chosen: map[unionValue]choice{}}
}

// misfitError says where in a document a value does not fit.
type misfitError struct {
	place string // Such as .lines[0].price
	steps int    // Of the place.
	cause error
}

func (m *misfitError) Error() string {
	return fmt.Sprintf("field %.300s: %v", strings.TrimPrefix(m.place, "."), m.cause)
}

// within puts a step before the place of an error.
func within(step string, err error) error {
	if inner, ok := errors.AsType[*misfitError](err); ok {
		return &misfitError{step + inner.place, inner.steps + 1, inner.cause}
	}
	return &misfitError{step, 1, err}
}

// wrongTypeError is printed only on demand, since a union may try many branches with a large value.
type wrongTypeError struct {
	typ   *node
	value *jsontree.Value
}

func (w wrongTypeError) Error() string {
	return fmt.Sprintf("%.60s is no %.200s", w.value, describe(w.typ))
}

func appendSized[T string | []byte](out []byte, data T) []byte {
	return append(binary.AppendVarint(out, int64(len(data))), data...)
}

func (e *encoder) append(out []byte, n *node, v *jsontree.Value) ([]byte, error) {
	e.stepsLeft -= 1 + len(v.Text)/64
	switch {
	case e.stepsLeft < 0:
		return nil, errNoStepsLeft
	case len(out) > schema.MaxDecodedBytes:
		return nil, errors.New("it would be larger than 16 MiB")
	case n.kind == "null" && v.Is(jsontree.Null):
		return out, nil
	case n.kind == "boolean" && v.IsBool(true):
		return append(out, 1), nil
	case n.kind == "boolean" && v.IsBool(false):
		return append(out, 0), nil
	case n.kind == "int", n.kind == "long":
		number, err := wholeNumberOf(n, v)
		return binary.AppendVarint(out, number), err
	case n.kind == "float", n.kind == "double":
		return appendFloat(out, n, v)
	case n.kind == "string" && v.Is(jsontree.String):
		return appendSized(out, v.Text), nil
	case n.kind == "bytes":
		data, err := e.bytesOf(n, v)
		return appendSized(out, data), err
	case n.kind == "fixed":
		data, err := e.bytesOf(n, v)
		return append(out, data...), err
	case n.kind == "enum" && v.Is(jsontree.String):
		if i := slices.Index(n.symbols, v.Text); i >= 0 {
			return binary.AppendVarint(out, int64(i)), nil
		}
		return nil, fmt.Errorf("%.60s is no symbol of %s; choose from %.200s", v, n.name, strings.Join(n.symbols, ", "))
	case n.kind == "union":
		c := e.choose(n, v)
		return append(binary.AppendVarint(out, int64(c.index)), c.encoded...), c.err
	case n.kind == "array" && v.Is(jsontree.Array):
		return e.appendArray(out, n, v.Items())
	case n.kind == "map" && v.Is(jsontree.Object):
		return e.appendMap(out, n, v)
	case n.kind == "record" && v.Is(jsontree.Object):
		return e.appendRecord(out, n, v)
	}
	return nil, wrongTypeError{n, v}
}

// appendInner is append for what a record, an array or a map holds.
func (e *encoder) appendInner(out []byte, n *node, v *jsontree.Value) ([]byte, error) {
	if e.depth >= schema.MaxDepth {
		return nil, errTooDeep
	}
	e.depth++
	defer func() { e.depth-- }()
	return e.append(out, n, v)
}

func (e *encoder) appendArray(out []byte, n *node, items []*jsontree.Value) (_ []byte, err error) {
	if len(items) > 0 {
		out = binary.AppendVarint(out, int64(len(items)))
	}
	for i, item := range items {
		if out, err = e.appendInner(out, n.element, item); err != nil {
			return nil, within(fmt.Sprintf("[%d]", i), err)
		}
	}
	return append(out, 0), nil
}

func (e *encoder) appendMap(out []byte, n *node, v *jsontree.Value) (_ []byte, err error) {
	if len(v.Keys()) > 0 {
		out = binary.AppendVarint(out, int64(len(v.Keys())))
	}
	for _, key := range v.Keys() {
		if out, err = e.appendInner(appendSized(out, key), n.element, v.Get(key)); err != nil {
			return nil, within("."+key, err)
		}
	}
	return append(out, 0), nil
}

func (e *encoder) appendRecord(out []byte, n *node, v *jsontree.Value) (_ []byte, err error) {
	e.stepsLeft -= len(n.fields) / 64
	given := make([]*jsontree.Value, len(n.fields))
	for _, key := range v.Keys() {
		switch i, known := n.fieldIndex[key]; {
		case !known && !e.inDefault:
			return nil, fmt.Errorf("%s has no field %.60q", n.name, key)
		case known && given[i] != nil:
			return nil, fmt.Errorf("the field %s is given twice, by way of an alias", n.fields[i].name)
		case known:
			given[i] = v.Get(key)
		}
	}
	for i, f := range n.fields {
		if given[i] != nil {
			out, err = e.appendInner(out, f.typ, given[i])
		} else {
			out, err = e.appendDefault(out, f)
		}
		if err != nil {
			return nil, within("."+f.name, err)
		}
	}
	return out, nil
}

func (e *encoder) appendDefault(out []byte, f field) ([]byte, error) {
	fallback := f.source.Get("default")
	if fallback == nil {
		if i := slices.IndexFunc(f.typ.branches, func(b *node) bool { return b.kind == "null" }); i >= 0 {
			e.stepsLeft--
			return binary.AppendVarint(out, int64(i)), nil
		}
		return nil, errors.New("it is missing, and has no default")
	}
	was := e.inDefault
	e.inDefault = true
	out, err := e.appendInner(out, f.typ, fallback)
	e.inDefault = was
	if err != nil && !was {
		return nil, fmt.Errorf("it is missing, and its default does not fit: %s", err.Error())
	}
	return out, err
}

func wholeNumberOf(n *node, v *jsontree.Value) (number int64, err error) {
	unit, isTime := n.timeUnit()
	switch {
	case v.Is(jsontree.String) && isTime:
		number, err = unit.parse(v.Text)
	case v.Is(jsontree.Number):
		var ok bool
		if number, ok = parseWhole(v.Text); !ok {
			err = wrongTypeError{n, v}
		}
	default:
		err = wrongTypeError{n, v}
	}
	if err == nil && n.kind == "int" && number != int64(int32(number)) {
		err = fmt.Errorf("%s is too large for an int", v)
	}
	return number, err
}

func isWrittenWhole(v *jsontree.Value) bool {
	return v.Is(jsontree.Number) && !strings.ContainsAny(v.Text, ".eE")
}

// bits is the width of a float or a double.
func (n *node) bits() int {
	if n.kind == "float" {
		return 32
	}
	return 64
}

// nearest is the float or double that is nearest to a number, and whether that stands for the number as it is written.
func nearest(n *node, text string) (number float64, same bool, _ error) {
	bits := n.bits()
	number, err := strconv.ParseFloat(text, bits)
	if err != nil {
		return 0, false, fmt.Errorf("%.60s is too large for a %s", text, n.kind)
	}
	same = sameAmount(text, strconv.FormatFloat(number, 'e', -1, bits)) || text == strconv.FormatFloat(number, 'f', 0, 64)
	return number, same, nil
}

func appendFloat(out []byte, n *node, v *jsontree.Value) ([]byte, error) {
	var number float64
	switch {
	case v.Str() == "NaN":
		number = math.Float64frombits(schema.QuietNaN)
	case slices.Contains([]string{"Infinity", "INF", "Inf"}, v.Str()):
		number = math.Inf(1)
	case slices.Contains([]string{"-Infinity", "-INF", "-Inf"}, v.Str()):
		number = math.Inf(-1)
	case v.Is(jsontree.Number):
		near, _, err := nearest(n, v.Text)
		if err != nil {
			return nil, err
		}
		if err := schema.CheckRounding(v.Text, n.bits()); err != nil {
			return nil, err
		}
		number = near
	default:
		return nil, wrongTypeError{n, v}
	}
	if n.kind == "float" {
		return binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(number))), nil
	}
	return binary.LittleEndian.AppendUint64(out, math.Float64bits(number)), nil
}

// bytesOf reads a value of the type bytes or fixed.
func (e *encoder) bytesOf(n *node, v *jsontree.Value) ([]byte, error) {
	switch {
	case n.decimal != nil && (v.Is(jsontree.Number) || v.Is(jsontree.String) && !e.inDefault):
		return n.decimal.bytesOf(n, v.Text)
	case !v.Is(jsontree.String):
		return nil, wrongTypeError{n, v}
	case n.isUUID() && len(v.Text) == len("00000000-0000-0000-0000-000000000000"):
		if data, err := hex.DecodeString(strings.ReplaceAll(v.Text, "-", "")); err == nil && len(data) == n.size {
			return data, nil
		}
	}
	if n.isUUID() && utf8.RuneCountInString(v.Text) != n.size {
		return nil, fmt.Errorf("%.60s is no UUID", v)
	}
	data := []byte{}
	for _, r := range v.Text {
		if r > math.MaxUint8 {
			return nil, fmt.Errorf(`%q is no byte; write each as a character from \u0000 to \u00ff`, r)
		}
		data = append(data, byte(r))
	}
	if n.kind == "fixed" && len(data) != n.size {
		return nil, fmt.Errorf("it has %d bytes, and %s takes %d", len(data), n.name, n.size)
	}
	return data, nil
}
