package log

import (
	"slices"
	"sort"

	"github.com/minikafka/minikafka/log/internal/keymap"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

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
	expired := stamped && len(p.before.awaited) == 0 &&
		untilHorizon(horizon, p.before.config, p.log.clock) <= 0
	var awaitsHorizon bool // It keeps a tombstone or a marker that is only waiting for its horizon.
	var err error
	if b.IsControl() {
		awaitsHorizon = p.filterMarker(b, into, expired)
	} else if awaitsHorizon, err = p.filterRecords(b, expired); err != nil {
		return nil, err
	}
	stamp := record.NoTimestamp
	if awaitsHorizon && !stamped {
		horizon, stamp = p.horizon, p.horizon
	}
	if awaitsHorizon {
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

// filterMarker decides on a marker. It must outlast its transaction's data, and then by delete.retention.ms, so that a
// consumer that has read the data still finds it.
func (p *pass) filterMarker(b record.Batch, into *segment, expired bool) (awaitsHorizon bool) {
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

// filterRecords decides on each record of a data batch.
func (p *pass) filterRecords(b record.Batch, expired bool) (awaitsHorizon bool, _ error) {
	if b.IsTransactional() {
		p.hasData[b.ProducerID()] = true
	}
	aborted, whollyMapped := p.isAborted(b), b.LastOffset() < p.end
	if b.Count() > 0 && p.newest.Lacks(b.BaseOffset(), b.LastOffset()) {
		p.keep = append(p.keep[:0], false) // Where keys repeat, most batches go whole, and need not be opened again.
		return false, nil
	}
	p.keep = p.keep[:0]
	err := p.eachRecord(b, func(e keymap.Entry, kind recordKind) bool {
		keep := e.Offset >= p.end || !aborted && kind != keyless && !p.keys.Superseded(e)
		if keep && kind == tombstone && whollyMapped {
			keep, awaitsHorizon = !expired, !expired
		}
		p.keep = append(p.keep, keep)
		return true
	})
	return awaitsHorizon, err
}

func (p *pass) isProducersLast(b record.Batch) bool {
	last, live := p.lastBatch[b.ProducerID()]
	return live && (last.lastOffset == b.LastOffset() ||
		last.lastOffset < 0 && b.IsControl() && last.epoch == b.ProducerEpoch())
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
