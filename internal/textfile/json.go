package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Value is one JSON value of a stream.
type Value[T any] struct {
	Decoded *T  // It is used again for the next value.
	Line    int // Where it begins.
}

// JSONStream describes JSON values that follow each other, with any space between and within them.
type JSONStream[T any] struct {
	MaxBytes  int  // Of one value.
	OpenLists bool // A list at the top stands for its items.
}

// Values reads UTF-8 input, and stops after an error, which names the line. Names may be in any case. A value that does
// not fit T, as by a name that T lacks, gives a *json.SemanticError as it is.
func (s JSONStream[T]) Values(input io.Reader) iter.Seq2[Value[T], error] {
	return func(yield func(Value[T], error) bool) {
		r := &jsonReader{openLists: s.OpenLists, counter: lineCounter{input: input, line: 1, maxAhead: int64(s.MaxBytes)}}
		r.decoder = jsontext.NewDecoder(&r.counter,
			jsontext.AllowDuplicateNames(true), json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true))
		var decoded, zero T
		for {
			line, err := r.passToValue()
			if err == nil {
				decoded = zero
				err = json.UnmarshalDecode(r.decoder, &decoded)
			}
			if errors.Is(err, io.EOF) {
				return
			}
			if !yield(Value[T]{&decoded, line}, r.explain(err, line)) || err != nil {
				return
			}
		}
	}
}

type jsonReader struct {
	openLists bool
	decoder   *jsontext.Decoder
	counter   lineCounter
	listLine  int // Where the list began that is open, or 0.
}

// passToValue reads the brackets of lists at the top, and returns the line on which the next value begins.
func (r *jsonReader) passToValue() (line int, _ error) {
	for {
		r.counter.lineAt(r.decoder.InputOffset())
		kind := r.decoder.PeekKind()
		unread := r.decoder.UnreadBuffer()
		ahead := bytes.TrimLeft(unread, " \t\r\n,")
		if r.listLine == 0 { // Only a list has commas, so here one is the mistake.
			ahead = bytes.TrimLeft(unread, " \t\r\n")
		}
		line = r.counter.lineAt(r.decoder.InputOffset() + int64(len(unread)-len(ahead)))
		switch {
		case kind == 0 && len(ahead) == 0 && r.listLine > 0:
			line = r.listLine // It is the list that does not end.
		case kind == '[' && r.openLists && r.listLine == 0:
			r.listLine = line
		case kind == ']' && r.listLine > 0:
			r.listLine = 0
		case kind != 0:
			return line, nil
		}
		if _, err := r.decoder.ReadToken(); err != nil {
			return line, err
		}
	}
}

// explain words the error of the value that begins on a line.
func (r *jsonReader) explain(err error, line int) error {
	mistake, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) && line == r.listLine:
		return fmt.Errorf("line %d: the list that begins here does not end", line)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("line %d: the JSON that begins here does not end", line)
	case errors.Is(err, errTooFarAhead):
		return fmt.Errorf("line %d: the JSON that begins here is longer than %d bytes", line, r.counter.maxAhead)
	case !isSyntax:
		return err
	}
	atLine := r.counter.lineAt(mistake.ByteOffset)
	unread := r.decoder.UnreadBuffer()
	at := min(max(int(mistake.ByteOffset-r.decoder.InputOffset()), 0), len(unread))
	if first, size := utf8.DecodeRune(unread[at:]); first == 0 || first == utf8.RuneError && size == 1 {
		return fmt.Errorf("line %d: %w", atLine, ErrNotUTF8)
	}
	if atLine > line {
		return fmt.Errorf("line %d: it is not JSON: %w, on line %d", line, mistake.Err, atLine)
	}
	return fmt.Errorf("line %d: it is not JSON: %w", line, mistake.Err)
}

var errTooFarAhead = errors.New("too far ahead")

// lineCounter keeps what has been read, until lineAt has counted its lines.
type lineCounter struct {
	input    io.Reader
	maxAhead int64 // How far reading may go beyond the last lineAt.

	ahead   bytes.Buffer
	passed  int64
	line    int
	afterCR bool
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if int64(c.ahead.Len()) > c.maxAhead {
		return 0, errTooFarAhead
	}
	n, err := c.input.Read(p)
	c.ahead.Write(p[:n])
	return n, err
}

// lineAt takes offsets that never go back. A line ends at LF, CR or CRLF.
func (c *lineCounter) lineAt(offset int64) int {
	text := c.ahead.Next(int(max(offset-c.passed, 0)))
	if len(text) == 0 {
		return c.line
	}
	c.line += bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		c.line += returns - bytes.Count(text, []byte("\r\n"))
	}
	if c.afterCR && text[0] == '\n' {
		c.line--
	}
	c.afterCR = text[len(text)-1] == '\r'
	c.passed += int64(len(text))
	return c.line
}
