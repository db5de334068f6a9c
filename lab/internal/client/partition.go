package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/inspect"
	"github.com/minikafka/minikafka/protocol/record"
)

// span is the offsets of a partition that a read may cover, or why that is not known.
type span struct {
	index      int32
	start, end record.Offset
	err        error
}

// What ListOffsets takes in place of a time.
const (
	earliest = -2
	latest   = -1
)

// spans asks each leader once for the starts of its partitions, and once for their ends. sinceMs moves a start
// forward to the first record of that time.
func (c *Client) spans(ctx context.Context, t *metadata.Topic, s *api.Selection, sinceMs int64) []span {
	var all []span
	byLeader := map[int32][]int{}
	for index := range int32(len(t.Partitions)) {
		if s.Partition == nil || *s.Partition == index {
			leader, err := leaderOf(t, index)
			all = append(all, span{index: index, err: err})
			if err == nil {
				byLeader[leader] = append(byLeader[leader], len(all)-1)
			}
		}
	}
	for leader, places := range byLeader {
		asked := make([]int32, len(places))
		for i, at := range places {
			asked[i] = all[at].index
		}
		// Ends first: a record that arrives between the two requests must not be missing from a lookup by time.
		ends, endsErr := c.listOffsets(ctx, leader, t, asked, latest, s.Committed)
		starts, startsErr := c.listOffsets(ctx, leader, t, asked, max(sinceMs, earliest), s.Committed)
		for _, at := range places {
			p := &all[at]
			start, end := starts[p.index], ends[p.index]
			p.start, p.end = record.Offset(start.Offset), record.Offset(end.Offset)
			p.err = cmp.Or(endsErr, startsErr, refusal.FromKafka(cmp.Or(end.ErrorCode, start.ErrorCode), nil))
			if p.err != nil {
				p.err = fmt.Errorf("cannot read %s-%d: %w", t.Name, p.index, p.err)
			} else if p.start < 0 { // No record is that new.
				p.start = p.end
			}
		}
	}
	return all
}

func (c *Client) listOffsets(ctx context.Context, leader int32, t *metadata.Topic, indexes []int32, timestamp int64,
	committed bool,
) (map[int32]kmsg.ListOffsetsResponseTopicPartition, error) {
	req := &kmsg.ListOffsetsRequest{Version: 7, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{{Topic: t.Name}}}
	if committed {
		req.IsolationLevel = 1
	}
	for _, index := range indexes {
		req.Topics[0].Partitions = append(req.Topics[0].Partitions,
			kmsg.ListOffsetsRequestTopicPartition{Partition: index, CurrentLeaderEpoch: -1, Timestamp: timestamp})
	}
	resp, err := c.cluster.Send(ctx, leader, req)
	if err != nil {
		return nil, err
	}
	found := map[int32]kmsg.ListOffsetsResponseTopicPartition{}
	for _, p := range resp.(*kmsg.ListOffsetsResponse).Topics[0].Partitions {
		found[p.Partition] = p
	}
	return found, nil
}

// partitionReader gives the records of a span that a selection wants. It holds one fetch, and one decoded batch.
type partitionReader struct {
	*Reader
	topic *metadata.Topic
	span
	fetchBytes int

	fetched     []byte // The batches that follow start.
	uncommitted map[int64]inspect.Transactions
	decoded     []api.Record
}

// peek returns the next record without taking it, or nil at the end of the span or after an error.
func (p *partitionReader) peek(ctx context.Context) *api.Record {
	for len(p.decoded) == 0 && p.start < p.end && p.err == nil {
		if err := p.advance(ctx); err != nil {
			p.err = fmt.Errorf("cannot read %s-%d: %w", p.topic.Name, p.index, err)
		}
	}
	if len(p.decoded) == 0 {
		return nil
	}
	return &p.decoded[0]
}

// take passes over the record that peek returned.
func (p *partitionReader) take() { p.decoded = p.decoded[1:] }

// position is where a later read is to go on.
func (p *partitionReader) position() record.Offset {
	if len(p.decoded) > 0 {
		return record.Offset(p.decoded[0].Offset)
	}
	return p.start
}

// advance decodes the next batch, or fetches more.
func (p *partitionReader) advance(ctx context.Context) error {
	batch, rest, err := record.Cut(p.fetched)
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
	p.start = min(next, p.end)
	if next == batch.NextOffset() {
		p.fetched = rest
	}
	return nil
}

func (p *partitionReader) fetch(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	run, err := p.client.cluster.Read(ctx, p.topic.Name, p.index, p.start, p.fetchBytes)
	if err != nil {
		return err
	}
	upTo, transactional := p.end, false
	for batch, damage := range record.Batches(run) {
		if damage == nil {
			upTo, transactional = batch.NextOffset(), transactional || batch.IsTransactional()
		}
	}
	var open inspect.Transactions
	if transactional {
		asked := inspect.OffsetRange{Topic: p.topic.ID, Partition: p.index, From: p.start, UpTo: upTo}
		if open, err = p.client.logs.Uncommitted(ctx, p.topic.Partitions[p.index].Leader, asked); err != nil {
			return err
		}
	}
	// A read goes by name, and names are used again.
	if now := p.client.cluster.Metadata().Topics[p.topic.Name]; now == nil || contentID(now) != contentID(p.topic) {
		return refusal.NotFoundf("the topic was deleted during the read")
	}
	p.fetched, p.uncommitted = run, map[int64]inspect.Transactions{}
	for _, t := range open {
		p.uncommitted[t.ProducerID] = append(p.uncommitted[t.ProducerID], t)
	}
	if len(run) == 0 { // Compaction has removed the rest.
		p.end = p.start
	}
	return nil
}

// maxDecodedBytes bounds what a reader holds of one batch as JSON, which can be far larger than the batch.
const maxDecodedBytes = 32 << 20

// decode returns the offset up to which it has read.
func (p *partitionReader) decode(batch record.Batch) (record.Offset, error) {
	aborted, open := p.uncommitted[batch.ProducerID()].Fate(batch)
	if aborted && p.selection.Committed {
		return batch.NextOffset(), nil
	}
	s, sizeBytes := batch.Scan(), 0
	defer s.Close()
	for s.Next() && s.Record.Offset < p.end {
		found := &s.Record
		if found.Offset < p.start || found.Timestamp < p.cursor.sinceMs {
			continue
		}
		r := api.Record{Key: found.Key, Value: found.Value, Offset: int64(found.Offset), Aborted: aborted, Uncommitted: open}
		for h := range found.Headers() {
			r.Headers = append(r.Headers, api.Header{Key: h.Key, Value: slices.Clone(h.Value)})
		}
		if p.toJSON != nil {
			p.toJSON(&r)
		}
		if p.selection.Match.Fits(&r) { // The scanner uses its buffer again, so what is kept is copied.
			r.Key, r.Value = slices.Clone(r.Key), slices.Clone(r.Value)
			r.TimestampMs, r.Partition = new(found.Timestamp), new(p.index)
			p.decoded = append(p.decoded, r)
			sizeBytes += r.SizeBytes()
			if p.toJSON != nil && sizeBytes > maxDecodedBytes {
				return found.Offset + 1, nil
			}
		}
	}
	if s.Err() != nil {
		p.decoded = nil
	}
	return batch.NextOffset(), s.Err()
}
