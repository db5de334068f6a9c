package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"
)

// Record is one message. A nil Key or Value is null; a null value is a tombstone.
type Record struct {
	Key     Bytes    `json:"key" request:"optional"`
	Value   Bytes    `json:"value" request:"optional"`
	Headers []Header `json:"headers,omitempty"`
	// TimestampMs is in Unix milliseconds. Produce takes nil for now.
	TimestampMs *int64 `json:"timestampMs,omitempty"`
	// Partition is chosen by Produce if it is nil: by the key's hash, as Java's producer does, and in turn without one.
	Partition *int32 `json:"partition,omitempty"`
	// Offset is set by Consume.
	Offset      int64 `json:"offset" request:"optional"`
	Aborted     bool  `json:"aborted,omitempty"`     // Set by Consume if the record's transaction was rolled back.
	Uncommitted bool  `json:"uncommitted,omitempty"` // Set by Consume if its transaction is still open.
	// With Selection.Decode, these are the ids of the schemas by which Key and Value were turned into JSON. Produce
	// encodes the JSON with them again.
	KeySchemaID   int32 `json:"keySchemaId,omitempty"`
	ValueSchemaID int32 `json:"valueSchemaId,omitempty"`
	// These name the Protobuf message that the JSON of Key or Value is, unless it is the first of its file.
	KeyMessage   string `json:"keyMessage,omitempty"`
	ValueMessage string `json:"valueMessage,omitempty"`
	// With Selection.Decode, these say why Key or Value was left as it is.
	KeyError   string `json:"keyError,omitempty"`
	ValueError string `json:"valueError,omitempty"`
	// Line is where in a file the record stood. Produce names it if the record does not fit a schema.
	Line int `json:"line,omitempty"`
}

// SizeBytes counts the key, the value and the headers.
func (r *Record) SizeBytes() int {
	size := len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Key) + len(h.Value)
	}
	return size
}

// NamesSchema reports whether the key or the value is JSON that must be encoded before it is stored.
func (r *Record) NamesSchema() bool {
	return r.KeySchemaID != 0 || r.ValueSchemaID != 0 || r.KeyMessage != "" || r.ValueMessage != ""
}

// Header travels beside a record's key and value.
type Header struct {
	Key   string `json:"key"`
	Value Bytes  `json:"value" request:"optional"`
}

// Bytes is a key or a value. In JSON it is null, a string, or {"base64": "…"} if it is not UTF-8.
type Bytes []byte

type encodedBytes struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (b Bytes) MarshalJSON() ([]byte, error) {
	switch {
	case b == nil:
		return []byte("null"), nil
	case utf8.Valid(b):
		return json.Marshal(string(b))
	default:
		return json.Marshal(encodedBytes{b})
	}
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Bytes) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		var encoded encodedBytes
		if err := json.Unmarshal(data, &encoded); err != nil || encoded.Base64 == nil { // Or it would be a tombstone.
			return errors.New(`a key or a value is null, a string or {"base64": "…"}; write a JSON document as a string`)
		}
		*b = encoded.Base64
		return nil
	}
	var text *string
	err := json.Unmarshal(data, &text)
	*b = nil
	if text != nil {
		*b = Bytes(*text)
	}
	return err
}

// Written says where the records for one partition went.
type Written struct {
	Partition  int32 `json:"partition"`
	BaseOffset int64 `json:"baseOffset"`
	Count      int   `json:"count"`
	// PastRetention is how many of them are stamped so long ago that the next check may delete them.
	PastRetention int `json:"pastRetention,omitempty"`
	// MadeTopic says that the topic did not exist, and was made on first use.
	MadeTopic bool `json:"madeTopic,omitempty"`
}

// WrittenTotals adds up several writes to one topic, by partition.
type WrittenTotals map[int32]Written

// Add counts one more write.
func (t WrittenTotals) Add(written []Written) {
	for _, w := range written {
		total, seen := t[w.Partition]
		if seen {
			total.Count += w.Count
			total.PastRetention += w.PastRetention
		} else {
			total = w
		}
		t[w.Partition] = total
	}
}

// Count is the number of records.
func (t WrittenTotals) Count() (count int) {
	for _, w := range t {
		count += w.Count
	}
	return count
}

// List is in the order of the partitions.
func (t WrittenTotals) List() []Written {
	list := []Written{}
	for _, index := range slices.Sorted(maps.Keys(t)) {
		list = append(list, t[index])
	}
	return list
}

// ProduceOptions vary how records are written.
type ProduceOptions struct {
	// Partitioner puts a key where a client would: murmur2 as Java and franz-go do, which is the default, crc32 as
	// librdkafka does, or fnv1a as Sarama does.
	Partitioner string `json:"partitioner,omitempty"`
	// Subject takes each value as JSON, and encodes it with that subject's latest schema. KeySubject does so for keys.
	// A record whose schema id is that of an older version of the subject keeps that version.
	Subject    string `json:"subject,omitempty"`
	KeySubject string `json:"keySubject,omitempty"`
	// JSONValues says that the values are JSON. Without a Subject, TOPIC-value then serves as one if the registry has it.
	JSONValues bool `json:"jsonValues,omitempty"`
	// JSONKeys says the same of the keys, and TOPIC-key.
	JSONKeys bool `json:"jsonKeys,omitempty"`
}
