package log

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

// Import fills an empty log with a source's batches, at the same offsets and in the same segments, and shows each to
// visit. It steps over damage, and logs the offsets that are lost. Nobody else may use the log meanwhile.
func (l *Log) Import(source *Source, visit func(record.Batch) error) error {
	if len(source.segments) == 0 {
		return l.Restart(source.Start)
	}
	c := copier{log: l, source: source, visit: visit, aborts: source.aborts(), end: source.segments[0].base}
	if err := l.Restart(c.end); err != nil {
		return err
	}
	for i, s := range source.segments {
		if s.base < c.end {
			continue // A .swap file has replaced it.
		}
		if err := c.copySegment(i); err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(source.Path, segmentName(s.base, s.suffix)), err)
		}
	}
	if n := len(c.aborts); n > 0 { // Markers that were cut off the end.
		if err := errors.Join(c.fill(c.aborts[n-1].MarkerOffset+1, false), c.flush()); err != nil {
			return err
		}
	}
	if source.Start > c.end { // Another replica went further, and then all was deleted. No offset is given twice.
		return l.Restart(source.Start)
	}
	l.SetHighWatermark(c.end)
	l.mu.Lock()
	l.cleanedTo = min(source.cleanedTo, c.end) // Or all of a compacted log would count as dirty.
	l.mu.Unlock()
	return l.AdvanceStart(source.Start)
}

// copier writes a source's batches to a log, many at a time.
type copier struct {
	log     *Log
	source  *Source
	visit   func(record.Batch) error
	aborts  []producer.Ended // Those whose markers are still to come.
	pending []byte
	end     record.Offset
	epoch   record.LeaderEpoch
	unixMs  int64 // Of the last batch.
	damaged bool  // Bytes were skipped since then.
}

func (c *copier) copySegment(i int) error {
	segments := c.source.segments
	err := c.source.read(i, func(b record.Batch) error {
		if c.damaged {
			if err := c.lost(b.BaseOffset(), "they are damaged in "+segmentName(segments[i].base, logSuffix)); err != nil {
				return err
			}
		}
		return errors.Join(c.fill(b.BaseOffset(), false), c.add(b), c.visit(b))
	}, func() { c.damaged = true })
	if err != nil {
		return err
	}
	next := slices.IndexFunc(segments[i+1:], func(s sourceSegment) bool { return s.base >= c.end })
	if next < 0 {
		if c.damaged {
			c.log.logger().Warn(fmt.Sprintf("any offsets from %d on are lost; the file ends in bytes that are no batch", c.end),
				"file", filepath.Join(c.source.Path, segmentName(segments[i].base, logSuffix)))
		}
		return c.flush()
	}
	base := segments[i+1+next].base
	if c.damaged || base > c.source.cleanedTo { // Kafka's compaction leaves gaps between segments.
		if err := c.lost(base, "the source's segment files lack them"); err != nil {
			return err
		}
	}
	if err := errors.Join(c.fill(base, true), c.flush()); err != nil {
		return err
	}
	_, err = c.log.Roll()
	return err
}

// lost reports a hole that ends at an offset, and deals with the markers that it may have swallowed.
func (c *copier) lost(upTo record.Offset, why string) error {
	// With no sum to go by, a .txnindex is believed as long as its segment is there.
	believed := c.damaged && c.source.abortSum == 0
	c.damaged = false
	c.log.reportLost(c.end, upTo, why)
	if c.end >= upTo || believed || c.source.listsEveryAbort(upTo) {
		return nil
	}
	return c.abortUndecided(upTo)
}

// abortUndecided aborts each transaction that is open where a hole begins, unless a snapshot shows that it was still
// open after it. Its records would otherwise share the outcome of the producer's next one.
func (c *copier) abortUndecided(upTo record.Offset) error {
	if err := c.flush(); err != nil {
		return err
	}
	from, later := c.end, c.source.firstSnapshotFrom(upTo)
	for _, p := range c.log.Producers() {
		e := later.Entries()[p.ID]
		outlasts := e != nil && e.TransactionStart != record.NoOffset && e.TransactionStart <= p.TransactionStart
		if p.TransactionStart == record.NoOffset || outlasts {
			continue
		}
		if c.end == upTo {
			return fmt.Errorf("nothing says which of the open transactions ended in the lost offsets %d to %d; restore "+
				"that segment, or move the partition's folder out of the source", from, upTo-1)
		}
		c.log.logger().Error(fmt.Sprintf("the records of producer %d among offsets %d to %d count as aborted, since the "+
			"marker of their transaction is lost", p.ID, p.TransactionStart, from-1))
		if err := c.addAbort(p, c.end); err != nil {
			return err
		}
	}
	return nil
}

// fill crosses a gap. It puts back the abort markers that belong in it, or their records would count as part of the
// producer's next transaction. With toTheEnd it leaves no gap at the end, as between two segments there must be none.
func (c *copier) fill(upTo record.Offset, toTheEnd bool) error {
	for ; len(c.aborts) > 0 && c.aborts[0].MarkerOffset < upTo; c.aborts = c.aborts[1:] {
		if err := c.restoreMarker(c.aborts[0]); err != nil {
			return err
		}
	}
	if !toTheEnd || c.end >= upTo {
		return nil
	}
	b, err := placeholder(upTo-1, c.epoch, c.unixMs)
	if err != nil {
		return err
	}
	return c.add(b)
}

func (c *copier) restoreMarker(t producer.Ended) error {
	if t.MarkerOffset < c.end {
		return nil
	}
	if err := c.flush(); err != nil {
		return err
	}
	for _, p := range c.log.Producers() {
		if p.ID == t.ProducerID && p.TransactionStart >= t.FirstOffset {
			return c.addAbort(p, t.MarkerOffset)
		}
	}
	return nil
}

func (c *copier) addAbort(p Producer, at record.Offset) error {
	b := record.Marker{ProducerID: p.ID, ProducerEpoch: p.Epoch, CoordinatorEpoch: p.CoordinatorEpoch}.Batch(c.unixMs)
	b.SetBaseOffset(at)
	b.SetLeaderEpoch(c.epoch)
	return errors.Join(c.add(b), c.visit(b))
}

func (c *copier) add(b record.Batch) error {
	c.end, c.epoch, c.unixMs = b.NextOffset(), b.LeaderEpoch(), b.MaxTimestamp()
	c.pending = append(c.pending, b...)
	if len(c.pending) < largeReadBytes {
		return nil
	}
	return c.flush()
}

func (c *copier) flush() error {
	err := c.log.AppendReplicated(c.pending)
	c.pending = c.pending[:0]
	return err
}
