package api

// This file reads records from JSON lines: exactly what consume --json prints, and the shorter forms that people
// write by hand.
//
//	{"key": "7", "value": {"item": "tea"}, "headers": {"trace": "abc"}, "timestamp": "-2d", "partition": 0}

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/refusal"
)

// MaxLineBytes leaves room for a record of Kafka's default size, however it is escaped.
const MaxLineBytes = 8 << 20

// Line is a record, and where in the input it stood.
type Line struct {
	Record
	Number int
}

// ReadLines yields the records in order, and stops after an error, which names the line. Relative times count from now.
func ReadLines(input io.Reader, now time.Time) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		scanner := bufio.NewScanner(disk.Text(input, encoding.Nop))
		scanner.Buffer(nil, MaxLineBytes)
		number := 1
		for ; scanner.Scan() && scanner.Err() == nil; number++ { // After an error, what is left may be half a line.
			text := bytes.TrimSpace(scanner.Bytes())
			if len(text) == 0 {
				continue
			}
			r, err := parseLine(text, now)
			if err != nil {
				yield(Line{}, refusal.Invalidf("line %d: %v", number, err))
				return
			}
			if !yield(Line{r, number}, nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(Line{}, refusal.Invalidf("line %d: it is longer than %d bytes", number, MaxLineBytes))
		} else if err != nil {
			yield(Line{}, err)
		}
	}
}

const lineForm = `write one object on each line, such as {"key": "7", "value": "tea"}`

// lineFields are those of a line, before their several forms are told apart.
type lineFields struct {
	Key, Value, Headers    json.RawMessage
	Timestamp, TimestampMs json.RawMessage
	Partition              *int32
	Aborted                bool
	// What consume prints, and a write cannot choose.
	Offset                     int64
	Uncommitted                bool
	KeySchemaID, ValueSchemaID int32
	KeyError, ValueError       string
}

func parseLine(text []byte, now time.Time) (r Record, err error) {
	var f lineFields
	if err := decodeLine(text, &f); err != nil {
		return r, err
	}
	r.Partition, r.Aborted = f.Partition, f.Aborted
	if r.Key, err = bytesOf(f.Key); err != nil {
		return r, fmt.Errorf("key: %w", err)
	}
	if r.Value, err = bytesOf(f.Value); err != nil {
		return r, fmt.Errorf("value: %w", err)
	}
	if r.Headers, err = headersOf(f.Headers); err != nil {
		return r, fmt.Errorf("headers: %w", err)
	}
	switch {
	case r.Partition != nil && *r.Partition < 0:
		return r, fmt.Errorf("there is no partition %d; they count from 0 up", *r.Partition)
	case f.Key == nil && f.Value == nil:
		return r, errors.New(`it has neither "key" nor "value"; ` + lineForm)
	case f.Timestamp != nil && f.TimestampMs != nil:
		return r, errors.New("give timestamp or timestampMs, not both")
	}
	if stamp := string(append(f.Timestamp, f.TimestampMs...)); stamp != "" && stamp != "null" {
		ms, err := clock.ParseTime(strings.TrimSpace(strings.Trim(stamp, `"`)), now)
		r.TimestampMs = &ms
		return r, err
	}
	return r, nil
}

func decodeLine(text []byte, f *lineFields) error {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 { // Package json would put U+FFFD in place of the bytes.
		return errors.New(`it is not UTF-8; save the file as UTF-8, and write binary data as {"base64": "…"}`)
	}
	if text[0] != '{' {
		return errors.New("it is not a JSON object; " + lineForm)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(f)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a %s", strings.ToLower(mismatch.Field), mismatch.Value)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the object does not end on this line; " + lineForm)
	case err != nil && strings.HasPrefix(err.Error(), "json: unknown field"):
		return fmt.Errorf(`%s; a record has key, value, headers, timestamp and partition, and a document goes in "value"`,
			strings.TrimPrefix(err.Error(), "json: "))
	case err != nil:
		return fmt.Errorf("it is not JSON: %w", err)
	case decoder.InputOffset() < int64(len(text)):
		return errors.New("more follows the object; " + lineForm)
	}
	return nil
}

// bytesOf reads null, a string or {"base64": "…"} as the HTTP API does. Any other JSON stands for itself.
func bytesOf(raw json.RawMessage) (data Bytes, err error) {
	switch {
	case raw == nil:
		return nil, nil
	case raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0:
		return Bytes(raw[1 : len(raw)-1]), nil
	case raw[0] == '"' || raw[0] == 'n' || isBase64(raw):
		err = data.UnmarshalJSON(raw)
		return data, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, raw)
	return compact.Bytes(), err
}

func isBase64(raw json.RawMessage) bool {
	var object map[string]json.RawMessage
	return bytes.Contains(raw, []byte(`"base64"`)) && json.Unmarshal(raw, &object) == nil &&
		len(object) == 1 && object["base64"] != nil
}

// headersOf reads a list of {"key": …, "value": …}, or an object, whose order it keeps.
func headersOf(raw json.RawMessage) (headers []Header, _ error) {
	type pair struct {
		Key   string
		Value json.RawMessage
	}
	var pairs []pair
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if bytes.HasPrefix(raw, []byte("{")) {
		for _, _ = decoder.Token(); decoder.More(); { // The line as a whole was valid JSON, so none of this can fail.
			key, _ := decoder.Token()
			pairs = append(pairs, pair{Key: key.(string)})
			_ = decoder.Decode(&pairs[len(pairs)-1].Value)
		}
	} else if raw != nil && decoder.Decode(&pairs) != nil {
		return nil, errors.New(`write {"NAME": "VALUE"}, or a list of {"key": "NAME", "value": "VALUE"}`)
	}
	for _, p := range pairs {
		value, err := bytesOf(p.Value)
		if err != nil {
			return nil, err
		}
		headers = append(headers, Header{Key: p.Key, Value: value})
	}
	return headers, nil
}

// ParseRecords reads JSON lines as a file of fixtures holds them, for Produce. A record that was printed as aborted
// comes with Aborted set. An error names its line, and is the last thing that it yields.
func ParseRecords(input io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for line, err := range ReadLines(input, time.Now()) {
			line.Line = line.Number
			if !yield(line.Record, err) {
				return
			}
		}
	}
}
