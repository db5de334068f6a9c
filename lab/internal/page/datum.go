package page

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

// The most of one key, value or header that is shown.
const (
	rowTextBytes   = 4 << 10  // Among the results of a search.
	maxTextBytes   = 16 << 10 // On a partition's page.
	wholeTextBytes = 1 << 20  // On the record's own page.
	maxHexBytes    = 256      // Or a sixty-fourth of the above, if that is more.
	// Indentation grows with the square of the depth, so JSON that is deeper than this stays as it is.
	maxJSONDepth = 32
)

// Datum is a key, a value or a header's value, made readable.
type Datum struct {
	Kind      string // null, empty, text, json or hex.
	Text      string
	SizeBytes int64
	Cut       bool     // Text is only its beginning.
	SchemaID  int32    // By which it was decoded.
	Dates     []string // For the numbers in it that stand for dates and times.
	Undecoded string   // Why it was not, though it seems to name a schema.
}

func datumOf(e inspect.Excerpt) Datum { return datumWithin(e, maxTextBytes) }

func datumWithin(e inspect.Excerpt, textBytes int) Datum {
	d := Datum{SizeBytes: e.SizeBytes}
	data := e.Head
	head := data[:min(len(data), textBytes)]
	for cut := 1; cut < utf8.UTFMax && len(head) < len(data) && !utf8.RuneStart(data[len(head)]); cut++ {
		head = head[:len(head)-1]
	}
	switch {
	case data == nil:
		d.Kind = "null"
	case len(data) == 0:
		d.Kind = "empty"
	case api.IsBinary(head):
		head = data[:min(len(data), max(textBytes/64, maxHexBytes))]
		d.Kind = "hex"
		d.Text = fmt.Sprintf("% x", head)
	default:
		d.Kind = "text"
		d.Text = string(head)
		if indented, ok := indent(head); ok {
			d.Kind, d.Text = "json", indented
		}
	}
	d.Text = visible(d.Text)
	d.Cut = int64(len(head)) < d.SizeBytes
	return d
}

// looksFramed reports whether data begins as a registry's serializer would: a zero, and an id that is not huge.
func looksFramed(data []byte) bool { return len(data) >= 5 && data[0] == 0 && data[1] == 0 }

func indent(text []byte) (string, bool) {
	depth, deepest := 0, 0
	for _, b := range text { // Brackets in strings count too, which at worst leaves a document as it is.
		switch b {
		case '{', '[':
			depth++
		case '}', ']':
			depth = max(depth-1, 0)
		}
		deepest = max(deepest, depth)
	}
	var out bytes.Buffer
	if deepest == 0 || deepest > maxJSONDepth || json.Indent(&out, bytes.TrimSpace(text), "", "  ") != nil {
		return "", false
	}
	return out.String(), true
}
