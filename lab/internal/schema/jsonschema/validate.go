package jsonschema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/minikafka/minikafka/lab/internal/schema"
	"github.com/minikafka/minikafka/lab/internal/schema/jsontree"
)

// budget bounds one check or comparison, which nested alternatives could make exponential.
type budget struct {
	stepsLeft, depth int
	spent            bool
}

func budgetFor(inputBytes int) budget { return budget{stepsLeft: 200_000 + 2*inputBytes} }

// enter must be followed by leave.
func (b *budget) enter() bool {
	b.stepsLeft, b.depth = b.stepsLeft-1, b.depth+1
	b.spent = b.spent || b.stepsLeft < 0 || b.depth > 10*schema.MaxDepth
	return !b.spent
}

func (b *budget) leave() { b.depth-- }

// Decode only takes out the spaces: a record is shown even if it does not fit.
func (s *Schema) Decode(payload []byte) ([]byte, error) {
	document, err := jsontree.Parse(string(payload))
	if err != nil {
		return nil, err
	}
	return []byte(document.String()), nil
}

// Encode checks a document. It passes over format, and patterns that RE2 cannot run.
func (s *Schema) Encode(text []byte) ([]byte, error) {
	document, err := jsontree.Parse(string(text))
	if err != nil {
		return nil, err
	}
	v := validator{budgetFor(len(text))}
	if err = v.check(s.root, document); v.spent {
		err = errors.New("the schema has too many alternatives to check")
	}
	return []byte(document.String()), err
}

type validator struct{ budget }

// misfitError is a value that does not fit, with the way to it.
type misfitError struct{ path, reason string }

func (e *misfitError) Error() string {
	if e.path == "" {
		return e.reason
	}
	return "field " + strings.TrimPrefix(e.path, ".") + ": " + e.reason
}

func misfitf(format string, args ...any) error {
	return &misfitError{reason: fmt.Sprintf(format, args...)}
}

func under(step string, err error) error {
	if e, ok := errors.AsType[*misfitError](err); ok {
		e.path = step + e.path
	}
	return err
}

func hasType(v *value, name string) bool {
	number, isNumber := numberOf(v)
	return name == string(v.Kind) || name == "integer" && isNumber && number == math.Trunc(number)
}

// identity is the same for equal values.
func identity(v *value) string {
	if number, isNumber := numberOf(v); isNumber && math.Abs(number) < 1<<53 {
		return fmt.Sprint(number)
	}
	return v.Sorted()
}

// choices are the values of enum or const. They are nil if the schema has neither.
func (n *node) choices() []*value {
	if only := n.Get("const"); only != nil {
		return []*value{only}
	}
	return n.Get("enum").Items()
}

func (c *validator) check(n *node, v *value) error {
	defer c.leave()
	switch {
	case !c.enter():
		return misfitf("it was not checked")
	case n == nil:
		return nil
	case n.IsBool(false):
		return misfitf("the schema does not allow it")
	case n.types != nil && !slices.ContainsFunc(n.types, func(name string) bool { return hasType(v, name) }):
		return misfitf("it must be of the type %s, not %s", strings.Join(n.types, " or "), v.Kind)
	}
	if choices := n.choices(); choices != nil {
		if own := identity(v); !slices.ContainsFunc(choices, func(c *value) bool { return identity(c) == own }) {
			return misfitf("%.60s is not one of %.200s", v, jsontree.NewArray(choices...))
		}
	}
	var err error
	switch v.Kind {
	case jsontree.Number:
		err = checkNumber(n, v)
	case jsontree.String:
		if err = checkSize(n, "Length", utf8.RuneCountInString(v.Text)); n.pattern != nil && !n.pattern.MatchString(v.Text) {
			err = misfitf("%.60s does not match the pattern %s", v, n.pattern)
		}
	case jsontree.Array:
		err = cmp.Or(checkSize(n, "Items", len(v.Items())), c.checkItems(n, v))
	case jsontree.Object:
		err = cmp.Or(checkSize(n, "Properties", len(v.Keys())), checkRequired(n, v), c.checkProperties(n, v))
	}
	if err != nil {
		return err
	}
	if err := c.checkCombined(n, v); err != nil {
		return err
	}
	return c.checkUnevaluated(n, v)
}

func (c *validator) checkCombined(n *node, v *value) error {
	all := append(slices.Clone(n.lists["allOf"]), n.one["$ref"])
	if condition := n.one["if"]; condition != nil && c.check(condition, v) == nil {
		all = append(all, n.one["then"])
	} else if condition != nil {
		all = append(all, n.one["else"])
	}
	for _, part := range all {
		if err := c.check(part, v); err != nil {
			return err
		}
	}
	for _, key := range []string{"anyOf", "oneOf"} {
		fits, last := 0, error(nil)
		for _, branch := range n.lists[key] {
			if err := c.check(branch, v); err == nil {
				fits++
			} else {
				last = err
			}
		}
		if fits == 0 && last != nil {
			return misfitf("it fits no branch of %s; as to the last, %.300s", key, last.Error())
		} else if fits > 1 && key == "oneOf" {
			return misfitf("it fits %d branches of oneOf", fits)
		}
	}
	if not := n.one["not"]; not != nil && c.check(not, v) == nil {
		return misfitf(`it fits the schema under "not"`)
	}
	return nil
}

func checkSize(n *node, of string, size int) error {
	if least, set := n.number("min" + of); set && float64(size) < least {
		return misfitf("its size is %d, and min%s is %v", size, of, least)
	}
	if most, set := n.number("max" + of); set && float64(size) > most {
		return misfitf("its size is %d, and max%s is %v", size, of, most)
	}
	return nil
}

func checkNumber(n *node, v *value) error {
	number, _ := numberOf(v)
	isSet := func(flag string) bool { return n.Get(flag).IsBool(true) }
	for key, breaks := range map[string]func(float64) bool{
		"minimum":          func(b float64) bool { return number < b || number == b && isSet("exclusiveMinimum") },
		"maximum":          func(b float64) bool { return number > b || number == b && isSet("exclusiveMaximum") },
		"exclusiveMinimum": func(b float64) bool { return number <= b },
		"exclusiveMaximum": func(b float64) bool { return number >= b },
		"multipleOf":       func(b float64) bool { return !divides(b, number) },
	} {
		if bound, set := n.number(key); set && breaks(bound) {
			return misfitf("it is %v, and %s is %v", number, key, bound)
		}
	}
	return nil
}

// divides works in decimal, in which 0.01 divides 0.07.
func divides(divisor, number float64) bool {
	exact := func(f float64) *big.Rat {
		r, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
		return r
	}
	d, n := exact(divisor), exact(number)
	return divisor == number || d != nil && n != nil && d.Sign() != 0 && n.Quo(n, d).IsInt()
}

func (c *validator) checkItems(n *node, v *value) error {
	seen, contained := map[string]bool{}, 0.0
	for i, item := range v.Items() {
		if err := c.check(n.item(i), item); err != nil {
			return under(fmt.Sprintf("[%d]", i), err)
		}
		if n.Get("uniqueItems").IsBool(true) {
			if seen[identity(item)] = true; len(seen) <= i {
				return misfitf("it has %.60s twice", item)
			}
		}
		if n.one["contains"] != nil && c.check(n.one["contains"], item) == nil {
			contained++
		}
	}
	least, hasLeast := n.number("minContains")
	most, hasMost := n.number("maxContains")
	if n.one["contains"] != nil && (contained < least || !hasLeast && contained == 0 || hasMost && contained > most) {
		return misfitf(`%v of its items fit "contains"`, contained)
	}
	return nil
}

func checkRequired(n *node, v *value) error {
	required := stringsOf(n.Get("required"))
	for _, name := range slices.Sorted(maps.Keys(n.needs)) {
		if v.Get(name) != nil {
			required = append(required, n.needs[name]...)
		}
	}
	for _, name := range required {
		if v.Get(name) == nil {
			return under("."+name, misfitf("it is required"))
		}
	}
	return nil
}

func (c *validator) checkProperties(n *node, v *value) error {
	for _, name := range v.Keys() {
		err := c.check(n.one["propertyNames"], jsontree.NewString(name))
		for _, rule := range n.governing(name) {
			err = cmp.Or(err, c.check(rule, v.Get(name)))
		}
		if err = cmp.Or(under("."+name, err), c.check(n.named["dependentSchemas"][name], v)); err != nil {
			return err
		}
	}
	return nil
}
