package protocol

import (
	"context"
	"fmt"
	"reflect"
	"runtime/debug"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// MaxPlainBytes bounds all of a request that is not records.
	MaxPlainBytes = 4 << 20
	// maxEntries bounds the elements of all the arrays in one request, and in all large requests in hand. Two bytes on
	// the wire can be an entry, and an entry costs some hundred bytes between decoding and the reply.
	maxEntries = 250_000
	// smallPlainBytes is how much may be decoded without asking the budget.
	smallPlainBytes = 16 << 10
)

// Decode fills req, whose version is set, from the body of the last frame. The entries of a large request count
// against the budget until the frame is released.
func (r *Reader) Decode(ctx context.Context, req kmsg.Request, body []byte) error {
	plainBytes := len(body)
	if plainBytes > smallPlainBytes && req.Key() == kmsg.Produce.Int16() {
		plainBytes -= recordBytes(req.GetVersion(), body)
	}
	if plainBytes <= smallPlainBytes {
		return req.ReadFrom(body)
	}
	if plainBytes > MaxPlainBytes {
		return fmt.Errorf("%d bytes of it are not records, and the limit is %d", plainBytes, MaxPlainBytes)
	}
	// kmsg checks each length against the bytes that are left, but what it builds can be a hundred times larger.
	permit, err := r.budget.decoding.take(ctx, plainBytes, r.evict)
	if err != nil {
		return fmt.Errorf("its turn to be decoded did not come: %w", err)
	}
	defer permit.end()
	entries, err := decodeAndCount(req, body)
	if err != nil {
		reflect.ValueOf(req).Elem().SetZero()
		debug.FreeOSMemory() // Or the next one would be built beside the remains of this one.
		return err
	}
	if r.entries, err = r.budget.entries.take(ctx, entries, r.evict); err != nil {
		return fmt.Errorf("no memory came free for its %d entries: %w", entries, err)
	}
	r.entries.renew(handlingGrace)
	return nil
}

func decodeAndCount(req kmsg.Request, body []byte) (entries int, err error) {
	if err := req.ReadFrom(body); err != nil {
		return 0, err
	}
	entries = countEntries(reflect.ValueOf(req))
	if entries > maxEntries {
		return 0, fmt.Errorf("it has %d entries, and the limit is %d; split it", entries, maxEntries)
	}
	return entries, nil
}

// countEntries counts array elements and unknown tags. Bytes point into the frame, and so cost nothing more.
func countEntries(v reflect.Value) (n int) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		return countEntries(v.Elem())
	case kind == reflect.Map:
		return v.Len()
	case kind == reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Fields would also build a description of each.
			n += countEntries(v.Field(i))
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			n += 1 + countEntries(v.Index(i))
		}
	}
	return n
}

// recordBytes adds up the records in the body of a Produce request, as far as that is well formed.
func recordBytes(version int16, body []byte) (total int) {
	w := walker{kbin.Reader{Src: body}, version >= 9}
	if version >= 3 {
		w.skipString() // The transactional id.
	}
	w.Span(2 + 4) // Acks and the timeout.
	for topics := w.length(); topics > 0 && w.Ok(); topics-- {
		if version >= 13 {
			w.Uuid()
		} else {
			w.skipString()
		}
		for partitions := w.length(); partitions > 0 && w.Ok(); partitions-- {
			w.Int32()
			total += len(w.Span(w.length()))
			w.skipTags()
		}
		w.skipTags()
	}
	return total
}

// walker passes over fields without building anything.
type walker struct {
	kbin.Reader
	flexible bool
}

// length reads that of an array or of bytes. Null counts as empty.
func (w *walker) length() int {
	if w.flexible {
		return max(0, int(w.Uvarint())-1)
	}
	return max(0, int(w.Int32()))
}

func (w *walker) skipString() {
	if w.flexible {
		w.Span(w.length())
	} else {
		w.Span(max(0, int(w.Int16())))
	}
}

func (w *walker) skipTags() {
	if !w.flexible {
		return
	}
	for n := w.Uvarint(); n > 0 && w.Ok(); n-- {
		w.Uvarint()
		w.Span(int(w.Uvarint()))
	}
}
