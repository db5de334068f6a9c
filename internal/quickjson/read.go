// Package quickjson reads and writes JSON in place, for the paths that see millions of records.
//
//   - What it accepts or writes, encoding/json reads or writes alike. The tests hold it to that.
//   - It explains nothing. Where it declines, the caller asks encoding/json, which has the last word and the message.
//   - It does not check that its input is UTF-8.
package quickjson

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// declined is a position past the end of any text, so every later step declines too.
const declined = 1 << 30

// maxDepth keeps the stack small.
const maxDepth = 100

// Valid reports whether a text is one value, with no space around it.
func Valid(text []byte) bool { return len(text) < declined && skipValue(text, 0, 0) == len(text) }

// Members gives visit each name, as it is spelt between its quotes, and each value of an object. It reports whether the
// text is one object, and visit took all of it.
func Members(text []byte, visit func(name, value []byte) bool) bool {
	return len(text) < declined && is(text, 0, '{') && skipList(text, 0, 0, '}', visit) == len(text)
}

// Items is Members for an array.
func Items(text []byte, visit func(item []byte) bool) bool {
	unnamed := func(_, item []byte) bool { return visit(item) }
	return len(text) < declined && is(text, 0, '[') && skipList(text, 0, 0, ']', unnamed) == len(text)
}

func is(text []byte, at int, c byte) bool { return at < len(text) && text[at] == c }

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n') }

func skipSpace(text []byte, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

// skipValue returns where the value at a position ends.
func skipValue(text []byte, at, depth int) int {
	if at >= len(text) || depth > maxDepth {
		return declined
	}
	switch text[at] {
	case '"':
		return skipString(text, at)
	case '{':
		return skipList(text, at, depth, '}', nil)
	case '[':
		return skipList(text, at, depth, ']', nil)
	case 'n':
		return skipWord(text, at, "null")
	case 't':
		return skipWord(text, at, "true")
	case 'f':
		return skipWord(text, at, "false")
	}
	return skipNumber(text, at)
}

// skipList passes over an object or an array, whichever ends with closing. visit may be nil.
func skipList(text []byte, at, depth int, closing byte, visit func(name, value []byte) bool) int {
	at = skipSpace(text, at+1)
	if is(text, at, closing) {
		return at + 1
	}
	for {
		var name []byte
		if closing == '}' {
			end := skipString(text, at)
			colon := skipSpace(text, end)
			if !is(text, colon, ':') {
				return declined
			}
			name = text[at+1 : end-1]
			at = skipSpace(text, colon+1)
		}
		end := skipValue(text, at, depth+1)
		if end == declined || visit != nil && !visit(name, text[at:end:end]) {
			return declined
		}
		at = skipSpace(text, end)
		if is(text, at, closing) {
			return at + 1
		}
		if !is(text, at, ',') {
			return declined
		}
		at = skipSpace(text, at+1)
	}
}

// plainBytes counts those at the front of a text that are not a quote, a backslash or a control character. It looks at
// eight at a time: a byte that is less than what is subtracted from it borrows, which sets its high bit.
func plainBytes(text []byte) (count int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; count+8 <= len(text); count += 8 {
		word := binary.LittleEndian.Uint64(text[count:])
		quotes, backslashes, controls := (word^'"'*ones)-ones, (word^'\\'*ones)-ones, word-' '*ones
		if found := (quotes | backslashes | controls) &^ word & highs; found != 0 {
			return count + bits.TrailingZeros64(found)/8
		}
	}
	for count < len(text) && text[count] >= ' ' && text[count] != '"' && text[count] != '\\' {
		count++
	}
	return count
}

func skipString(text []byte, at int) int {
	if !is(text, at, '"') {
		return declined
	}
	for at++; ; {
		at += plainBytes(text[at:])
		switch {
		case is(text, at, '"'):
			return at + 1
		case is(text, at, '\\') && is(text, at+1, '"'): // A string that holds JSON is full of these.
			at += 2
		default:
			_, size := unescape(text[at:])
			if size == 0 {
				return declined
			}
			at += size
		}
	}
}

// unescape reads the escape at the front of a text. Its size is 0 if there is none.
func unescape(text []byte) (r rune, size int) {
	const unicodeSize = len(`\u0000`)
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	switch c := text[1]; {
	case c == '"', c == '\\', c == '/':
		return rune(c), 2
	case c == 'u' && len(text) >= unicodeSize:
		if unit, err := strconv.ParseUint(string(text[2:unicodeSize]), 16, 16); err == nil {
			return rune(unit), unicodeSize
		}
	}
	if i := strings.IndexByte("bfnrt", text[1]); i >= 0 {
		return rune("\b\f\n\r\t"[i]), 2
	}
	return 0, 0
}

func skipWord(text []byte, at int, word string) int {
	end := at + len(word)
	if end > len(text) || string(text[at:end]) != word {
		return declined
	}
	return end
}

func skipNumber(text []byte, at int) int {
	if is(text, at, '-') {
		at++
	}
	if is(text, at, '0') {
		at++
	} else {
		at = skipDigits(text, at)
	}
	if is(text, at, '.') {
		at = skipDigits(text, at+1)
	}
	if is(text, at, 'e') || is(text, at, 'E') {
		at++
		if is(text, at, '+') || is(text, at, '-') {
			at++
		}
		at = skipDigits(text, at)
	}
	return at
}

// skipDigits needs one at least.
func skipDigits(text []byte, start int) int {
	at := start
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	if at == start {
		return declined
	}
	return at
}

// Unquote returns the content of a valid string, in memory of its own.
func Unquote(quoted []byte) []byte {
	text := bytes.Clone(quoted[1 : len(quoted)-1])
	end := bytes.IndexByte(text, '\\') // Of what is unescaped. That is done in place, as no escape grows.
	if end < 0 {
		return text
	}
	for at := end; at < len(text); {
		switch c := text[at]; {
		case c != '\\':
			text[end] = c
			at, end = at+1, end+1
		case text[at+1] == '"':
			text[end] = '"'
			at, end = at+2, end+1
		default:
			r, size := unescapeRune(text[at:])
			at, end = at+size, end+utf8.EncodeRune(text[end:], r)
		}
	}
	return text[:end]
}

// unescapeRune joins two escapes that are the halves of one character. A half alone is U+FFFD.
func unescapeRune(text []byte) (r rune, size int) {
	r, size = unescape(text)
	if !utf16.IsSurrogate(r) {
		return r, size
	}
	second, secondSize := unescape(text[size:])
	if whole := utf16.DecodeRune(r, second); whole != utf8.RuneError {
		return whole, size + secondSize
	}
	return utf8.RuneError, size
}
