package httpapi

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/refusal"
)

// readQuery reads the query into the fields of a struct that have a tag such as `query:"name"`. A list or a map takes
// its parameter several times. With `query:"name,commas"`, commas separate the values too. With `enum:"a,b"`, no other
// values are taken. An unknown name is refused, as a misspelt filter would otherwise match everything.
func readQuery[T any](r request) (T, error) {
	var query T
	var names []string
	unread := r.http.URL.Query()
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		name, option, _ := strings.Cut(field.Tag.Get("query"), ",")
		if name == "" {
			continue
		}
		names = append(names, name)
		texts := unread[name]
		delete(unread, name)
		if option == "commas" && texts != nil {
			texts = strings.Split(strings.Join(texts, ","), ",")
		}
		for _, text := range texts {
			if enum := field.Tag.Get("enum"); enum != "" && !slices.Contains(strings.Split(enum, ","), text) {
				return query, mustBe(name, strings.ReplaceAll(enum, ",", " or "), text)
			}
			if err := setParameter(reflect.ValueOf(&query).Elem().FieldByIndex(field.Index), name, text); err != nil {
				return query, err
			}
		}
	}
	if unknown := slices.Sorted(maps.Keys(unread)); len(unknown) > 0 {
		return query, refusal.Invalidf("there is no parameter %q; choose from %s", unknown[0], strings.Join(names, ", "))
	}
	return query, nil
}

// setParameter stores one value of a parameter in its field.
func setParameter(field reflect.Value, name, text string) error {
	switch target := field.Addr().Interface().(type) {
	case *string:
		*target = text
	case *bool:
		on, err := strconv.ParseBool(cmp.Or(text, "true")) // A bare name means true.
		if err != nil {
			return mustBe(name, "true or false", text)
		}
		*target = on
	case *int, *int32, *int64:
		number, err := strconv.ParseInt(text, 10, field.Type().Bits())
		if err != nil || number < 0 {
			return mustBe(name, "a number from 0 up", text)
		}
		field.SetInt(number)
	case *api.Duration:
		if err := target.UnmarshalText([]byte(text)); err != nil || *target < 0 {
			return mustBe(name, "a duration, such as 500ms, 5m or 2d", text)
		}
	case *map[string]string:
		pairs, err := config.ParsePairs([]string{text})
		if err != nil {
			return refusal.Invalidf("%s: %v", name, err)
		}
		if *target == nil {
			*target = map[string]string{}
		}
		maps.Copy(*target, pairs)
	default:
		return setParameter(newElement(field), name, text)
	}
	return nil
}

// newElement makes room for one more value in a list, or behind a pointer.
func newElement(field reflect.Value) reflect.Value {
	switch field.Kind() {
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return field.Elem()
	case reflect.Slice:
		field.Set(reflect.Append(field, reflect.Zero(field.Type().Elem())))
		return field.Index(field.Len() - 1)
	}
	panic(fmt.Sprintf("a query parameter cannot be a %s", field.Type()))
}

func mustBe(name, wanted, text string) error {
	return refusal.Invalidf("%s must be %s, not %q", name, wanted, text)
}
