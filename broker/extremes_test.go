package broker

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// eachExtreme sets one field of a request at a time to each value at the ends of its type.
func eachExtreme(v reflect.Value, try func()) {
	var extremes []any
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "Version" && field.Name != "UnknownTags" {
				eachExtreme(value, try)
			}
		}
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		largest := int64(math.MaxInt64) >> (64 - v.Type().Bits())
		extremes = []any{-largest - 1, -2, -1, 0, 1, largest}
	case reflect.Bool:
		extremes = []any{!v.Bool()}
	case reflect.String:
		extremes = []any{"", "\x00\n/../\xff", strings.Repeat("a", math.MaxInt16)}
	case reflect.Pointer:
		extremes = []any{reflect.Zero(v.Type()).Interface()}
		if !v.IsNil() {
			eachExtreme(v.Elem(), try)
		}
	case reflect.Slice:
		extremes = []any{reflect.Zero(v.Type()).Interface(), v.Slice(0, 0).Interface(), reflect.AppendSlice(v, v).Interface()}
		if v.Len() > 0 {
			eachExtreme(v.Index(0), try)
		}
	default:
	}
	usual := reflect.ValueOf(v.Interface())
	for _, extreme := range extremes {
		v.Set(reflect.ValueOf(extreme).Convert(v.Type()))
		try()
	}
	v.Set(usual)
}

// Random changes to bytes seldom hit these values, and they are where arithmetic goes wrong.
func TestNoExtremeValueBreaksAHandler(t *testing.T) {
	for _, a := range new(Broker).apis() {
		if !a.public() {
			continue
		}
		t.Run(a.key.Name(), func(t *testing.T) {
			inBubble(t, 1, smallNode, func(f *fixture) {
				f.create([]int32{1})
				f.produce(1, 0, 10)
				f.furnishCoordinators()
				for _, version := range []int16{a.minVersion, a.maxVersion} {
					req := sample(a, version)
					eachExtreme(reflect.ValueOf(req).Elem(), func() { f.exchange(1, f.withTopicID(unsized(req))) })
				}
				do[*kmsg.ListGroupsResponse](f.dial(1), &kmsg.ListGroupsRequest{})
			})
		})
	}
}
