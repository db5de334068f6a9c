package record

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
)

var errMalformed = fmt.Errorf("%w: its lengths do not add up", ErrInvalid)

// Record is one message. A nil key or value is null, which is not the same as empty.
type Record struct {
	Offset    Offset
	Timestamp int64 // Unix milliseconds.
	Key       []byte
	Value     []byte

	fields  []byte // Key, value and headers as encoded.
	headers []byte // The headers as encoded, with their count.
}

// Header is a key and value that travel beside a record's own.
type Header struct {
	Key   string
	Value []byte
}

// Headers yields the record's headers in order.
func (r *Record) Headers() iter.Seq[Header] {
	return func(yield func(Header) bool) {
		count, at := varint(r.headers, 0)
		for range count {
			var key, value []byte
			key, at = field(r.headers, at)
			value, at = field(r.headers, at)
			if !yield(Header{Key: string(key), Value: value}) {
				return
			}
		}
	}
}

// failed is the position that varint and field return for bad input. It lies past the end of any record, so every
// later read fails too, and a caller need only check the last.
const failed = math.MaxInt

// varint reads a zigzag varint at a position, and returns the position after it. Unlike binary.Varint, it is small
// enough for the compiler to inline, and every record has six.
func varint(b []byte, at int) (value int64, next int) {
	var zigzag uint64
	for shift := 0; uint(at) < uint(len(b)) && shift < 64; shift += 7 {
		c := b[at]
		zigzag |= uint64(c&0x7f) << (shift & 63)
		at++
		if c < 0x80 {
			return int64(zigzag>>1) ^ -int64(zigzag&1), at
		}
	}
	return 0, failed
}

// span reads the bytes of a field whose length has been read. A negative length is null.
func span(b []byte, at int, length int64) (value []byte, next int) {
	switch {
	case length < 0:
		return nil, at
	case length > int64(len(b)-at):
		return nil, failed
	}
	end := at + int(length)
	return b[at:end:end], end
}

// field reads bytes that follow their length.
func field(b []byte, at int) (value []byte, next int) {
	length, at := varint(b, at)
	return span(b, at, length)
}

// parse reads a record's body, which is all that follows its length. Offset and Timestamp are left as deltas.
func (r *Record) parse(body []byte) error {
	timestampDelta, at := varint(body, 1) // The first byte holds attributes, of which there are none.
	offsetDelta, fieldsAt := varint(body, at)
	keyBytes, at := varint(body, fieldsAt)
	r.Key, at = span(body, at, keyBytes)
	valueBytes, at := varint(body, at)
	r.Value, at = span(body, at, valueBytes)
	headersAt := at
	count, at := varint(body, at)
	for ; count > 0 && at != failed; count-- {
		var key []byte
		if key, at = field(body, at); key == nil {
			return errMalformed
		}
		_, at = field(body, at)
	}
	if at != len(body) || count != 0 {
		return errMalformed
	}
	r.Offset, r.Timestamp = Offset(offsetDelta), timestampDelta
	r.fields, r.headers = body[fieldsAt:], body[headersAt:]
	return nil
}

func appendField(dst, value []byte) []byte {
	if value == nil {
		return binary.AppendVarint(dst, -1)
	}
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}
