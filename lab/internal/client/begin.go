package client

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

// begin turns the selection's start into an offset for each partition.
func (r *Reader) begin(ctx context.Context, t *metadata.Topic, spans []span) error {
	s := &r.selection
	next := map[int32]record.Offset{}
	var newest []placedRecord
	for _, span := range spans {
		next[span.index] = record.Offset(s.Offset)
		if !s.FromEnd && s.Last == 0 {
			continue
		}
		span.start, next[span.index] = max(span.start, next[span.index]), max(span.end, next[span.index])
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
func (r *Reader) lastOf(ctx context.Context, t *metadata.Topic, whole span) (found []placedRecord, _ error) {
	wanted := r.selection.Last
	for step := record.Offset(wanted); len(found) < wanted && whole.end > whole.start && whole.err == nil; step *= 2 {
		part := whole
		part.start = max(whole.end-step, whole.start)
		p := &partitionReader{Reader: r, topic: t, span: part, fetchBytes: fetchBytes}
		var more []placedRecord
		for next := p.peek(ctx); next != nil; next = p.peek(ctx) {
			more = append(more, placedRecord{p.index, record.Offset(next.Offset), *next.TimestampMs})
			more = more[max(len(more)-wanted, 0):]
			p.take()
		}
		found, whole.end, whole.err = append(more, found...), part.start, p.err
	}
	found = found[max(len(found)-wanted, 0):]
	for i := 1; i < len(found); i++ {
		found[i].timeMs = max(found[i].timeMs, found[i-1].timeMs)
	}
	return found, whole.err
}

// stampAged is the earliest timestamp of a record that is no older than an age. Skipped time makes that later.
func (c *Client) stampAged(topic string, age time.Duration) int64 {
	now := time.Now().UnixMilli()
	ages := c.cluster.Clock().Of(topic)
	return int64(sort.Search(int(now)+1, func(ms int) bool { return ages.Since(time.UnixMilli(int64(ms))) <= age }))
}
