package httpapi

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

// parameters read a query: each name has a function that takes one of its values.
type parameters map[string]func(text string) error

// read refuses a name that is not listed, as a misspelt filter would otherwise match everything.
func (p parameters) read(query url.Values, order ...string) error {
	for name, values := range query {
		take, known := p[name]
		if !known {
			rest := slices.DeleteFunc(slices.Sorted(maps.Keys(p)), func(n string) bool { return slices.Contains(order, n) })
			return refusal.Invalidf("there is no parameter %q; choose from %s", name, strings.Join(append(order, rest...), ", "))
		}
		for _, text := range values {
			if err := take(text); err != nil {
				return refusal.Invalidf("%s must be %v, not %q", name, err, text)
			}
		}
	}
	return nil
}

func intoNumber[T int | int32 | int64](n *T) func(string) error {
	return func(text string) error {
		parsed, err := strconv.ParseInt(text, 10, 64)
		if *n = T(parsed); err != nil || parsed < 0 || int64(*n) != parsed {
			return errors.New("a number from 0 up")
		}
		return nil
	}
}

// intoFlag takes a bare name for true.
func intoFlag(b *bool) func(string) error {
	return func(text string) (err error) {
		if *b, err = strconv.ParseBool(cmp.Or(text, "true")); err != nil {
			return errors.New("true or false")
		}
		return nil
	}
}

func intoDuration(d *time.Duration) func(string) error {
	return func(text string) error {
		if (*api.Duration)(d).UnmarshalText([]byte(text)) != nil || *d < 0 {
			return errors.New("a duration, such as 500ms, 5m or 2d")
		}
		return nil
	}
}

func intoText(s *string) func(string) error {
	return func(text string) error {
		*s = text
		return nil
	}
}
