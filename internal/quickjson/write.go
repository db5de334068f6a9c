package quickjson

import (
	"strings"
	"unicode/utf8"
)

// AppendString quotes a text as json.Marshal does, which also escapes <, > and &.
func AppendString(out, text []byte) []byte { return appendString(out, text, true) }

// AppendPlainString is AppendString without the escapes for HTML.
func AppendPlainString(out, text []byte) []byte { return appendString(out, text, false) }

func appendString(out, text []byte, forHTML bool) []byte {
	out = append(out, '"')
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"', c == '\\':
			out = append(out, '\\', c)
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRune(text[at:])
			if size == 1 || r == '\u2028' || r == '\u2029' { // No character, or one that ends a line in JavaScript.
				out = appendEscape(out, r)
			} else {
				out = append(out, text[at:at+size]...)
			}
			at += size - 1
		case c < ' ', forHTML && (c == '<' || c == '>' || c == '&'):
			out = appendEscape(out, rune(c))
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}

func appendEscape(out []byte, r rune) []byte {
	const digits = "0123456789abcdef"
	if i := strings.IndexRune("\b\f\n\r\t", r); i >= 0 {
		return append(out, '\\', "bfnrt"[i])
	}
	return append(out, '\\', 'u', digits[r>>12], digits[r>>8&0xf], digits[r>>4&0xf], digits[r&0xf])
}

// AppendCompact copies a valid document without the space between its tokens.
func AppendCompact(out, document []byte) []byte {
	copied := 0
	for at := 0; at < len(document); {
		switch c := document[at]; {
		case c == '"':
			at = skipString(document, at)
		case isSpace(c):
			out = append(out, document[copied:at]...)
			at++
			copied = at
		default:
			at++
		}
	}
	return append(out, document[copied:]...)
}
