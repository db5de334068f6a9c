// Package schematest holds the checks that every format must pass.
package schematest

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/registry/schema"
)

// Format is a format's Parse.
type Format func(string, []schema.Import) (schema.Schema, error)

// Must parses a text that is known to be good.
func (parse Format) Must(t testing.TB, text string, imports ...schema.Import) schema.Schema {
	t.Helper()
	s, err := parse(text, imports)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

// Refuses wants each text to be refused with the words that it maps to.
func (parse Format) Refuses(t *testing.T, texts map[string]string) {
	t.Helper()
	for text, words := range texts {
		if _, err := parse(text, nil); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.100s: got %.200v, want %q", text, err, words)
		}
	}
}

// Judges takes rows of a writer, a reader, and words of the problem, which are empty if there is to be none.
func (parse Format) Judges(t *testing.T, rows [][3]string) {
	t.Helper()
	for _, row := range rows {
		problems := parse.Must(t, row[1]).Problems(parse.Must(t, row[0]), schema.Roles{Reader: "new", Writer: "old"})
		if got := strings.Join(problems, "; "); (got == "") != (row[2] == "") || !strings.Contains(got, row[2]) {
			t.Errorf("%.200s read by %.200s: got %q, want %q", row[0], row[1], got, row[2])
		}
	}
}

// RoundTrips wants the JSON of a payload to encode as that payload.
func (Format) RoundTrips(t *testing.T, s schema.Schema, payload []byte) {
	t.Helper()
	document, err := s.Decode(payload)
	if err != nil {
		t.Fatalf("%x of %s: %v", payload, s.Text(), err)
	}
	if again, err := s.Encode(document); err != nil || !bytes.Equal(again, payload) {
		t.Fatalf("%x of %s is shown as %s, which is written as %x: %v", payload, s.Text(), document, again, err)
	}
}

// Fuzz checks that whatever parses prints as a text which parses to the same, and that a record decodes only to JSON.
func (parse Format) Fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, []byte{0, 2, 2, 0})
	}
	f.Fuzz(func(t *testing.T, text string, payload []byte) {
		s, err := parse(text, nil)
		if err != nil {
			return
		}
		again := parse.Must(t, s.Text())
		if again.Text() != s.Text() {
			t.Fatalf("it printed\n%s\nand then\n%s", s.Text(), again.Text())
		}
		if normal := s.Normalized(); parse.Must(t, normal).Normalized() != normal {
			t.Fatalf("normalizing changes\n%s", normal)
		}
		s.Problems(again, schema.Roles{})
		if document, err := s.Decode(payload); err == nil && !json.Valid(document) {
			t.Fatalf("%x decodes to %s", payload, document)
		}
		_, _ = s.Encode(payload) // It must only come back.
	})
}
