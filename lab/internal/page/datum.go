package page

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/minikafka/minikafka/lab/internal/inspect"
)

// The most of one key, value or header that is shown.
const (
	maxTextBytes = 16 << 10
	maxHexBytes  = 256
	// Indentation grows with the square of the depth, so JSON that would come out larger than this stays as it is.
	maxIndentedBytes = 4 * maxTextBytes
	maxJSONOpenings  = 500
)

// Datum is a key, a value or a header's value, made readable.
type Datum struct {
	Kind      string // null, empty, text, json or hex.
	Text      string
	SizeBytes int64
	Cut       bool // Text is only its beginning.
}

func datumOf(e inspect.Excerpt) Datum {
	d, data := Datum{SizeBytes: e.SizeBytes}, e.Head
	head := data[:min(len(data), maxTextBytes)]
	for cut := 1; cut < utf8.UTFMax && len(head) < len(data) && !utf8.RuneStart(data[len(head)]); cut++ {
		head = head[:len(head)-1]
	}
	switch {
	case data == nil:
		d.Kind = "null"
	case len(data) == 0:
		d.Kind = "empty"
	case !utf8.Valid(head) || bytes.ContainsFunc(head, isBinary):
		head = data[:min(len(data), maxHexBytes)]
		d.Kind, d.Text = "hex", fmt.Sprintf("% x", head)
	default:
		d.Kind, d.Text = "text", string(head)
		if indented, ok := indent(head); ok {
			d.Kind, d.Text = "json", indented
		}
	}
	d.Cut = int64(len(head)) < d.SizeBytes
	return d
}

func isBinary(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) }

func indent(text []byte) (string, bool) {
	var out bytes.Buffer
	openings := bytes.Count(text, []byte("{")) + bytes.Count(text, []byte("["))
	if openings == 0 || openings > maxJSONOpenings || json.Indent(&out, bytes.TrimSpace(text), "", "  ") != nil {
		return "", false
	}
	return out.String(), out.Len() <= maxIndentedBytes
}
