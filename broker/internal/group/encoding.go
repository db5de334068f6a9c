package group

import (
	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// This file has what the records of consumer, share and streams groups are made of.

func (g *group) key(kind keyKind, name string) []byte {
	return key{kind: kind, group: g.id, name: name}.encode()
}

func (g *group) put(kind keyKind, name string, value []byte) {
	g.env.Record(shard.Record{Key: g.key(kind, name), Value: value})
}

func (g *group) recordAll(records []shard.Record) {
	for _, r := range records {
		g.env.Record(r)
	}
}

// erasures are the tombstones of some kinds of record.
func (g *group) erasures(name string, kinds ...keyKind) (records []shard.Record) {
	for _, kind := range kinds {
		records = append(records, shard.Record{Key: g.key(kind, name)})
	}
	return records
}

func newValue() []byte { return kbin.AppendInt16(make([]byte, 0, 64), 0) }

// appendTag ends a struct, with tag 0 unless that is nil.
func appendTag(b, tag []byte) []byte {
	if tag == nil {
		return append(b, 0)
	}
	return append(kbin.AppendUvarint(append(b, 1, 0), uint32(len(tag))), tag...)
}

func encodeHashedEpoch(epoch int32, topicsHash int64) []byte {
	return appendTag(kbin.AppendInt64(kbin.AppendInt32(newValue(), epoch), topicsHash), nil)
}

func appendList[T any](b []byte, list []T, appendOne func([]byte, T) []byte) []byte {
	b = kbin.AppendCompactArrayLen(b, len(list))
	for _, element := range list {
		b = appendOne(b, element)
	}
	return b
}

func appendStrings(b []byte, list []string) []byte {
	return appendList(b, list, kbin.AppendCompactString)
}

// reader yields zeros once it has run out of bytes, and Complete then reports that.
type reader struct {
	kbin.Reader
}

func newReader(value []byte) *reader {
	r := &reader{kbin.Reader{Src: value}}
	r.Int16() // Later versions may only add tags.
	return r
}

// tag reads the end of a struct and returns its tag 0, which is empty if absent.
func (r *reader) tag() *reader {
	tagged := &reader{}
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		number := r.Uvarint()
		content := r.Span(int(r.Uvarint()))
		if number == 0 {
			tagged.Src = content
		}
	}
	return tagged
}

func readList[T any](r *reader, element func() T) []T {
	var list []T
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		list = append(list, element())
	}
	return list
}

func (r *reader) strings() []string { return readList(r, r.CompactString) }
