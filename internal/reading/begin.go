package reading

import (
	"cmp"
	"context"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

// begin turns the selection's start into an offset for each partition.
func (r *Reader) begin(ctx context.Context, t *metadata.Topic, spans []Span) error {
	s := &r.selection
	next := map[int32]record.Offset{}
	var newest []placedRecord
	for _, span := range spans {
		next[span.Index] = record.Offset(s.Offset)
		if !s.FromEnd && s.Last == 0 {
			continue
		}
		span.Start, next[span.Index] = max(span.Start, next[span.Index]), max(span.End, next[span.Index])
		found, err := r.lastOf(ctx, t, span)
		if err != nil {
			return err
		}
		newest = append(newest, found...)
		if len(newest) > 2*s.Last {
			newest = keepNewest(newest, s.Last)
		}
	}
	for _, found := range keepNewest(newest, s.Last) {
		next[found.partition] = min(next[found.partition], found.offset)
	}
	r.cursor.next, r.cursor.begun = next, true
	return nil
}

// placedRecord is where a record is, in its partition and in time.
type placedRecord struct {
	partition int32
	offset    record.Offset
	timeMs    int64 // Never below that of the records before it, so that the newest are always the last.
}

func keepNewest(all []placedRecord, count int) []placedRecord {
	slices.SortFunc(all, func(a, b placedRecord) int {
		return cmp.Or(cmp.Compare(b.timeMs, a.timeMs), cmp.Compare(b.partition, a.partition), cmp.Compare(b.offset, a.offset))
	})
	return all[:min(count, len(all))]
}

// lastOf finds a partition's last matches. A log reads only forwards, so it steps back, twice as far each time.
func (r *Reader) lastOf(ctx context.Context, t *metadata.Topic, whole Span) (found []placedRecord, _ error) {
	wanted := r.selection.Last
	for step := record.Offset(wanted); len(found) < wanted && whole.End > whole.Start && whole.Err == nil; step *= 2 {
		part := whole
		part.Start = max(whole.End-step, whole.Start)
		p := &partitionReader{Reader: r, topic: t, Span: part, fetchBytes: fetchBytes}
		var more []placedRecord
		for next := p.peek(ctx); next != nil; next = p.peek(ctx) {
			more = append(more, placedRecord{p.Index, record.Offset(next.Offset), *next.TimestampMs})
			more = more[max(len(more)-wanted, 0):]
			p.take()
		}
		found, whole.End, whole.Err = append(more, found...), part.Start, p.Err
	}
	found = found[max(len(found)-wanted, 0):]
	for i := 1; i < len(found); i++ {
		found[i].timeMs = max(found[i].timeMs, found[i-1].timeMs)
	}
	return found, whole.Err
}
