package log

import (
	"context"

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
	newest    keymap.Sieve               // Where in the dirty part the keys' newest records are.
	end       record.Offset              // The keys cover the dirty part up to here. Later records are left alone.
	aborted   map[int64][]producer.Ended // By producer, in order.
	lastBatch map[int64]lastBatch        // Of each live producer.
	hasData   map[int64]bool             // Producers whose present transaction has a batch left in the log.
	horizon   int64                      // The stamp for tombstones that have none.

	rewriter             record.Rewriter
	keep                 []bool // For each record of the current batch; those past its end are dropped.
	unthrottledBytes     int64
	readBytes, keptBytes int64
}

// lastBatch picks out the batch that a replay needs to learn a producer's epoch and sequence.
type lastBatch struct {
	epoch      int16
	lastOffset record.Offset // NoOffset if the producer has no data in this epoch, only a marker.
}

func newPass(l *Log, before *snapshot, truncations int64) *pass {
	p := &pass{
		log: l, before: before, truncations: truncations, horizon: newHorizon(before.config, l.clock),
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
	p.newest = p.keys.Sieve(p.end)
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

// logChanged reports whether the log has lost offsets at either end, or closed, since the pass began.
func (p *pass) logChanged() bool {
	l := p.log
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure != nil || l.truncations.Load() != p.truncations || l.segmentWithBase(p.before.segments[0].base) < 0
}

// countBytes counts bytes that were read or written. Now and then it waits for the throttle, and sees whether to go on.
func (p *pass) countBytes(ctx context.Context, movedBytes int64) error {
	const quantumBytes = 64 << 10
	p.unthrottledBytes += movedBytes
	if p.unthrottledBytes < quantumBytes {
		return nil
	}
	movedBytes, p.unthrottledBytes = p.unthrottledBytes, 0
	if p.logChanged() || !p.log.Config().Compact || p.log.Config().Held {
		return errLogChanged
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
	p.keys, p.end = keymap.New(plan.firstDirty, c.DedupeBufferBytes/int64(max(c.Threads, 1)), c.LoadFactor), plan.end
	for i := range p.before.segments {
		s := &p.before.segments[i]
		if s.next <= plan.firstDirty || s.base >= p.end {
			continue
		}
		err := s.each(0, largeReadBytes, func(w *walker) error {
			b := w.batch
			if b.LastOffset() < plan.firstDirty || b.IsControl() || p.isAborted(b) || !w.whole() {
				return w.err
			}
			if err := p.mapBatch(w.batch, plan.firstDirty); err != nil {
				return err
			}
			return p.countBytes(ctx, w.batch.SizeBytes())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) mapBatch(b record.Batch, firstDirty record.Offset) error {
	return p.eachRecord(b, func(e keymap.Entry, kind recordKind) bool {
		if kind != keyless && e.Offset >= firstDirty && !p.keys.Put(e) {
			p.end = e.Offset
			return false
		}
		return true
	})
}

type recordKind int8

const (
	keyed recordKind = iota
	keyless
	tombstone
)

// eachRecord visits the records of a batch, and returns errStop if visit returns false.
// It works ahead by a handful of them, so that their slots in the key map can be fetched together.
func (p *pass) eachRecord(b record.Batch, visit func(keymap.Entry, recordKind) bool) error {
	const handful = 64
	var entries [handful]keymap.Entry
	var kinds [handful]recordKind
	records := p.scan(b)
	defer records.Close()
	for n := handful; n == handful; {
		for n = 0; n < handful && records.Next(); n++ {
			r := &records.Record
			entries[n], kinds[n] = p.keys.Entry(r.Key, r.Offset), keyed
			if r.Key == nil {
				kinds[n] = keyless
			} else if r.Value == nil {
				kinds[n] = tombstone
			}
		}
		p.keys.Prefetch(entries[:n])
		for i := range n {
			if !visit(entries[i], kinds[i]) {
				return errStop
			}
		}
	}
	return records.Err()
}
