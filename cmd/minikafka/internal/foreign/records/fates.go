package records

// This file works out which records were aborted, and which are in a transaction that is still open. Before the last
// stable offset, a fetch lists the aborted transactions. From there on it tells nothing, and only the markers do.

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/protocol/record"
)

// stableFates takes a transaction for aborted from its first offset up to its producer's next marker.
func stableFates(answer fetchAnswer) func(record.Batch) (aborted, open bool) {
	coming := answer.AbortedTransactions
	slices.SortFunc(coming, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	aborting, aborted := map[int64]bool{}, map[record.Offset]bool{}
	for batch := range record.Batches(answer.RecordBatches) { // They have been checked.
		for len(coming) > 0 && record.Offset(coming[0].FirstOffset) <= batch.LastOffset() {
			aborting[coming[0].ProducerID] = true
			coming = coming[1:]
		}
		if !batch.IsControl() {
			aborted[batch.BaseOffset()] = batch.IsTransactional() && aborting[batch.ProducerID()]
		} else if m, err := batch.Marker(); err == nil && !m.Commit {
			delete(aborting, m.ProducerID)
		}
	}
	return func(b record.Batch) (_, _ bool) { return aborted[b.BaseOffset()], false }
}

// tail has the markers of the offsets that have been searched for them, so that none is searched twice.
type tail struct {
	from, upTo record.Offset
	markers    map[int64][]marker // By producer, in order.
}

type marker struct {
	offset record.Offset
	commit bool
}

func (t *tail) add(run []byte) {
	for batch := range record.Batches(run) { // They have been checked.
		if batch.BaseOffset() >= t.upTo && batch.IsControl() {
			if m, err := batch.Marker(); err == nil {
				t.markers[m.ProducerID] = append(t.markers[m.ProducerID], marker{batch.BaseOffset(), m.Commit})
			}
		}
		t.upTo = max(t.upTo, batch.NextOffset())
	}
}

func (t *tail) fate(b record.Batch) (aborted, open bool) {
	if !b.IsTransactional() || b.IsControl() {
		return false, false
	}
	markers := t.markers[b.ProducerID()]
	next := sort.Search(len(markers), func(i int) bool { return markers[i].offset > b.BaseOffset() })
	if next == len(markers) {
		return false, true
	}
	return !markers[next].commit, false
}

// hasOpen reports whether a run has a batch whose marker has not been seen.
func (t *tail) hasOpen(run []byte) bool {
	for batch := range record.Batches(run) {
		if _, open := t.fate(batch); open {
			return true
		}
	}
	return false
}

// fetchTail fetches past the last stable offset, and reads ahead for the markers of what it has got.
func (f *fetcher) fetchTail(ctx context.Context, from reading.Span) (reading.Fetched, error) {
	answer, err := f.fetch(ctx, from, false)
	if err != nil {
		return reading.Fetched{}, err
	}
	kept, _ := f.tails.Load(f.partitionName)
	t, _ := kept.(*tail)
	if t == nil || from.Start < t.from || from.Start > t.upTo {
		t = &tail{from: from.Start, upTo: from.Start, markers: map[int64][]marker{}}
		f.tails.Store(f.partitionName, t)
	}
	t.add(answer.RecordBatches)
	for t.hasOpen(answer.RecordBatches) {
		ahead, err := f.fetch(ctx, reading.Span{Start: t.upTo, End: record.Offset(answer.HighWatermark)}, false)
		if err != nil {
			return reading.Fetched{}, err
		}
		if len(ahead.RecordBatches) == 0 {
			break
		}
		t.add(ahead.RecordBatches)
	}
	return reading.Fetched{Batches: answer.RecordBatches, Fate: t.fate}, nil
}
