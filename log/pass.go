package log

import (
	"context"
	"slices"
	"sort"

	"github.com/minikafka/minikafka/log/internal/keymap"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

// pass is one compaction of one log. It reads the dirty part to learn each key's newest offset, and then rewrites the
// log from its beginning without the records that those supersede. It holds no lock until it swaps a segment in.
type pass struct {
	log         *Log
	before      *snapshot
	truncations int64

	keys      *keymap.Map
	end       record.Offset              // The keys cover the dirty part up to here. Later records are left alone.
	aborted   map[int64][]producer.Ended // By producer, in order.
	lastBatch map[int64]lastBatch        // Of each live producer.
	hasData   map[int64]bool             // Producers whose present transaction has a batch left in the log.
	horizon   int64                      // The stamp for tombstones that have none.

	rewriter             record.Rewriter
	keep                 []bool // For each record of the current batch.
	unpaidBytes          int64
	readBytes, keptBytes int64
}

// lastBatch picks out the batch that a replay needs to learn a producer's epoch and sequence.
type lastBatch struct {
	epoch      int16
	lastOffset record.Offset // NoOffset if the producer has no data in this epoch, only a marker.
}

func newPass(l *Log, before *snapshot, truncations int64) *pass {
	p := &pass{
		log: l, before: before, truncations: truncations, horizon: newHorizon(before.config, l.store.clock),
		aborted: map[int64][]producer.Ended{}, lastBatch: map[int64]lastBatch{}, hasData: map[int64]bool{},
	}
	for i := range before.segments {
		for _, t := range before.segments[i].aborted {
			p.aborted[t.ProducerID] = append(p.aborted[t.ProducerID], t)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, e := range l.producers.Entries() {
		last := lastBatch{e.Epoch, record.NoOffset}
		if written, ok := e.Last(); ok {
			last.lastOffset = written.LastOffset
		}
		p.lastBatch[id] = last
	}
	return p
}

func (p *pass) compact(ctx context.Context, plan *plan) error {
	if err := p.mapKeys(ctx, plan); err != nil {
		return err
	}
	// An old value must not go for good while the one that supersedes it could still be lost.
	if err := p.log.Sync(p.end); err != nil {
		return err
	}
	for _, group := range groupSegments(p.before, p.end) {
		if err := p.rewrite(ctx, group); err != nil {
			return err
		}
	}
	p.log.markCleaned(p.end, p.truncations)
	return nil
}

// overtaken reports whether the log has lost offsets at either end, or closed, since the pass began.
func (p *pass) overtaken() bool {
	l := p.log
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure != nil || l.truncations.Load() != p.truncations || l.segmentWithBase(p.before.segments[0].base) < 0
}

// pay counts bytes that were read or written. Now and then it waits for the throttle, and sees whether to go on.
func (p *pass) pay(ctx context.Context, movedBytes int64) error {
	const quantumBytes = 64 << 10
	if p.unpaidBytes += movedBytes; p.unpaidBytes < quantumBytes {
		return nil
	}
	movedBytes, p.unpaidBytes = p.unpaidBytes, 0
	if p.overtaken() || !p.log.Config().Compact {
		return errOvertaken
	}
	return p.log.store.throttle(ctx, movedBytes)
}

func (p *pass) scan(b record.Batch) record.Scanner {
	records := b.Scan()
	records.Limit(int64(p.before.config.MaxDecompressedBytes))
	return records
}

// mapKeys fills the key map from the dirty part, and sets end to how far it got.
func (p *pass) mapKeys(ctx context.Context, plan *plan) error {
	c := p.log.store.config.Load().Cleaner
	p.end = plan.end
	for i := range p.before.segments {
		s := &p.before.segments[i]
		if s.next <= plan.firstDirty || s.base >= p.end {
			continue
		}
		err := s.each(0, streamBytes, func(w *walker) error {
			b := w.batch
			if b.LastOffset() < plan.firstDirty || b.IsControl() || p.isAborted(b) || !w.whole() {
				return w.err
			}
			if p.keys == nil {
				p.keys = keymap.New(b.BaseOffset(), c.DedupeBufferBytes/int64(max(c.Threads, 1)), c.LoadFactor)
			}
			if err := p.mapBatch(w.batch, plan.firstDirty); err != nil {
				return err
			}
			return p.pay(ctx, w.batch.SizeBytes())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) mapBatch(b record.Batch, firstDirty record.Offset) error {
	records := p.scan(b)
	defer records.Close()
	for records.Next() {
		if r := &records.Record; r.Key != nil && r.Offset >= firstDirty && !p.keys.Put(r.Key, r.Offset) {
			p.end = r.Offset
			return errStop
		}
	}
	return records.Err()
}

// abortOf finds the aborted transaction that a batch, or its marker, is part of.
func (p *pass) abortOf(b record.Batch) (producer.Ended, bool) {
	if !b.IsTransactional() {
		return producer.Ended{}, false
	}
	aborted := p.aborted[b.ProducerID()]
	i := sort.Search(len(aborted), func(i int) bool { return aborted[i].MarkerOffset >= b.LastOffset() })
	if i == len(aborted) || aborted[i].FirstOffset > b.LastOffset() {
		return producer.Ended{}, false
	}
	return aborted[i], true
}

func (p *pass) isAborted(b record.Batch) bool {
	_, aborted := p.abortOf(b)
	return aborted
}

// filter returns what stays of a batch, which may be nothing, and notes its horizon and its abort in the new segment.
// The last batch of a segment always stays, if only as a header, so that the segment ends where the next begins.
func (p *pass) filter(b record.Batch, into *segment, isLast bool) (record.Batch, error) {
	horizon, stamped := b.DeleteHorizon()
	expired := stamped && untilHorizon(horizon, p.before.config, p.log.store.clock) <= 0
	var mortal bool // It keeps a tombstone or a marker that is only waiting for its horizon.
	var err error
	if b.IsControl() {
		mortal = p.sortMarker(b, into, expired)
	} else if mortal, err = p.sortRecords(b, expired); err != nil {
		return nil, err
	}
	stamp := record.NoTimestamp
	if mortal && !stamped {
		horizon, stamp = p.horizon, p.horizon
	}
	if mortal {
		into.noteHorizon(horizon)
	}
	switch keepsAny := slices.Contains(p.keep, true); {
	case !keepsAny && !isLast && !p.isProducersLast(b):
		return nil, nil
	case stamp == record.NoTimestamp && !slices.Contains(p.keep, false):
		return b, nil
	}
	return p.rebuild(b, stamp)
}

// sortMarker decides on a marker. It must outlast its transaction's data, and then by delete.retention.ms, so that a
// consumer that has read the data still finds it.
func (p *pass) sortMarker(b record.Batch, into *segment, expired bool) (mortal bool) {
	needed := p.hasData[b.ProducerID()] || b.LastOffset() >= p.end
	delete(p.hasData, b.ProducerID())
	if t, aborted := p.abortOf(b); aborted && needed {
		into.aborted = append(into.aborted, t)
	}
	p.keep = p.keep[:0]
	if b.Count() == 0 {
		return false
	}
	p.keep = append(p.keep, needed || !expired)
	return !needed && !expired
}

// sortRecords decides on each record of a data batch.
func (p *pass) sortRecords(b record.Batch, expired bool) (mortal bool, _ error) {
	if b.IsTransactional() {
		p.hasData[b.ProducerID()] = true
	}
	aborted, whollyMapped := p.isAborted(b), b.LastOffset() < p.end
	p.keep = p.keep[:0]
	records := p.scan(b)
	defer records.Close()
	for records.Next() {
		r := &records.Record
		keep := r.Offset >= p.end || !aborted && r.Key != nil && (p.keys == nil || !p.keys.Superseded(r.Key, r.Offset))
		if keep && r.Value == nil && whollyMapped {
			keep, mortal = !expired, !expired
		}
		p.keep = append(p.keep, keep)
	}
	return mortal, records.Err()
}

func (p *pass) isProducersLast(b record.Batch) bool {
	last, live := p.lastBatch[b.ProducerID()]
	return live && (last.lastOffset == b.LastOffset() || last.lastOffset < 0 && b.IsControl() && last.epoch == b.ProducerEpoch())
}

func (p *pass) rebuild(b record.Batch, stamp int64) (record.Batch, error) {
	p.rewriter.Begin(b, stamp)
	records := p.scan(b)
	defer records.Close()
	for i := 0; i < len(p.keep) && records.Next(); i++ {
		if p.keep[i] {
			p.rewriter.Add(&records.Record)
		}
	}
	if err := records.Err(); err != nil {
		return nil, err
	}
	return p.rewriter.Finish()
}
