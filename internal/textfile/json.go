package textfile

import (
	"bufio"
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
	// Whole says that JSONStream.IsWhole took it. Text is then valid only until the next value.
	Whole bool
}

// JSONStream describes JSON values that follow each other, with any space between and within them.
type JSONStream struct {
	MaxBytes  int  // Of one value.
	OpenLists bool // A list at the top stands for its items.
	// IsWhole may be nil. It reports whether a line is exactly one valid value, which then skips the slow decoder.
	// It may say no to any line.
	IsWhole func(line []byte) bool
}

// Values reads UTF-8 input, and stops after an error, which names the line.
func (s JSONStream) Values(input io.Reader) iter.Seq2[Value, error] {
	return func(yield func(Value, error) bool) {
		r := &jsonReader{JSONStream: s, input: bufio.NewReaderSize(input, min(s.MaxBytes, bufferBytes)), between: true}
		r.counter = lineCounter{input: r, line: 1, maxAhead: int64(s.MaxBytes)}
		r.decoder = json.NewDecoder(&r.counter)
		for {
			value, err := r.next()
			if errors.Is(err, io.EOF) || !yield(value, err) || err != nil {
				return
			}
		}
	}
}

const bufferBytes = 256 << 10

type jsonReader struct {
	JSONStream
	input    *bufio.Reader
	failure  error // Of the input.
	between  bool  // The decoder has nothing left of what it was given.
	decoder  *json.Decoder
	counter  lineCounter
	listLine int // Where the list began that is open, or 0.
}

func (r *jsonReader) next() (Value, error) {
	if r.between && r.IsWhole != nil {
		if value := r.wholeLine(); value.Whole {
			return value, nil
		}
	}
	value, err := r.decode()
	r.between = err == nil && r.IsWhole != nil && r.listLine == 0 && r.decoderIsEmpty()
	if r.between {
		r.counter.lineAt(r.counter.read)
	}
	return value, err
}

func (r *jsonReader) decoderIsEmpty() bool {
	var left [64]byte // More space than this is rare, and does no harm.
	n, _ := r.decoder.Buffered().Read(left[:])
	return n < len(left) && len(bytes.Trim(left[:n], space)) == 0
}

const space = " \t\r\n"

// atHand is the input that has come. It waits only if there is none, since a pipe's next line may be long in coming.
func (r *jsonReader) atHand() []byte {
	if r.input.Buffered() == 0 && r.failure == nil {
		_, r.failure = r.input.Peek(1)
	}
	text, _ := r.input.Peek(r.input.Buffered())
	return text
}

// wholeLine passes over empty lines, and takes the next if IsWhole does.
func (r *jsonReader) wholeLine() Value {
	for {
		text := r.atHand()
		end := lineEnd(text)
		if end < 0 {
			return Value{}
		}
		value := Value{Text: trimBlanks(text[:end]), Line: r.counter.line}
		value.Whole = len(value.Text) > 0
		if value.Whole && (!Valid(value.Text) || !r.IsWhole(value.Text)) {
			return Value{}
		}
		if end > 0 || text[end] == '\r' || !r.counter.afterCR {
			r.counter.line++
		}
		r.counter.afterCR = text[end] == '\r'
		_, _ = r.input.Discard(end + 1) // It is at hand.
		if value.Whole {
			return value
		}
	}
}

func trimBlanks(line []byte) []byte {
	if len(line) > 0 && line[0] > ' ' && line[len(line)-1] > ' ' { // Trim takes long to find that out.
		return line
	}
	return bytes.Trim(line, space)
}

// Read gives the decoder no more than the next line with anything on it, so that the one after can skip the decoder.
func (r *jsonReader) Read(p []byte) (int, error) {
	text := r.atHand()
	if len(text) == 0 {
		return 0, r.failure
	}
	text = text[:min(len(text), len(p))]
	start := len(text) - len(bytes.TrimLeft(text, space))
	if end := lineEnd(text[start:]); end >= 0 {
		text = text[:start+end+1]
	}
	return r.input.Read(p[:len(text)])
}

func (r *jsonReader) decode() (Value, error) {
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
	text := bytes.TrimLeft(buffered, space)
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
