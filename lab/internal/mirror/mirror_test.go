package mirror

import (
	"reflect"
	"testing"
	"time"
)

type (
	word  string
	inner struct{ Word word }
	outer struct {
		At          time.Time
		Pointer     *inner
		Nil, Empty  []inner
		List        []inner
		ByWord      map[word]inner
		NotMeasured *inner
	}

	twinWord  string
	twinInner struct{ Word twinWord }
	twinOuter struct {
		At          time.Time
		Pointer     *twinInner
		Nil, Empty  []twinInner
		List        []twinInner
		ByWord      map[twinWord]twinInner
		NotMeasured *twinInner
	}
)

func TestACopyKeepsEveryValueAndTellsNilFromEmpty(t *testing.T) {
	at := time.Unix(7, 0)
	got := Copy[*twinOuter](&outer{
		At: at, Pointer: &inner{}, Empty: []inner{}, List: []inner{{"a"}, {"b"}}, ByWord: map[word]inner{"c": {"d"}},
	})
	want := &twinOuter{
		At: at, Pointer: &twinInner{}, Empty: []twinInner{}, List: []twinInner{{"a"}, {"b"}},
		ByWord: map[twinWord]twinInner{"c": {"d"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
