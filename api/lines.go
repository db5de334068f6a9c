package api

// This file reads records from JSON: exactly what consume --json prints, the shorter forms that people write by hand,
// and what kcat -J, rpk topic consume and kafka-ui save.
//
//	{"key": "7", "value": {"item": "tea"}, "headers": {"trace": "abc"}, "timestamp": "-2d", "partition": 0}

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/textfile"
)

// MaxLineBytes leaves room for a record of Kafka's default size, however it is escaped.
const MaxLineBytes = 8 << 20

const readBytes = 64 << 10

// Line is a record, and where in the input it stood.
type Line struct {
	Record
	Number int
}

// ReadLines yields the records in order, and stops after an error, which names the line. Relative times count from now.
// A record may span lines, and the records may stand in a list.
func ReadLines(input io.Reader, now time.Time) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		firstTopic := ""
		stream := textfile.JSONStream[lineFields]{MaxBytes: MaxLineBytes, OpenLists: true}
		for value, err := range stream.Values(textfile.Reader(bufio.NewReaderSize(input, readBytes))) {
			if err != nil {
				yield(Line{}, refusal.Invalidf("%v", explainLine(err, value.Line)))
				return
			}
			f := value.Decoded
			r, err := f.parse(now)
			firstTopic = cmp.Or(firstTopic, f.Topic)
			if f.Topic != "" && f.Topic != firstTopic {
				err = fmt.Errorf("it is from %q, and those before it from %q; give each topic a file", f.Topic, firstTopic)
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

// explainLine adds the remedy to the error of a line that could not be read.
func explainLine(err error, line int) error {
	misfit, isMisfit := errors.AsType[*json.SemanticError](err)
	switch {
	case errors.Is(err, textfile.ErrNotUTF8):
		return fmt.Errorf(`%w, and write binary data as {"base64": "…"}`, err)
	case !isMisfit:
		return err
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf(`line %d: unknown field %q; a record has key, value, headers, timestamp and partition, `+
			`and a document goes in "value"`, line, misfit.JSONPointer.LastToken())
	case misfit.GoType == reflect.TypeFor[lineFields]():
		return fmt.Errorf("line %d: it is not a JSON object; %s", line, lineForm)
	}
	found := map[jsontext.Kind]string{'"': "a string", '{': "an object", '[': "a list", 't': "true", 'f': "false"}
	return fmt.Errorf("line %d: %s cannot be %s",
		line, misfit.JSONPointer.LastToken(), cmp.Or(found[misfit.JSONKind], "that number"))
}

// lineFields are those of a line, before their several forms are told apart. Their names may be in any case.
type lineFields struct {
	Key         jsontext.Value `json:"key"`
	Value       jsontext.Value `json:"value"`
	Headers     jsontext.Value `json:"headers"`
	Timestamp   jsontext.Value `json:"timestamp"`
	TimestampMs jsontext.Value `json:"timestampMs"`
	Partition   *int32         `json:"partition"`
	Aborted     bool           `json:"aborted"`

	KeySchemaID   int32  `json:"keySchemaId"`
	ValueSchemaID int32  `json:"valueSchemaId"`
	KeyMessage    string `json:"keyMessage"`
	ValueMessage  string `json:"valueMessage"`

	// What consume prints, and a write cannot choose.
	Offset      int64  `json:"offset"`
	Uncommitted bool   `json:"uncommitted"`
	KeyError    string `json:"keyError"`
	ValueError  string `json:"valueError"`

	Topic         string `json:"topic"`         // Of kcat and rpk.
	TimestampType string `json:"timestampType"` // Of kafka-ui.

	// Only kcat -J prints these.
	Payload           jsontext.Value `json:"payload"`
	TS                jsontext.Value `json:"ts"`
	TSType            string         `json:"tstype"`
	Broker            int32          `json:"broker"`
	KcatKeySchemaID   int32          `json:"key_schema_id,case:strict"`
	KcatValueSchemaID int32          `json:"value_schema_id,case:strict"`
	KcatKeyError      string         `json:"key_error,case:strict"`
	KcatValueError    string         `json:"payload_error"`
}

func either(a, b jsontext.Value) jsontext.Value {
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

func (f *lineFields) parse(now time.Time) (r Record, err error) {
	if err := f.takeKcats(); err != nil {
		return r, err
	}
	r.Partition, r.Aborted = f.Partition, f.Aborted
	r.KeySchemaID, r.ValueSchemaID = f.KeySchemaID, f.ValueSchemaID
	r.KeyMessage, r.ValueMessage = f.KeyMessage, f.ValueMessage
	if r.Key, err = partOf(f.Key, f.KeySchemaID); err != nil {
		return r, fmt.Errorf("key: %w", err)
	}
	if r.Value, err = partOf(f.Value, f.ValueSchemaID); err != nil {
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
	r.TimestampMs, err = timeOf(either(f.Timestamp, f.TimestampMs), now)
	return r, err
}

func timeOf(raw jsontext.Value, now time.Time) (*int64, error) {
	if raw == nil || raw.Kind() == 'n' {
		return nil, nil //nolint:nilnil // The record has no time.
	}
	ms, err := clock.ParseTime(strings.TrimSpace(strings.Trim(string(raw), `"`)), now)
	return &ms, err
}

// lenient reads the parts of a line as the line itself was read.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), json.MatchCaseInsensitiveNames(true))

// partOf reads a key or a value. One that was decoded is a document, even if that is a string or null.
func partOf(raw jsontext.Value, schemaID int32) (Bytes, error) {
	if schemaID == 0 || raw == nil {
		return bytesOf(raw)
	}
	return compact(raw)
}

func compact(raw jsontext.Value) (Bytes, error) {
	err := raw.Compact()
	return Bytes(raw), err
}

// bytesOf reads null, a string or {"base64": "…"} as the HTTP API does. Any other JSON stands for itself.
func bytesOf(raw jsontext.Value) (data Bytes, err error) {
	switch {
	case raw == nil || raw.Kind() == 'n':
		return nil, nil
	case raw.Kind() == '"':
		return jsontext.AppendUnquote(make(Bytes, 0, len(raw)), raw)
	case !bytes.Contains(raw, []byte(`"base64"`)):
		return compact(raw)
	}
	var object map[string]jsontext.Value
	if json.Unmarshal(raw, &object, lenient) != nil || len(object) != 1 || object["base64"] == nil {
		return compact(raw)
	}
	encoded, err := jsontext.AppendUnquote(nil, object["base64"])
	if err == nil {
		data, err = base64.StdEncoding.AppendDecode(Bytes{}, encoded)
	}
	if err != nil {
		return nil, errors.New(`"base64" must hold a string in base64; write a JSON document of that form as a string`)
	}
	return data, nil
}

type headerFields struct {
	Key   *string        `json:"key"`
	Value jsontext.Value `json:"value"`
}

// headersOf reads a list of {"key": …, "value": …}, an object, whose order it keeps, or names and values in turn.
func headersOf(raw jsontext.Value) (headers []Header, _ error) {
	if raw == nil {
		return nil, nil
	}
	var pairs []headerFields
	var flat []*string
	switch {
	case raw.Kind() == '{':
		pairs = membersOf(raw)
	case json.Unmarshal(raw, &pairs, lenient, json.RejectUnknownMembers(true)) == nil:
	case json.Unmarshal(raw, &flat) == nil:
		return flatHeaders(flat)
	default:
		return nil, errors.New(`write {"NAME": "VALUE"}, or a list of {"key": "NAME", "value": "VALUE"}`)
	}
	for _, p := range pairs {
		if p.Key == nil {
			return nil, errors.New(`one has no name; write {"key": "NAME", "value": "VALUE"}`)
		}
		value, err := bytesOf(p.Value)
		if err != nil {
			return nil, err
		}
		headers = append(headers, Header{Key: *p.Key, Value: value})
	}
	return headers, nil
}

// membersOf takes a valid object, so none of its steps can fail.
func membersOf(object jsontext.Value) (members []headerFields) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), lenient)
	_, _ = decoder.ReadToken()
	for decoder.PeekKind() == '"' {
		name, _ := decoder.ReadToken()
		member := headerFields{Key: new(name.String())}
		value, _ := decoder.ReadValue()
		member.Value = value.Clone()
		members = append(members, member)
	}
	return members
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
