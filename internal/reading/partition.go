package reading

import (
	"context"
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

// partitionReader gives the records of a span that a selection wants. It holds one fetch, and one decoded batch.
type partitionReader struct {
	*Reader
	topic *metadata.Topic
	Span
	fetchBytes int

	fetched Fetched // The batches that follow Start.
	decoded []api.Record
	taken   int // How many of decoded.
}

// peek returns the next record without taking it, or nil at the end of the span or after an error.
func (p *partitionReader) peek(ctx context.Context) *api.Record {
	for p.taken == len(p.decoded) && p.Start < p.End && p.Err == nil {
		p.decoded, p.taken = p.decoded[:0], 0
		if err := p.advance(ctx); err != nil {
			p.Err = fmt.Errorf("cannot read %s-%d: %w", p.topic.Name, p.Index, err)
		}
	}
	if p.taken == len(p.decoded) {
		return nil
	}
	return &p.decoded[p.taken]
}

// take passes over the record that peek returned.
func (p *partitionReader) take() { p.taken++ }

// release lets go of the memory of a reader that has given its last record.
func (p *partitionReader) release() { p.fetched, p.decoded, p.taken = Fetched{}, nil, 0 }

// position is where a later read is to go on.
func (p *partitionReader) position() record.Offset {
	if p.taken < len(p.decoded) {
		return record.Offset(p.decoded[p.taken].Offset)
	}
	return p.Start
}

// advance decodes the next batch, or fetches more.
func (p *partitionReader) advance(ctx context.Context) error {
	batch, rest, err := record.Cut(p.fetched.Batches)
	switch {
	case err != nil:
		return err
	case batch == nil:
		return p.fetch(ctx)
	}
	next := batch.NextOffset()
	if !batch.IsControl() {
		if next, err = p.decode(batch); err != nil {
			return err
		}
	}
	p.Start = min(next, p.End)
	if next == batch.NextOffset() {
		p.fetched.Batches = rest
	}
	return nil
}

func (p *partitionReader) fetch(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	fetched, err := p.source.Fetch(ctx, p.topic, p.Span, p.fetchBytes)
	if err != nil {
		return err
	}
	p.fetched = fetched
	if len(fetched.Batches) == 0 { // Compaction has removed the rest.
		p.End = p.Start
	}
	return nil
}

// These bound what a reader holds of one batch, which can be far larger without its compression or as JSON.
const (
	maxDecodedBytes   = 16 << 20
	maxDecodedRecords = 1 << 14
)

// decode returns the offset up to which it has read.
func (p *partitionReader) decode(batch record.Batch) (record.Offset, error) {
	aborted, open := p.fetched.Fate(batch)
	if aborted && p.selection.Committed {
		return batch.NextOffset(), nil
	}
	s, sizeBytes := batch.Scan(), 0
	defer s.Close()
	if p.selection.Match.FitsAll() {
		p.decoded = slices.Grow(p.decoded, min(max(int(batch.Count()), 0), maxDecodedRecords))
	}
	// The scanner uses the buffer of a compressed batch again, and a few matches must not keep a whole fetch alive.
	mustCopy := batch.Codec() != record.None || !p.selection.Match.FitsAll()
	var r api.Record
	for s.Next() && s.Record.Offset < p.End {
		found := &s.Record
		if found.Offset < p.Start || found.Timestamp < p.cursor.sinceMs {
			continue
		}
		r = api.Record{Key: found.Key, Value: found.Value, Offset: int64(found.Offset), Aborted: aborted, Uncommitted: open}
		for h := range found.Headers() {
			r.Headers = append(r.Headers, api.Header{Key: h.Key, Value: slices.Clone(h.Value)})
		}
		if p.toJSON != nil {
			p.toJSON(&r)
		}
		if !p.selection.Match.Fits(&r) {
			continue
		}
		r.Key, r.Value = slices.Clip(r.Key), slices.Clip(r.Value)
		if mustCopy {
			r.Key, r.Value = slices.Clone(r.Key), slices.Clone(r.Value)
		}
		r.TimestampMs, r.Partition = new(found.Timestamp), new(p.Index)
		p.decoded = append(p.decoded, r)
		sizeBytes += r.SizeBytes()
		if sizeBytes > maxDecodedBytes || len(p.decoded) == maxDecodedRecords {
			return found.Offset + 1, nil
		}
	}
	if s.Err() != nil {
		p.decoded = nil
	}
	return batch.NextOffset(), s.Err()
}
