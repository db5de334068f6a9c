package log

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

// Bound is the mark at which a read stops.
type Bound int8

const (
	// ToEnd is for followers.
	ToEnd Bound = iota
	// ToHighWatermark is for consumers.
	ToHighWatermark
	// ToLastStable is for consumers with isolation.level=read_committed.
	ToLastStable
)

func (b Bound) of(o Offsets) record.Offset {
	return [...]record.Offset{ToEnd: o.End, ToHighWatermark: o.HighWatermark, ToLastStable: o.LastStable}[b]
}

// place is where in a segment the first batch at or after an offset begins.
type place struct {
	segment  *segment
	offset   record.Offset
	position int64
}

// places is the last few places at which something ended. A reader that keeps up begins where an append or its own
// last read ended, so it finds its place here and needs no index.
type places struct {
	ring [4]place
	next int
}

func (p *places) remember(at place) {
	if !slices.Contains(p.ring[:], at) {
		p.ring[p.next], p.next = at, (p.next+1)%len(p.ring)
	}
}

const unknownPosition = -1

// known returns the position of an offset if that takes no I/O. The caller holds mu.
func (l *Log) known(s *segment, offset record.Offset) int64 {
	switch {
	case offset <= s.base:
		return 0
	case offset >= s.next:
		return s.sizeBytes
	}
	for _, ends := range [...]*places{&l.appendEnds, &l.readEnds} {
		for i := range ends.ring {
			if p := &ends.ring[i]; p.segment == s && p.offset == offset {
				return p.position
			}
		}
	}
	return unknownPosition
}

// segmentAt finds the first segment with a batch at or after an offset, or returns their number.
func (l *Log) segmentAt(offset record.Offset) int {
	i := sort.Search(len(l.segments), func(i int) bool { return l.segments[i].next > offset })
	for i < len(l.segments) && l.segments[i].sizeBytes == 0 {
		i++
	}
	return i
}

// segmentWithBase finds a segment by its name, or returns -1.
func (l *Log) segmentWithBase(base record.Offset) int {
	i, found := slices.BinarySearchFunc(l.segments, base, func(s *segment, o record.Offset) int {
		return cmp.Compare(s.base, o)
	})
	if !found {
		return -1
	}
	return i
}

// Read finds whole batches of one segment, from the one that holds an offset, or the first after it, up to a bound and
// within maxBytes. With atLeastOne, the first batch comes whatever its size. The caller must release the range.
// Its Offsets are set even with ErrOffsetOutOfRange.
func (l *Log) Read(from record.Offset, maxBytes int, atLeastOne bool, bound Bound) (Range, error) {
	for attempt := 1; ; attempt++ {
		r, culprit, err := l.read(from, int64(max(maxBytes, 0)), atLeastOne, bound)
		if culprit == nil {
			return r, err
		}
		if err := l.repair(culprit, err, attempt); err != nil {
			return r, err
		}
	}
}

// read returns the segment along with an error that came of reading it.
func (l *Log) read(from record.Offset, maxBytes int64, atLeastOne bool, bound Bound) (Range, *segment, error) {
	l.mu.Lock()
	r := Range{Offsets: l.offsets(), Next: from, log: l, truncations: l.truncations.Load()}
	upTo, i := bound.of(r.Offsets), l.segmentAt(from)
	if failure := l.failure; failure != nil || from < r.Offsets.Start || from >= upTo || i == len(l.segments) {
		l.mu.Unlock()
		return r, nil, cmp.Or(failure, l.checkRange(from, r.Offsets, bound))
	}
	segments := l.segments[i:]
	s := reader{segment: *segments[0], log: l}
	start, limit := l.known(segments[0], from), l.known(segments[0], upTo)
	l.mu.Unlock()

	var err error
	if s.open, err = s.file.Acquire(); err != nil {
		return r, segments[0], err
	}
	start, end, err := s.measure(place{nil, from, start}, place{nil, min(upTo, s.next), limit}, maxBytes, atLeastOne)
	if err == nil && start < min(end.position, s.uncheckedTo) && end.position > s.uncheckedFrom {
		err = s.check(start, end.position)
	}
	if err != nil {
		s.file.Release()
		return r, segments[0], err
	}
	r.More = end.offset < upTo
	if end.position <= start {
		s.file.Release()
		return r, nil, nil
	}
	end.segment, end.offset = segments[0], min(end.offset, upTo)
	r.handle, r.file, r.position, r.SizeBytes = s.file, s.open, start, int(end.position-start)
	r.Next, r.Committed = end.offset, end.offset <= r.Offsets.HighWatermark

	l.mu.Lock()
	defer l.mu.Unlock()
	l.readEnds.remember(end)
	if start <= segments[0].uncheckedFrom {
		segments[0].uncheckedFrom = max(segments[0].uncheckedFrom, end.position)
	}
	if bound == ToLastStable {
		r.Aborted = abortedIn(segments, from, r.Next)
	}
	return r, nil, nil
}

func (l *Log) checkRange(from record.Offset, o Offsets, bound Bound) error {
	if from >= o.Start && from <= o.End {
		return nil
	}
	if from >= 0 && from < o.Start && bound != ToEnd {
		l.noticeOvertaken(from, o.Start)
	}
	return fmt.Errorf("%w: %s holds offsets from %d up to %d, and not %d",
		ErrOffsetOutOfRange, l.name(), o.Start, o.End, from)
}

// reader is a copy of a segment with its file open. It needs no lock.
type reader struct {
	segment
	log  *Log
	open disk.File
}

// measure finds where a read begins and ends. The positions of from and upTo may be unknown.
func (s *reader) measure(from, upTo place, maxBytes int64, atLeastOne bool) (start int64, end place, err error) {
	if from.position == unknownPosition {
		if from, err = s.seekOffset(from.offset); err != nil {
			return 0, end, err
		}
	}
	start = from.position
	if upTo.position != unknownPosition && upTo.position-start <= maxBytes {
		return start, upTo, nil
	}
	limit := start + min(maxBytes, s.sizeBytes)
	end, err = s.seek(
		func(e indexEntry) bool { return e.value <= limit && s.base+record.Offset(e.key) < upTo.offset },
		func(w *walker) bool {
			fits := w.position+w.batch.SizeBytes() <= limit || atLeastOne && w.position <= start
			return !fits || w.batch.LastOffset() >= upTo.offset
		})
	return start, end, err
}

func (s *reader) seekOffset(offset record.Offset) (place, error) {
	return s.seek(
		func(e indexEntry) bool { return s.base+record.Offset(e.key) <= offset },
		func(w *walker) bool { return w.batch.LastOffset() >= offset })
}

// seek walks from the last index entry that is early enough to the first batch that it stops at, or the segment's end.
func (s *reader) seek(early func(indexEntry) bool, stop func(*walker) bool) (place, error) {
	entry, indexed, err := s.offsets.floor(s.log.fs(), func() string { return s.log.file(s.base, indexSuffix) }, early)
	if err != nil {
		return place{}, err
	}
	w := walk(s.open, entry.value, s.sizeBytes, smallReadBytes)
	defer w.close()
	more := w.next()
	if indexed && (!more || w.batch.LastOffset() != s.base+record.Offset(entry.key)) {
		return place{}, errBadIndex
	}
	for next := s.base; more; more = w.next() {
		if w.batch.BaseOffset() < next || w.batch.NextOffset() > s.next {
			return place{}, errOutOfOrder(w)
		}
		next = w.batch.NextOffset()
		if stop(w) {
			return place{offset: w.batch.BaseOffset(), position: w.position}, nil
		}
	}
	return place{offset: s.next, position: s.sizeBytes}, w.err
}

// Batches yields the batches from an offset, or from the log's start, up to a bound. Each is valid until the next.
func (l *Log) Batches(from record.Offset, bound Bound) iter.Seq2[record.Batch, error] {
	const runBytes = 1 << 20
	return func(yield func(record.Batch, error) bool) {
		var run []byte
		for {
			r, err := l.Read(max(from, l.Offsets().Start), runBytes, true, bound)
			if err == nil {
				run, err = r.AppendTo(run[:0])
				r.Release()
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if len(run) == 0 {
				return
			}
			for b, err := range record.Batches(run) {
				if !yield(b, err) || err != nil {
					return
				}
				from = b.NextOffset()
			}
		}
	}
}
