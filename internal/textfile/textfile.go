// Package textfile reads what people save or type. Text is UTF-8, or what its byte order mark says. A line ends in LF,
// CRLF or CR alone.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotUTF8 is the cause and the remedy, for a caller that names the place.
var ErrNotUTF8 = errors.New("it is not UTF-8; save it as UTF-8")

// Reader gives UTF-8 without the byte order mark. Input that has none keeps its bytes. Nothing comes until three bytes
// have, or the end.
func Reader(input io.Reader) io.Reader {
	return transform.NewReader(input, unicode.BOMOverride(transform.Nop))
}

// Valid is false for NUL too, since that is how UTF-16 without a byte order mark shows.
func Valid(text []byte) bool { return utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 }

// ReadUnchecked reads all of the input. It is for formats in which only the values must be valid, and not the comments.
func ReadUnchecked(input io.Reader, maxBytes int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(Reader(input), int64(maxBytes)+1))
	if err == nil && len(text) > maxBytes {
		err = fmt.Errorf("it is too large; it may have %s", humanize.IBytes(uint64(maxBytes)))
	}
	return text, err
}

// Read reads all of the input, and names the first line that is not valid.
func Read(input io.Reader, maxBytes int) (string, error) {
	text, err := ReadUnchecked(input, maxBytes)
	if err != nil {
		return "", err
	}
	if !Valid(text) {
		return "", fmt.Errorf("line %d: %w", 1+linesBeforeInvalid(text), ErrNotUTF8)
	}
	return string(text), nil
}

// ReadFile is Read for a path.
func ReadFile(path string, maxBytes int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Read(file, maxBytes)
}

func linesBeforeInvalid(text []byte) (count int) {
	for split := SplitLines(); len(text) > 0; count++ {
		advance, line, _ := split(text, true)
		if !Valid(line) {
			break
		}
		text = text[advance:]
	}
	return count
}

// SplitLines returns a split function for one scanner. It does not wait to see whether an LF follows a CR.
func SplitLines() bufio.SplitFunc {
	afterCR := false
	return func(data []byte, atEOF bool) (advance int, line []byte, _ error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		rest := data[start:]
		switch end := lineEnd(rest); {
		case end >= 0:
			afterCR = rest[end] == '\r'
			return start + end + 1, rest[:end], nil
		case atEOF && len(rest) > 0:
			return len(data), rest, nil
		default:
			return 0, nil, nil
		}
	}
}

// lineEnd is the index of the first CR or LF, or -1. A search for one byte is many times quicker than one for either.
// It goes by windows, so that text which lacks one of the two is not searched to its end for every line.
func lineEnd(text []byte) int {
	const windowBytes = 256
	for start := 0; start < len(text); start += windowBytes {
		window := text[start:min(start+windowBytes, len(text))]
		end := bytes.IndexByte(window, '\n')
		if end >= 0 {
			window = window[:end]
		}
		if cr := bytes.IndexByte(window, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			return start + end
		}
	}
	return -1
}
