package schema

import (
	"strings"
	"testing"
)

func TestAFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	for _, saved := range []string{`"é"`, "\ufeff\"é\"", "\xff\xfe\"\x00\xe9\x00\"\x00"} {
		if got, err := ReadFile(strings.NewReader(saved)); got != `"é"` {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
	if _, err := ReadFile(strings.NewReader("\"\xe9\"")); err == nil {
		t.Error("Latin-1 was taken")
	}
	if stem, schemaType := SplitFileName("a.b-value.Schema.JSON"); stem != "a.b-value" || schemaType != "JSON" {
		t.Errorf("got %q, %q", stem, schemaType)
	}
}
