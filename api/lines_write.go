package api

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strconv"
	"unicode/utf8"

	"github.com/minikafka/minikafka/internal/quickjson"
)

// LineWriter writes records as consume --json prints them, and ReadLines reads them. A line is what json.Marshal gives,
// except that a decoded key or value is a document, and not a string that holds one.
type LineWriter struct {
	// Base64 writes every other key and value as {"base64": "…"}, and not only those that are not UTF-8.
	Base64 bool

	document []byte
}

// Append adds a record without the end of the line.
func (w *LineWriter) Append(out []byte, r *Record) []byte {
	out = w.appendPart(append(out, `{"key":`...), r.Key, r.KeySchemaID)
	out = w.appendPart(append(out, `,"value":`...), r.Value, r.ValueSchemaID)
	if len(r.Headers) > 0 {
		out = w.appendHeaders(append(out, `,"headers":`...), r.Headers)
	}
	if r.TimestampMs != nil {
		out = appendNumber(out, `,"timestampMs":`, *r.TimestampMs)
	}
	if r.Partition != nil {
		out = appendNumber(out, `,"partition":`, *r.Partition)
	}
	out = appendNumber(out, `,"offset":`, r.Offset)
	if r.Aborted {
		out = append(out, `,"aborted":true`...)
	}
	if r.Uncommitted {
		out = append(out, `,"uncommitted":true`...)
	}
	if r.KeySchemaID != 0 {
		out = appendNumber(out, `,"keySchemaId":`, r.KeySchemaID)
	}
	if r.ValueSchemaID != 0 {
		out = appendNumber(out, `,"valueSchemaId":`, r.ValueSchemaID)
	}
	out = appendNote(out, `,"keyMessage":`, r.KeyMessage)
	out = appendNote(out, `,"valueMessage":`, r.ValueMessage)
	out = appendNote(out, `,"keyError":`, r.KeyError)
	out = appendNote(out, `,"valueError":`, r.ValueError)
	return append(out, '}')
}

func (w *LineWriter) appendHeaders(out []byte, headers []Header) []byte {
	before := byte('[')
	for _, h := range headers {
		out = quickjson.AppendString(append(append(out, before), `{"key":`...), []byte(h.Key))
		out = append(w.appendPart(append(out, `,"value":`...), h.Value, 0), '}')
		before = ','
	}
	return append(out, ']')
}

func (w *LineWriter) appendPart(out []byte, data Bytes, schemaID int32) []byte {
	switch {
	case data == nil:
		return append(out, "null"...)
	case schemaID != 0:
		w.document = quickjson.AppendCompact(w.document[:0], data)
		escaped := bytes.NewBuffer(out)
		json.HTMLEscape(escaped, w.document)
		return escaped.Bytes()
	case w.Base64 || !utf8.Valid(data):
		return append(base64.StdEncoding.AppendEncode(append(out, `{"base64":"`...), data), `"}`...)
	}
	return quickjson.AppendString(out, data)
}

func appendNumber[N int32 | int64](out []byte, name string, number N) []byte {
	return strconv.AppendInt(append(out, name...), int64(number), 10)
}

func appendNote(out []byte, name, note string) []byte {
	if note == "" {
		return out
	}
	return quickjson.AppendString(append(out, name...), []byte(note))
}
