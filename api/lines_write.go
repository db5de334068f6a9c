package api

import (
	"encoding/base64"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// LineWriter writes records as consume --json prints them, for ReadLines to read. A line has what json.Marshal gives,
// except that a decoded key or value is a document, and not a string that holds one.
type LineWriter struct {
	// Base64 writes every other key and value as {"base64": "…"}, and not only those that are not UTF-8.
	Base64 bool

	document jsontext.Value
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
		out = append(out, before)
		out = appendText(append(out, `{"key":`...), h.Key)
		out = w.appendPart(append(out, `,"value":`...), h.Value, 0)
		out = append(out, '}')
		before = ','
	}
	return append(out, ']')
}

func (w *LineWriter) appendPart(out []byte, data Bytes, schemaID int32) []byte {
	switch {
	case data == nil:
		return append(out, "null"...)
	case schemaID != 0:
		w.document = append(w.document[:0], data...)
		_ = w.document.Compact() // The registry has decoded it, so it is JSON.
		return append(out, w.document...)
	case w.Base64 || !utf8.Valid(data):
		out = base64.StdEncoding.AppendEncode(append(out, `{"base64":"`...), data)
		return append(out, `"}`...)
	}
	return appendText(out, data)
}

// appendText puts U+FFFD in place of what is not UTF-8.
func appendText[Text Bytes | string](out []byte, text Text) []byte {
	out, _ = jsontext.AppendQuote(out, text)
	return out
}

func appendNumber[N int32 | int64](out []byte, name string, number N) []byte {
	return strconv.AppendInt(append(out, name...), int64(number), 10)
}

func appendNote(out []byte, name, note string) []byte {
	if note == "" {
		return out
	}
	return appendText(append(out, name...), note)
}
