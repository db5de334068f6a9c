package api

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Match is what a record must have. Whatever is left out matches all.
type Match struct {
	Key      Bytes    // Exactly this key, or a binary one's hex.
	Headers  []Header // Each of these.
	Contains string   // Somewhere in its value, as that is stored or as the page shows it.
}

// FitsAll reports whether the match asks for nothing.
func (m *Match) FitsAll() bool {
	return m == nil || m.Key == nil && len(m.Headers) == 0 && m.Contains == ""
}

// Fits reports whether a record has all that the match asks for. A nil match fits all.
func (m *Match) Fits(r *Record) bool {
	if m.FitsAll() {
		return true
	}
	for _, wanted := range m.Headers {
		isWanted := func(h Header) bool { return h.Key == wanted.Key && same(h.Value, wanted.Value) }
		if !slices.ContainsFunc(r.Headers, isWanted) {
			return false
		}
	}
	return m.fitsKey(r) && m.fitsValue(r.Value)
}

func (m *Match) fitsKey(r *Record) bool {
	var unquoted string // A key that decodes to a string matches without its quotes too.
	switch {
	case m.Key == nil || same(r.Key, m.Key):
		return true
	case r.KeySchemaID != 0:
		return json.Unmarshal(r.Key, &unquoted) == nil && unquoted == string(m.Key)
	default:
		return IsBinary(r.Key) && bytes.Equal(r.Key, fromHex(string(m.Key)))
	}
}

func (m *Match) fitsValue(value []byte) bool {
	if bytes.Contains(value, []byte(m.Contains)) {
		return true
	}
	if wanted := fromHex(m.Contains); len(wanted) > 0 && bytes.Contains(value, wanted) && IsBinary(value) {
		return true
	}
	if !strings.Contains(m.Contains, " ") && bytes.IndexByte(value, '\\') < 0 {
		return false
	}
	var spaced bytes.Buffer
	if json.Indent(&spaced, value, "", "") != nil {
		return false
	}
	shown := unescape(strings.ReplaceAll(spaced.String(), "\n", " "))
	return strings.Contains(shown, m.Contains) || strings.Contains(unescape(string(value)), m.Contains)
}

// IsBinary reports whether data is better shown in hex. Text may have control characters, unless they are most of it.
func IsBinary(data []byte) bool {
	controls := 0
	for _, r := range string(data) {
		if unicode.IsControl(r) && !unicode.IsSpace(r) {
			controls++
		}
	}
	return !utf8.Valid(data) || bytes.HasPrefix(data, []byte{0, 0}) || 2*controls > utf8.RuneCount(data)
}

// fromHex returns nil for any other text. There may be spaces between the bytes.
func fromHex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		return nil
	}
	return data
}

var jsonEscapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:\\u[[:xdigit:]]{4}|\\.)+`) })

// unescape spells out the characters that valid JSON has as escapes.
func unescape(document string) string {
	if !strings.Contains(document, `\`) {
		return document
	}
	return jsonEscapes().ReplaceAllStringFunc(document, func(escapes string) (text string) {
		_ = json.Unmarshal([]byte(`"`+escapes+`"`), &text) // They are valid.
		return text
	})
}

// same tells null from empty.
func same(a, b Bytes) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }
