package api

// This file reads records from JSON: exactly what consume --json prints, the shorter forms that people write by hand,
// and what kcat -J, rpk topic consume and kafka-ui save.
//
//	{"key": "7", "value": {"item": "tea"}, "headers": {"trace": "abc"}, "timestamp": "-2d", "partition": 0}

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/quickjson"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/textfile"
)

// MaxLineBytes leaves room for a record of Kafka's default size, however it is escaped.
const MaxLineBytes = 8 << 20

// Line is a record, and where in the input it stood.
type Line struct {
	Record
	Number int
}

// ReadLines yields the records in order, and stops after an error, which names the line. Relative times count from now.
// A record may span lines, and the records may stand in a list.
func ReadLines(input io.Reader, now time.Time) iter.Seq2[Line, error] {
	return (&lineReader{now: now}).lines(input)
}

type lineReader struct {
	now time.Time
	// skim finds the same mistakes sooner, as it leaves out each key and value that is a string.
	skim       bool
	firstTopic string
}

func (l *lineReader) lines(input io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		var f lineFields
		stream := textfile.JSONStream{MaxBytes: MaxLineBytes, OpenLists: true, IsWhole: f.readUsual}
		for value, err := range stream.Values(textfile.Reader(input)) {
			if errors.Is(err, textfile.ErrNotUTF8) {
				err = fmt.Errorf(`%w, and write binary data as {"base64": "…"}`, err)
			}
			if err != nil {
				yield(Line{}, refusal.Invalidf("%v", err))
				return
			}
			r, err := f.parse(value, l.now, l.skim)
			l.firstTopic = cmp.Or(l.firstTopic, f.Topic)
			if f.Topic != "" && f.Topic != l.firstTopic {
				err = fmt.Errorf("it is from %q, and those before it from %q; give each topic a file", f.Topic, l.firstTopic)
			}
			if err != nil {
				yield(Line{}, refusal.Invalidf("line %d: %v", value.Line, err))
				return
			}
			if !yield(Line{r, value.Line}, nil) {
				return
			}
		}
	}
}

const lineForm = `write an object for each record, such as {"key": "7", "value": "tea"}`

// lineFields are those of a line, before their several forms are told apart. Their names may be in any case.
type lineFields struct {
	Key, Value, Headers    json.RawMessage
	Timestamp, TimestampMs json.RawMessage
	Partition              *int32
	Aborted                bool

	KeySchemaID, ValueSchemaID int32
	KeyMessage, ValueMessage   string

	// What consume prints, and a write cannot choose.
	Offset               int64
	Uncommitted          bool
	KeyError, ValueError string

	kcatFields
	Topic         string // Of kcat and rpk.
	TimestampType string // Of kafka-ui.
}

// kcatFields are those that only kcat -J prints.
type kcatFields struct {
	Payload, TS       json.RawMessage
	TSType            string
	Broker            int32
	KcatKeySchemaID   int32  `json:"key_schema_id"`
	KcatValueSchemaID int32  `json:"value_schema_id"`
	KcatKeyError      string `json:"key_error"`
	KcatValueError    string `json:"payload_error"`
}

func either(a, b json.RawMessage) json.RawMessage {
	if a == nil {
		return b
	}
	return a
}

// takeKcats moves kcat's fields to ours.
func (f *lineFields) takeKcats() error {
	switch {
	case f.KcatKeyError != "" || f.KcatValueError != "": // It then prints null, which would pass for a tombstone.
		return fmt.Errorf("kcat could not read it (%.200q); dump it again without -s", f.KcatKeyError+f.KcatValueError)
	case f.Payload != nil && f.Value != nil:
		return errors.New("give value or payload, not both")
	case f.TS != nil && f.Timestamp != nil:
		return errors.New("give timestamp or ts, not both")
	}
	f.Value = either(f.Value, f.Payload)
	f.Timestamp = either(f.Timestamp, f.TS)
	f.KeySchemaID = cmp.Or(f.KeySchemaID, max(f.KcatKeySchemaID, 0))
	f.ValueSchemaID = cmp.Or(f.ValueSchemaID, max(f.KcatValueSchemaID, 0))
	return nil
}

func (f *lineFields) parse(line textfile.Value, now time.Time, skim bool) (r Record, err error) {
	if !line.Whole && !f.readUsual(line.Text) {
		if err := decodeLine(line.Text, f); err != nil {
			return r, err
		}
	}
	if err := f.takeKcats(); err != nil {
		return r, err
	}
	r.Partition, r.Aborted = f.Partition, f.Aborted
	r.KeySchemaID, r.ValueSchemaID = f.KeySchemaID, f.ValueSchemaID
	r.KeyMessage, r.ValueMessage = f.KeyMessage, f.ValueMessage
	if r.Key, err = partOf(f.Key, f.KeySchemaID, skim); err != nil {
		return r, fmt.Errorf("key: %w", err)
	}
	if r.Value, err = partOf(f.Value, f.ValueSchemaID, skim); err != nil {
		return r, fmt.Errorf("value: %w", err)
	}
	var usual bool
	if r.Headers, usual = usualHeaders(f.Headers); !usual {
		if r.Headers, err = headersOf(f.Headers); err != nil {
			return r, fmt.Errorf("headers: %w", err)
		}
	}
	switch {
	case r.Partition != nil && *r.Partition < 0:
		return r, fmt.Errorf("there is no partition %d; they count from 0 up", *r.Partition)
	case f.Key == nil && f.Value == nil:
		return r, errors.New(`it has neither "key" nor "value"; ` + lineForm)
	case f.Timestamp != nil && f.TimestampMs != nil:
		return r, errors.New("give timestamp or timestampMs, not both")
	}
	r.TimestampMs, err = timeOf(either(f.Timestamp, f.TimestampMs), now)
	return r, err
}

func timeOf(raw json.RawMessage, now time.Time) (*int64, error) {
	var ms int64
	if readInteger(raw, &ms) {
		return &ms, nil
	}
	if raw == nil || string(raw) == "null" {
		return nil, nil //nolint:nilnil // The record has no time.
	}
	ms, err := clock.ParseTime(strings.TrimSpace(strings.Trim(string(raw), `"`)), now)
	return &ms, err
}

func decodeLine(text []byte, f *lineFields) error {
	if text[0] != '{' {
		return errors.New("it is not a JSON object; " + lineForm)
	}
	*f = lineFields{}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(f)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a %s", strings.ToLower(mismatch.Field), mismatch.Value)
	}
	if err != nil && strings.HasPrefix(err.Error(), "json: unknown field") {
		return fmt.Errorf(`%s; a record has key, value, headers, timestamp and partition, and a document goes in "value"`,
			strings.TrimPrefix(err.Error(), "json: "))
	}
	return err
}

// partOf reads a key or a value. One that was decoded is a document, even if that is a string or null.
func partOf(raw json.RawMessage, schemaID int32, skim bool) (Bytes, error) {
	if skim && raw != nil && raw[0] == '"' {
		return nil, nil
	}
	if schemaID == 0 || raw == nil {
		return bytesOf(raw)
	}
	return compact(raw), nil
}

func compact(raw json.RawMessage) Bytes {
	return quickjson.AppendCompact(make([]byte, 0, len(raw)), raw)
}

// bytesOf reads null, a string or {"base64": "…"} as the HTTP API does. Any other JSON stands for itself.
func bytesOf(raw json.RawMessage) (data Bytes, err error) {
	switch {
	case raw == nil || raw[0] == 'n':
		return nil, nil
	case raw[0] == '"':
		return quickjson.Unquote(raw), nil
	case !bytes.Contains(raw, []byte(`"base64"`)):
		return compact(raw), nil
	}
	if data, ok := usualBase64(raw); ok {
		return data, nil
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(raw, &object) != nil || len(object) != 1 || object["base64"] == nil {
		return compact(raw), nil
	}
	err = data.UnmarshalJSON(raw)
	return data, err
}

// headersOf reads a list of {"key": …, "value": …}, an object, whose order it keeps, or names and values in turn.
func headersOf(raw json.RawMessage) (headers []Header, _ error) {
	type pair struct {
		Key   string
		Value json.RawMessage
	}
	var pairs []pair
	var flat []*string
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	switch {
	case raw[0] == '{':
		for _, _ = decoder.Token(); decoder.More(); { // The line as a whole was valid JSON, so none of this can fail.
			key, _ := decoder.Token()
			pairs = append(pairs, pair{Key: key.(string)})
			_ = decoder.Decode(&pairs[len(pairs)-1].Value)
		}
	case json.Unmarshal(raw, &flat) == nil:
		return flatHeaders(flat)
	case decoder.Decode(&pairs) != nil:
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

func flatHeaders(flat []*string) (headers []Header, _ error) {
	for pair := range slices.Chunk(flat, 2) {
		if len(pair) < 2 || pair[0] == nil {
			return nil, errors.New("a list of texts must have a name and a value for each header")
		}
		header := Header{Key: *pair[0]}
		if pair[1] != nil {
			header.Value = Bytes(*pair[1])
		}
		headers = append(headers, header)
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
