package protocol

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachKeyComesOnceInItsFirstPlace(t *testing.T) {
	var got []string
	for item, repeated := range Distinct([]string{"b", "a", "B", "c", "b"}, strings.ToLower) {
		got = append(got, fmt.Sprint(item, " ", repeated))
	}
	if want := "b true, a false, c false"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
