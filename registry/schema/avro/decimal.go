package avro

// A decimal is stored as a whole number in two's complement, and its scale says where the point goes: 03e7 with the
// scale 2 is 9.99.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// maxDigits bounds a decimal's digits and its scale.
const maxDigits = 1000

type decimal struct {
	precision, scale int
	ownScale         bool // A big-decimal stores the scale with each value.
}

// decimalOf is nil for any other type. Unlike Java it does without a precision, as an amount must never pass for text.
func decimalOf(n *node) *decimal {
	switch {
	case n.kind == "bytes" && n.logicalType() == "big-decimal":
		return &decimal{precision: maxDigits, ownScale: true}
	case n.kind != "bytes" && n.kind != "fixed", n.logicalType() != "decimal":
		return nil
	}
	d := &decimal{precision: maxDigits}
	if given := n.source.Get("precision"); given != nil {
		if precision, err := strconv.Atoi(given.Text); err == nil && precision > 0 {
			d.precision = min(precision, maxDigits)
		}
	}
	if given := n.source.Get("scale"); given != nil {
		d.scale, _ = strconv.Atoi(given.Text)
	}
	return d
}

// amount is digits / 10^scale.
type amount struct {
	digits string // With a sign if it is negative.
	scale  int
}

// parseAmount reads a number such as -9.99 or 1e3.
func parseAmount(text string) (_ amount, ok bool) {
	mantissa, power, hasPower := strings.Cut(strings.ToLower(text), "e")
	exponent, err := strconv.ParseInt(power, 10, 16)
	whole, fraction, _ := strings.Cut(mantissa, ".")
	sign := ""
	if rest, negative := strings.CutPrefix(whole, "-"); negative {
		sign, whole = "-", rest
	}
	digits := whole + fraction
	if hasPower && err != nil || digits == "" || strings.Trim(digits, "0123456789") != "" {
		return amount{}, false
	}
	digits = strings.TrimLeft(digits, "0")
	if digits == "" {
		sign, digits = "", "0"
	}
	return amount{sign + digits, len(fraction) - int(exponent)}, true
}

// digitsAt gives the digits for another scale, unless that would drop some.
func (a amount) digitsAt(scale int) (_ string, exact bool) {
	switch {
	case a.digits == "0":
		return "0", true
	case scale >= a.scale:
		return a.digits + strings.Repeat("0", scale-a.scale), true
	}
	return strings.CutSuffix(a.digits, strings.Repeat("0", a.scale-scale))
}

func sameAmount(first, second string) bool {
	a, isA := parseAmount(first)
	b, isB := parseAmount(second)
	digits, exact := a.digitsAt(b.scale)
	return isA && isB && exact && digits == b.digits
}

// parseWhole takes 1.0 and 1e3 too.
func parseWhole(text string) (_ int64, ok bool) {
	a, isAmount := parseAmount(text)
	digits, exact := a.digitsAt(0)
	number, err := strconv.ParseInt(digits, 10, 64)
	return number, isAmount && exact && err == nil
}

func (a amount) String() string {
	digits, negative := strings.CutPrefix(a.digits, "-")
	if a.scale < 0 {
		digits += "e" + strconv.Itoa(-a.scale)
	} else if a.scale > 0 {
		digits = strings.Repeat("0", max(a.scale+1-len(digits), 0)) + digits
		digits = digits[:len(digits)-a.scale] + "." + digits[len(digits)-a.scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

var errLongDecimal = fmt.Errorf("a decimal has more than %d digits", maxDigits)

func (d *decimal) print(data []byte) (string, error) {
	scale := int64(d.scale)
	if d.ownScale {
		inner := decoder{rest: data}
		data = inner.take(inner.long())
		scale = inner.long()
		if inner.err != nil || len(inner.rest) > 0 {
			return "", errors.New("a big-decimal is not an amount and a scale")
		}
	}
	if len(data) > maxDigits || scale > maxDigits || scale < -maxDigits {
		return "", errLongDecimal
	}
	number := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		number.Sub(number, wrapAt(len(data)))
	}
	return amount{number.String(), int(scale)}.String(), nil
}

// wrapAt is what two's complement adds to a negative number.
func wrapAt(sizeBytes int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*sizeBytes)) }

func (d *decimal) bytesOf(n *node, text string) ([]byte, error) {
	a, ok := parseAmount(text)
	if !ok {
		return nil, fmt.Errorf("%.60q is no decimal; write its amount, such as 9.99", text)
	}
	scale := d.scale
	if d.ownScale {
		scale = a.scale
	}
	if scale > maxDigits || scale < -maxDigits || n.size > maxDigits {
		return nil, errLongDecimal
	}
	digits, exact := a.digitsAt(scale)
	if !exact {
		return nil, fmt.Errorf("%.60s has more digits after the point than the decimal's scale of %d", text, scale)
	}
	if len(strings.TrimPrefix(digits, "-")) > d.precision {
		return nil, fmt.Errorf("%.60s is too large for a decimal of %d digits, %d of them after the point",
			text, d.precision, scale)
	}
	number, _ := new(big.Int).SetString(digits, 10)
	size := sizeOf(number)
	if n.kind == "fixed" {
		if size > n.size {
			return nil, fmt.Errorf("%.60s is too large for the %d bytes of %s", text, n.size, n.name)
		}
		size = n.size
	}
	data := number.Mod(number, wrapAt(size)).FillBytes(make([]byte, size))
	if d.ownScale {
		return binary.AppendVarint(appendSized(nil, data), int64(scale)), nil
	}
	return data, nil
}

// sizeOf is the fewest bytes that hold a number and its sign.
func sizeOf(number *big.Int) int {
	if number.Sign() < 0 {
		number = new(big.Int).Not(number)
	}
	return number.BitLen()/8 + 1
}
