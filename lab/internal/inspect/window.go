package inspect

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

const (
	// WindowRecords is how many records a page shows.
	WindowRecords   = 20
	maxHeaders      = 20
	readBytes       = 64 << 10
	maxExcerptBytes = 16<<10 + utf8.UTFMax // A page shows 16 KiB, and looks past that for where a character ends.
)

// Cursor picks a window of a log. The zero value is its newest records.
type Cursor struct {
	From   *int64 // The records from this offset on, oldest first.
	TimeMs *int64 // Likewise, from the first that is stamped at or after this time.
	Before *int64 // The records below this offset, newest first.
}

// Window is a run of one replica's offsets, from Low up to High, with every offset accounted for.
type Window struct {
	Entries        []Entry
	Low, High      int64
	Earlier, Later bool // The log has offsets on that side.
	NewestFirst    bool
}

// Entry is a record, a transaction's marker, or a gap that compaction has left.
type Entry struct {
	Offset, NextOffset int64
	Gap                bool
	Marker             string // commit or abort.

	TimestampMs   int64
	LogAppendTime bool
	Key, Value    Excerpt
	Headers       []Header
	MoreHeaders   int

	Transactional bool
	ProducerID    int64
	Undecided     bool // It is in a transaction, at or above the last stable offset.
	Aborted       bool
	Unreplicated  bool // It is at or above the high watermark.
}

// Header is one header of an Entry.
type Header struct {
	Key   string
	Value Excerpt
}

// Excerpt is the start of a key or a value. Head is nil for null.
type Excerpt struct {
	Head      []byte
	SizeBytes int64
}

func excerptOf(data []byte) Excerpt {
	return Excerpt{slices.Clone(data[:min(len(data), maxExcerptBytes)]), int64(len(data))}
}

// readWindow reads what a consumer never sees too: markers, and records above the high watermark.
func readWindow(l *log.Log, c Cursor) (w Window, err error) {
	r := reader{l, l.Offsets()}
	start, end := int64(r.Start), int64(r.End)
	if c.TimeMs != nil {
		found, err := l.OffsetForTime(*c.TimeMs)
		if err != nil {
			return w, err
		}
		c.From = &end
		if found.Offset != record.NoOffset {
			c.From = new(int64(found.Offset))
		}
	}
	at := min(max(*cmp.Or(c.From, c.Before, &end), start), end)
	var found []Entry
	w.NewestFirst = c.From == nil
	if w.NewestFirst {
		w.Low, w.High = start, at
		if found, err = r.last(at); len(found) == WindowRecords {
			w.Low = found[0].Offset
		}
	} else {
		w.Low, w.High = at, end
		if found, err = r.first(WindowRecords, at, end); len(found) == WindowRecords {
			w.High = found[len(found)-1].NextOffset
		}
	}
	w.Entries, w.Earlier, w.Later = withGaps(found, w.Low, w.High), w.Low > start, w.High < end
	if w.NewestFirst {
		slices.Reverse(w.Entries)
	}
	return w, err
}

func withGaps(found []Entry, from, upTo int64) (all []Entry) {
	for _, e := range append(found, Entry{Offset: upTo}) {
		if e.Offset > from {
			all = append(all, Entry{Offset: from, NextOffset: e.Offset, Gap: true})
		}
		all, from = append(all, e), e.NextOffset
	}
	return all[:len(all)-1]
}

type reader struct {
	log *log.Log
	log.Offsets
}

// last finds the records just below an offset. A log reads only forwards and may be full of gaps, so it steps back:
// further after a step that found too few, and less far in place of one that would find too many.
func (r reader) last(upTo int64) (found []Entry, err error) {
	const tooMany = 4 * WindowRecords
	for step := int64(WindowRecords); len(found) < WindowRecords && upTo > int64(r.Start); {
		from := max(upTo-step, int64(r.Start))
		more, err := r.first(tooMany, from, upTo)
		switch {
		case err != nil:
			return nil, err
		case len(more) == tooMany:
			step /= 4
		default:
			found, upTo, step = append(more, found...), from, 2*step
		}
	}
	return found[max(len(found)-WindowRecords, 0):], nil
}

// first finds up to a number of records in a run of offsets.
func (r reader) first(most int, from, upTo int64) (found []Entry, err error) {
	var run []byte
	for from < upTo && len(found) < most {
		if run, err = r.read(from, run[:0]); err != nil || len(run) == 0 {
			break
		}
		for batch, damage := range record.Batches(run) {
			if err = damage; err == nil && from < upTo && len(found) < most {
				found, err = r.appendBatch(found, most, batch, from, upTo)
				from = int64(batch.NextOffset())
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return found, err
}

func (r reader) read(from int64, buffer []byte) ([]byte, error) {
	found, err := r.log.Read(record.Offset(from), readBytes, true, log.ToEnd)
	if err != nil {
		return nil, err
	}
	defer found.Release()
	return found.AppendTo(buffer)
}

func (r reader) appendBatch(found []Entry, most int, batch record.Batch, from, upTo int64) ([]Entry, error) {
	s := batch.Scan()
	defer s.Close()
	for len(found) < most && s.Next() && int64(s.Record.Offset) < upTo {
		if int64(s.Record.Offset) >= from {
			found = append(found, r.entryOf(batch, &s.Record))
		}
	}
	return found, s.Err()
}

func (r reader) entryOf(batch record.Batch, found *record.Record) Entry {
	e := Entry{
		Offset: int64(found.Offset), NextOffset: int64(found.Offset) + 1,
		TimestampMs: found.Timestamp, LogAppendTime: batch.IsLogAppendTime(),
		Key: excerptOf(found.Key), Value: excerptOf(found.Value),
		Transactional: batch.IsTransactional(), ProducerID: batch.ProducerID(),
		Undecided: batch.IsTransactional() && found.Offset >= r.LastStable, Unreplicated: found.Offset >= r.HighWatermark,
	}
	if batch.IsTransactional() && !batch.IsControl() {
		e.Aborted, _ = r.log.Uncommitted(found.Offset, found.Offset+1).Fate(batch)
	}
	if batch.IsControl() {
		if marker, err := batch.Marker(); err == nil && marker.Commit {
			e.Marker = "commit"
		} else if err == nil {
			e.Marker = "abort"
		}
	}
	for h := range found.Headers() {
		if len(e.Headers) < maxHeaders {
			e.Headers = append(e.Headers, Header{h.Key[:min(len(h.Key), maxExcerptBytes)], excerptOf(h.Value)})
		} else {
			e.MoreHeaders++
		}
	}
	return e
}
