// Package mirror converts between the types of package api and their generated twins in package lab. Go converts one
// struct to another only if their fields have the same types, which twins that hold other twins do not.
package mirror

import (
	"iter"
	"reflect"
)

// Copy returns a value as its twin type. What needs no conversion, such as bytes, is shared and not copied.
// It panics if the types are not twins.
func Copy[To, From any](from From) (to To) {
	assign(reflect.ValueOf(&to).Elem(), reflect.ValueOf(&from).Elem())
	return to
}

// Result is Copy for the results of a call that can fail.
func Result[To, From any](from From, err error) (To, error) { return Copy[To](from), err }

// Each is Copy for what an iterator yields.
func Each[To, From any](all iter.Seq2[From, error]) iter.Seq2[To, error] {
	return func(yield func(To, error) bool) {
		all(func(from From, err error) bool { return yield(Copy[To](from), err) })
	}
}

func assign(to, from reflect.Value) {
	switch kind := from.Kind(); {
	case from.Type() == to.Type():
		to.Set(from)
	case kind == reflect.Struct:
		for i := range from.NumField() {
			assign(to.Field(i), from.Field(i))
		}
	case from.IsZero():
	case from.CanConvert(to.Type()):
		to.Set(from.Convert(to.Type()))
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		assign(to.Elem(), from.Elem())
	case kind == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			assign(to.Index(i), from.Index(i))
		}
	default:
		to.Set(reflect.MakeMapWithSize(to.Type(), from.Len()))
		for key, value := range from.Seq2() {
			element := reflect.New(to.Type().Elem()).Elem()
			assign(element, value)
			to.SetMapIndex(key.Convert(to.Type().Key()), element)
		}
	}
}
