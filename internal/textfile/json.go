package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"
)

// Value is one JSON value of a stream.
type Value struct {
	Text json.RawMessage
	Line int // Where it begins.
}

// JSONStream describes JSON values that follow each other, with any space between and within them.
type JSONStream struct {
	MaxBytes  int  // Of one value.
	OpenLists bool // A list at the top stands for its items.
}

// Values reads UTF-8 input, and stops after an error, which names the line.
func (s JSONStream) Values(input io.Reader) iter.Seq2[Value, error] {
	return func(yield func(Value, error) bool) {
		r := &jsonReader{JSONStream: s, counter: lineCounter{input: input, line: 1, maxAhead: int64(s.MaxBytes)}}
		r.decoder = json.NewDecoder(&r.counter)
		for {
			value, err := r.next()
			if errors.Is(err, io.EOF) || !yield(value, err) || err != nil {
				return
			}
		}
	}
}

type jsonReader struct {
	JSONStream
	decoder  *json.Decoder
	counter  lineCounter
	listLine int // Where the list began that is open, or 0.
}

func (r *jsonReader) next() (Value, error) {
	for more := r.OpenLists; more; { // An empty list has two in a row.
		more = r.passBracket()
	}
	var text json.RawMessage
	if err := r.decoder.Decode(&text); err != nil {
		return Value{}, r.explain(err)
	}
	end := r.decoder.InputOffset()
	value := Value{Text: text, Line: r.counter.lineAt(end - int64(len(text)))}
	if !Valid(text) { // Package json would put U+FFFD in place of the bytes.
		return Value{}, fmt.Errorf("line %d: %w", value.Line+linesBeforeInvalid(text), ErrNotUTF8)
	}
	r.counter.lineAt(end)
	return value, nil
}

// passBracket reports whether a list at the top began or ended here.
func (r *jsonReader) passBracket() bool {
	r.decoder.More() // It passes over the space.
	var next [1]byte
	_, _ = r.decoder.Buffered().Read(next[:]) // At the end it stays 0, and Decode tells.
	switch {
	case next[0] == '[' && r.listLine == 0:
		r.listLine = r.counter.lineAt(r.decoder.InputOffset())
	case next[0] == ']' && r.listLine > 0:
		r.listLine = 0
	default:
		return false
	}
	_, err := r.decoder.Token()
	return err == nil
}

// explain finds the line of a value that could not be read, which is still in the decoder's buffer.
func (r *jsonReader) explain(err error) error {
	buffered, _ := io.ReadAll(r.decoder.Buffered())
	text := bytes.TrimLeft(buffered, " \t\r\n")
	start := r.decoder.InputOffset() + int64(len(buffered)-len(text))
	line := r.counter.lineAt(start)
	_, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case errors.Is(err, io.EOF) && r.listLine > 0:
		return fmt.Errorf("line %d: the list that begins here does not end", r.listLine)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("line %d: the JSON that begins here does not end", line)
	case errors.Is(err, errTooFarAhead):
		return fmt.Errorf("line %d: the JSON that begins here is longer than %d bytes", line, r.MaxBytes)
	case !isSyntax:
		return err
	}
	at := 0
	if mistake, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		at = max(int(mistake.Offset)-1, 0)
	}
	atLine := r.counter.lineAt(start + int64(at))
	if first, size := utf8.DecodeRune(text[at:]); first == 0 || first == utf8.RuneError && size == 1 {
		return fmt.Errorf("line %d: %w", atLine, ErrNotUTF8)
	}
	if atLine > line {
		return fmt.Errorf("line %d: it is not JSON: %w, on line %d", line, err, atLine)
	}
	return fmt.Errorf("line %d: it is not JSON: %w", line, err)
}

var errTooFarAhead = errors.New("too far ahead")

// lineCounter remembers where the lines end in what has been read, until lineAt has passed them.
type lineCounter struct {
	input    io.Reader
	maxAhead int64 // How far reading may go beyond the last lineAt.

	read, passed int64
	ends         []int64
	line         int
	afterCR      bool
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if c.read-c.passed > c.maxAhead {
		return 0, errTooFarAhead
	}
	n, err := c.input.Read(p)
	for i, b := range p[:n] {
		if b == '\r' || b == '\n' && !c.afterCR {
			c.ends = append(c.ends, c.read+int64(i))
		}
		c.afterCR = b == '\r'
	}
	c.read += int64(n)
	return n, err
}

// lineAt takes offsets that never go back.
func (c *lineCounter) lineAt(offset int64) int {
	for len(c.ends) > 0 && c.ends[0] < offset {
		c.ends = c.ends[1:]
		c.line++
	}
	c.passed = offset
	return c.line
}
