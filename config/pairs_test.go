package config

import (
	"maps"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := ParsePairs([]string{"retention.ms=1", " retention.ms = 2 ", "cleanup.policy=[compact,delete]", "a=b=c", "empty="})
	want := map[string]string{"retention.ms": "2", "cleanup.policy": "compact,delete", "a": "b=c", "empty": ""}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestParseNamesThePairWithoutAValue(t *testing.T) {
	if _, err := ParsePairs([]string{"a=1", "retention.ms"}); err == nil || !strings.HasSuffix(err.Error(), `not "retention.ms"`) {
		t.Errorf("got %v", err)
	}
}
