package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// rule narrows the values that a key's type allows. The zero rule allows them all.
type rule struct {
	bounded  bool
	min, max int64
	choices  []string // For a list, these apply to each item.
	anyCase  bool

	accepts func(value string) bool // For what the fields above cannot say.
	phrase  string                  // What accepts allows.
}

var anything rule

func atLeast(least int64) rule       { return between(least, math.MaxInt64) }
func between(least, most int64) rule { return rule{bounded: true, min: least, max: most} }
func oneOf(choices ...string) rule   { return rule{choices: choices} }
func anyCase(choices ...string) rule { return rule{choices: choices, anyCase: true} }

var (
	gzipLevel = rule{phrase: "-1, or a whole number from 1 to 9", accepts: func(value string) bool {
		level, _ := strconv.Atoi(value)
		return level == -1 || 1 <= level && level <= 9
	}}
	notZero = rule{phrase: "a whole number above 0, or -1 for no limit", accepts: func(value string) bool {
		return value != "0"
	}}
	aboveZero = rule{phrase: "a number above 0", accepts: func(value string) bool {
		number, _ := strconv.ParseFloat(value, 64)
		return number > 0
	}}
	loadFactor = rule{phrase: "a number above 0 and up to 1", accepts: func(value string) bool {
		number, _ := strconv.ParseFloat(value, 64)
		return number > 0 && number <= 1
	}}
	offsetReset = rule{phrase: "latest, earliest, or by_duration:PT1H and the like", accepts: func(value string) bool {
		_, ok := parseOffsetReset(value)
		return ok
	}}
	notEmpty = rule{phrase: "at least one value", accepts: func(value string) bool { return value != "" }}
	replicas = rule{phrase: "* or a list of PARTITION:BROKER", accepts: func(value string) bool {
		matched, _ := regexp.MatchString(`^(\*|\d+:\d+(,\d+:\d+)*)?$`, value)
		return matched
	}}
)

// parse checks a value, and returns it as Kafka prints it: " TRUE " is true, and "a, b" is a,b.
func (k *key) parse(value string) (string, error) {
	parsed, ok := k.parseType(strings.TrimSpace(value))
	if !ok || k.rule.accepts != nil && !k.rule.accepts(parsed) {
		return "", errors.New("expected " + k.allowed() + hint(k.kind, value))
	}
	return parsed, nil
}

func (k *key) parseType(value string) (string, bool) {
	switch k.kind {
	case TypeBoolean:
		value = strings.ToLower(value)
		return value, value == "true" || value == "false"
	case TypeShort, TypeInt, TypeLong:
		number, err := strconv.ParseInt(value, 10, 64)
		least, most := k.bounds()
		return strconv.FormatInt(number, 10), err == nil && least <= number && number <= most
	case TypeDouble:
		number, err := strconv.ParseFloat(value, 64)
		inRange := !k.rule.bounded || float64(k.rule.min) <= number && number <= float64(k.rule.max)
		return formatDouble(number), err == nil && inRange && !math.IsNaN(number) && !math.IsInf(number, 0)
	case TypeList:
		items := splitList(value)
		bad := slices.ContainsFunc(items, func(item string) bool { return item == "" || !k.rule.offers(item) })
		return strings.Join(items, ","), !bad
	default:
		return value, k.rule.offers(value)
	}
}

func (r *rule) offers(value string) bool {
	return r.choices == nil || slices.ContainsFunc(r.choices, func(choice string) bool {
		return choice == value || r.anyCase && strings.EqualFold(choice, value)
	})
}

// bounds are the rule's, narrowed to what the type holds.
func (k *key) bounds() (least, most int64) {
	switch k.kind {
	case TypeShort:
		least, most = math.MinInt16, math.MaxInt16
	case TypeInt:
		least, most = math.MinInt32, math.MaxInt32
	default:
		least, most = math.MinInt64, math.MaxInt64
	}
	if k.rule.bounded {
		return max(least, k.rule.min), min(most, k.rule.max)
	}
	return least, most
}

// allowed says in words which values parse accepts.
func (k *key) allowed() string {
	if k.rule.phrase != "" {
		return k.rule.phrase
	}
	switch k.kind {
	case TypeBoolean:
		return "true or false"
	case TypeShort, TypeInt, TypeLong, TypeDouble:
		return k.allowedNumbers()
	case TypeList:
		if k.rule.choices == nil {
			return "values with commas between them"
		}
		return "a list out of " + strings.Join(k.rule.choices, ", ")
	default:
		if k.rule.choices == nil {
			return "any text"
		}
		return "one of " + strings.Join(k.rule.choices, ", ")
	}
}

func (k *key) allowedNumbers() string {
	noun := "a whole number"
	if k.kind == TypeDouble {
		noun = "a number"
	}
	switch least, most := k.bounds(); {
	case least == math.MinInt64:
		return noun
	case most == math.MaxInt64:
		return fmt.Sprintf("%s, at least %d", noun, least)
	default:
		return fmt.Sprintf("%s from %d to %d", noun, least, most)
	}
}

// hint names the usual reasons why a value that looks right to a person is not one.
func hint(kind Type, value string) string {
	value = strings.TrimSpace(value)
	whole := kind == TypeShort || kind == TypeInt || kind == TypeLong
	switch {
	case strings.Contains(value, "#"):
		return " (a comment needs a line of its own)"
	case strings.ContainsAny(value, `"'“”`):
		return " (without quotes)"
	case whole && strings.ContainsAny(value, "0123456789") && strings.Trim(value, "+-0123456789") != "",
		whole && strings.ContainsAny(value, ",._ "):
		return " (digits only, with no unit or separator)"
	default:
		return ""
	}
}

// splitList returns the items of a list, trimmed and without repeats.
func splitList(value string) []string {
	if strings.TrimSpace(value) == "" {
		return nil
	}
	var items []string
	seen := map[string]bool{}
	for item := range strings.SplitSeq(value, ",") {
		item = strings.TrimSpace(item)
		if !seen[item] {
			seen[item] = true
			items = append(items, item)
		}
	}
	return items
}

// formatDouble prints a number as Java does: 1.0, 0.25, 1.0E-4.
func formatDouble(number float64) string {
	format := byte('E')
	if size := math.Abs(number); size == 0 || 1e-3 <= size && size < 1e7 {
		format = 'f'
	}
	digits, exponent, scientific := strings.Cut(strconv.FormatFloat(number, format, -1, 64), "E")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if !scientific {
		return digits
	}
	power, _ := strconv.Atoi(exponent)
	return digits + "E" + strconv.Itoa(power)
}
