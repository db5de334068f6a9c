package reading

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
)

const (
	// fetchBytes is what one read holds of a topic. By time, the partitions share it.
	fetchBytes    = 1 << 20
	minFetchBytes = 4 << 10
)

// MaxLast is the most that Selection.Last may be.
const MaxLast = 1_000_000

// All yields the records that a selection picks. An error is the last thing that it yields.
func All(ctx context.Context, source Source, topic string, s api.Selection) iter.Seq2[api.Record, error] {
	return func(yield func(api.Record, error) bool) {
		r, err := NewReader(source, topic, s, "")
		if err == nil {
			count := 0
			err = r.Read(ctx, max(s.Max, 1), func(record *api.Record) (taken, more bool) {
				count++
				return true, yield(*record, nil) && count != s.Max
			})
		}
		if err != nil {
			yield(api.Record{}, err)
		}
	}
}

// Reader goes through a topic, and can stop and go on later. It follows the topic's name: it reads partitions that are
// added, and begins again if the topic is deleted and made anew.
type Reader struct {
	source    Source
	name      string
	selection api.Selection
	cursor    cursor
	toJSON    func(*api.Record) // Nil unless the selection decodes.
}

// NewReader begins where the selection says or, given one, at the cursor of an earlier Page of the same selection.
func NewReader(source Source, topic string, s api.Selection, cursor string) (*Reader, error) {
	switch {
	case s.Offset < 0 || s.Max < 0 || s.Last < 0 || s.Since < 0 || s.Timeout < 0:
		return nil, refusal.Invalidf("an offset, a number of records or a duration cannot be negative")
	case s.Last > MaxLast:
		return nil, refusal.Invalidf("last can be %d at most; for more, begin at an offset or a time", MaxLast)
	case s.Last > 0 && s.FromEnd:
		return nil, refusal.Invalidf("a read begins at the end or with the last records, not both")
	}
	at, err := parseCursor(cursor)
	return &Reader{source: source, name: topic, selection: s, cursor: at}, err
}

// Visitor is offered each record. One that it does not take is offered again by the next Read. It may keep a copy of
// the record, but not the pointer.
type Visitor func(*api.Record) (taken, more bool)

// Read offers what the topic holds now. With a timeout in the selection, it then waits until at least a number of
// records have been taken, and rides out a topic or a leader that is missing meanwhile.
func (r *Reader) Read(ctx context.Context, atLeast int, visit Visitor) (err error) {
	if r.selection.Decode { // No wait would turn the registry on.
		if _, err := r.source.Decoder(ctx, r.name); err != nil {
			return err
		}
	}
	if r.selection.Timeout == 0 {
		_, err = r.pass(ctx, visit)
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, r.selection.Timeout)
	defer cancel()
	count, stopped := 0, false
	counting := func(record *api.Record) (taken, more bool) {
		if taken, more = visit(record); taken {
			count++
		}
		return taken, more
	}
	if r.source.Until(waiting, r.name, func() bool {
		stopped, err = r.pass(ctx, counting)
		return stopped || count >= atLeast || errors.Is(err, ErrDenied)
	}) {
		if errors.Is(err, ErrDenied) {
			return err
		}
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	message := fmt.Sprintf("%d of %d records came from %s within %v", count, atLeast, r.name,
		api.Duration(r.selection.Timeout))
	if err != nil {
		message += ": " + err.Error()
	}
	return refusal.Timeoutf("%s", message)
}

// pass reads up to the present ends, unless the visitor stops it. One partition's trouble does not hold up the others.
func (r *Reader) pass(ctx context.Context, visit Visitor) (stopped bool, err error) {
	partitions, err := r.open(ctx)
	if err != nil {
		return false, err
	}
	order := oneByOne
	if r.selection.ByTime {
		order = byTime
	}
	for p := range order(ctx, partitions) {
		taken, more := visit(p.peek(ctx))
		if taken {
			p.take()
		}
		stopped = !taken || !more
		if stopped {
			break
		}
	}
	for _, p := range partitions {
		if p.position() > r.cursor.next[p.Index] {
			r.cursor.next[p.Index] = p.position()
		}
		if !stopped {
			err = cmp.Or(err, p.Err)
		}
	}
	return stopped, err
}

// open returns a reader for each partition, from where the cursor stands up to the present end.
func (r *Reader) open(ctx context.Context) ([]*partitionReader, error) {
	s := &r.selection
	if !r.cursor.begun && s.Since > 0 {
		r.cursor.sinceMs = r.source.StampAged(r.name, s.Since)
	}
	t, err := r.source.Topic(ctx, r.name)
	if errors.Is(err, refusal.ErrNotFound) {
		r.cursor.begun = true // All that it will hold is written after now.
	}
	if err == nil && s.Partition != nil {
		err = refusal.CheckPartition(t, *s.Partition)
	}
	if err != nil {
		return nil, err
	}
	if r.cursor.topic != ContentID(t) {
		r.cursor.topic, r.cursor.next = ContentID(t), map[int32]record.Offset{}
	}
	spans := Spans(ctx, r.source, t, s, r.cursor.sinceMs)
	if s.Decode { // After the ends are known, so that it has the schema of every record before them.
		if r.toJSON, err = r.source.Decoder(ctx, r.name); err != nil {
			return nil, err
		}
	}
	if !r.cursor.begun {
		if err := r.begin(ctx, t, spans); err != nil {
			return nil, err
		}
	}
	partitions := make([]*partitionReader, len(spans))
	for i, span := range spans {
		span.Start = max(span.Start, r.cursor.next[span.Index])
		if span.Err != nil {
			span.Start = r.cursor.next[span.Index]
		}
		partitions[i] = &partitionReader{Reader: r, topic: t, Span: span, fetchBytes: fetchBytes}
		if s.ByTime {
			partitions[i].fetchBytes = max(fetchBytes/len(spans), minFetchBytes)
		}
	}
	return partitions, nil
}
