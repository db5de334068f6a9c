// Package bulk is the binary form in which many records pass through the HTTP API, at a small part of JSON's cost.
// A body or an answer is one line of JSON, with all but the records, and then the records. docs/reference/bulk.md
// draws them.
package bulk

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"github.com/minikafka/minikafka/api"
)

// MediaType marks a body or an answer of this form.
const MediaType = "application/vnd.minikafka.records"

// PageBytes ends a page. The record that passes it is the last.
const PageBytes = 2 << 20

// PageMemory empties a buffer, and makes it large enough for most pages.
func PageMemory(buffer []byte) []byte { return slices.Grow(buffer[:0], PageBytes+PageBytes/16) }

// Cursors say where a read goes on after a page.
type Cursors struct {
	Next     string `json:"next,omitempty"`     // The cursor of the next page. It is left out on the last.
	Resume   string `json:"resume"`             // The cursor from which to read whatever is written after this page.
	TimedOut string `json:"timedOut,omitempty"` // Set if the timeout ran out, and says what was missing.
}

// Page is the answer to a read.
type Page struct {
	Cursors
	Records []byte
}

// Where each field of a record's head begins. The size counts the whole record.
const (
	atSize          = 0
	atFlags         = 4
	atPartition     = 5
	atTimestamp     = 9
	atOffset        = 17
	atLine          = 25
	atKeySchemaID   = 29
	atValueSchemaID = 33
	atKeyBytes      = 37
	atValueBytes    = 41
	atHeaderCount   = 45
	headBytes       = 49
)

// The flags.
const (
	hasPartition = 1 << iota
	hasTimestamp
	isAborted
	isUncommitted
	hasNotes
)

// ErrMalformed refuses bytes that are not records.
var ErrMalformed = errors.New("the lengths in a record do not add up")

// notesOf are the texts that follow the headers, if any of them is set.
func notesOf(r *api.Record) [4]*string {
	return [4]*string{&r.KeyMessage, &r.ValueMessage, &r.KeyError, &r.ValueError}
}

// Append adds one record.
func Append(out []byte, r *api.Record) []byte {
	start := len(out)
	out = append(out, make([]byte, headBytes)...)
	putHead(out[start:], r)
	out = append(append(out, r.Key...), r.Value...)
	for _, h := range r.Headers {
		out = appendText(out, h.Key)
		out = append(binary.BigEndian.AppendUint32(out, uint32(lengthOf(h.Value))), h.Value...)
	}
	if r.KeyMessage != "" || r.ValueMessage != "" || r.KeyError != "" || r.ValueError != "" {
		out[start+atFlags] |= hasNotes
		for _, note := range notesOf(r) {
			out = appendText(out, *note)
		}
	}
	putInt32(out, start+atSize, int32(len(out)-start))
	return out
}

func putHead(head []byte, r *api.Record) {
	if r.Partition != nil {
		head[atFlags] |= hasPartition
		putInt32(head, atPartition, *r.Partition)
	}
	if r.TimestampMs != nil {
		head[atFlags] |= hasTimestamp
		binary.BigEndian.PutUint64(head[atTimestamp:], uint64(*r.TimestampMs))
	}
	if r.Aborted {
		head[atFlags] |= isAborted
	}
	if r.Uncommitted {
		head[atFlags] |= isUncommitted
	}
	binary.BigEndian.PutUint64(head[atOffset:], uint64(r.Offset))
	putInt32(head, atLine, int32(r.Line))
	putInt32(head, atKeySchemaID, r.KeySchemaID)
	putInt32(head, atValueSchemaID, r.ValueSchemaID)
	putInt32(head, atKeyBytes, lengthOf(r.Key))
	putInt32(head, atValueBytes, lengthOf(r.Value))
	putInt32(head, atHeaderCount, int32(len(r.Headers)))
}

func putInt32(data []byte, at int, v int32) { binary.BigEndian.PutUint32(data[at:], uint32(v)) }

func int32At(data []byte, at int) int32 { return int32(binary.BigEndian.Uint32(data[at:])) }

func int64At(data []byte, at int) int64 { return int64(binary.BigEndian.Uint64(data[at:])) }

func lengthOf(data []byte) int32 {
	if data == nil {
		return -1
	}
	return int32(len(data))
}

func appendText(out []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint32(out, uint32(len(text))), text...)
}

// Whole counts the records at the front of data that are there in full, and gives their size.
func Whole(data []byte) (count, sizeBytes int, _ error) {
	for len(data)-sizeBytes >= headBytes {
		size := int(int32At(data, sizeBytes+atSize))
		if size < headBytes {
			return count, sizeBytes, ErrMalformed
		}
		if size > len(data)-sizeBytes {
			break
		}
		count++
		sizeBytes += size
	}
	return count, sizeBytes, nil
}

// Records yields the same Record each time. What that points to stays valid as long as data does. An error is the last
// thing that it yields.
func Records(data []byte) iter.Seq2[*api.Record, error] {
	return func(yield func(*api.Record, error) bool) {
		var r api.Record
		for len(data) > 0 {
			size, err := read(data, &r)
			if !yield(&r, err) || err != nil {
				return
			}
			data = data[size:]
		}
	}
}

func read(data []byte, r *api.Record) (sizeBytes int, _ error) {
	if len(data) < headBytes {
		return 0, ErrMalformed
	}
	sizeBytes = int(int32At(data, atSize))
	if sizeBytes < headBytes || sizeBytes > len(data) {
		return 0, ErrMalformed
	}
	flags := data[atFlags]
	*r = api.Record{
		Offset: int64At(data, atOffset), Line: int(int32At(data, atLine)),
		KeySchemaID: int32At(data, atKeySchemaID), ValueSchemaID: int32At(data, atValueSchemaID),
		Aborted: flags&isAborted != 0, Uncommitted: flags&isUncommitted != 0,
	}
	if flags&hasPartition != 0 {
		r.Partition = new(int32At(data, atPartition))
	}
	if flags&hasTimestamp != 0 {
		r.TimestampMs = new(int64At(data, atTimestamp))
	}
	f := fields{rest: data[headBytes:sizeBytes]}
	r.Key = f.take(int32At(data, atKeyBytes))
	r.Value = f.take(int32At(data, atValueBytes))
	for left := int32At(data, atHeaderCount); left > 0 && !f.short; left-- {
		r.Headers = append(r.Headers, api.Header{Key: string(f.next()), Value: f.next()})
	}
	if flags&hasNotes != 0 {
		for _, note := range notesOf(r) {
			*note = string(f.next())
		}
	}
	if f.short || len(f.rest) > 0 {
		return 0, ErrMalformed
	}
	return sizeBytes, nil
}

// fields reads what follows a head. A negative length is null.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) take(length int32) []byte {
	f.short = f.short || int(length) > len(f.rest)
	if length < 0 || f.short {
		return nil
	}
	taken := f.rest[:length:length]
	f.rest = f.rest[length:]
	return taken
}

// next takes bytes that follow their length.
func (f *fields) next() []byte {
	length := f.take(4)
	if f.short {
		return nil
	}
	return f.take(int32At(length, 0))
}
