package log

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/minikafka/minikafka/protocol/record"
)

// Where a batch has its magic byte, by which the next one is found after damage.
const magicAt, magicByte = 16, 2

// salvage visits every sound batch of a segment file whose offsets lie from base up to below, and steps over whatever
// is between them. Before the first batch after damage, and at the end of a file that ends in damage, it calls skipped.
func salvage(
	file io.ReaderAt, sizeBytes int64, base, below record.Offset, visit func(record.Batch) error, skipped func(),
) error {
	w := walk(file, 0, sizeBytes, largeReadBytes)
	defer w.close()
	below = min(below, base+math.MaxInt32+1)
	damaged := false
	for next := base; w.next() || w.err != nil; {
		if w.err != nil || !w.liesWithin(next, below) || !w.whole() {
			if err := w.resume(); err != nil {
				return err
			}
			damaged = true
			continue
		}
		if damaged {
			damaged = false
			skipped()
		}
		next = w.batch.NextOffset()
		if err := visit(w.batch); err != nil {
			return err
		}
	}
	if damaged {
		skipped()
	}
	return nil
}

// liesWithin checks the current batch's offsets, which its CRC does not cover. A batch that leaps ahead, past the one
// that follows it, is the damaged one of the two.
func (w *walker) liesWithin(from, below record.Offset) bool {
	b := w.batch
	if b.BaseOffset() < from || b.NextOffset() <= b.BaseOffset() || b.NextOffset() > below {
		return false
	}
	if b.BaseOffset() == from {
		return true
	}
	following := make(record.Batch, record.HeaderBytes)
	_, err := w.file.ReadAt(following, w.position+b.SizeBytes())
	return err != nil || following.BaseOffset() < from || following.BaseOffset() >= b.NextOffset()
}

// resume moves on from damage to the next place where a batch could begin.
func (w *walker) resume() error {
	if ignoreDamage(w.err) != nil {
		return w.err
	}
	for w.position, w.err = w.position+1, nil; w.end-w.position >= record.HeaderBytes && w.load(record.HeaderBytes); {
		ahead := w.buffer[w.position-w.bufferAt+magicAt:]
		if i := bytes.IndexByte(ahead, magicByte); i >= 0 {
			w.position, w.batch = w.position+int64(i), nil
			return nil
		}
		w.position += int64(len(ahead))
	}
	w.position, w.batch = w.end, nil
	return w.err
}

// placeholder is a batch without records or producer, which only holds an offset, as those of compaction do.
func placeholder(offset record.Offset, epoch record.LeaderEpoch, unixMs int64) (record.Batch, error) {
	var builder record.Builder
	var emptied record.Rewriter
	builder.Add(unixMs, nil, nil)
	emptied.Begin(builder.Build(), record.NoTimestamp)
	b, err := emptied.Finish()
	if err == nil {
		b.SetBaseOffset(offset)
		b.SetLeaderEpoch(epoch)
	}
	return b, err
}

// rewritten replaces a segment's file by one that holds its sound batches, each as edit returns it, and reports the
// offsets of the others as lost. The caller puts the result in the old segment's place. The caller holds writeMu.
func (l *Log) rewritten(old *segment, below record.Offset, edit batchEdit) (*segment, error) {
	s := l.newSegment(old.base, l.store.files.Handle(l.file(old.base, logSuffix+cleanedSuffix)))
	s.createdMs, s.modifiedMs = old.createdMs, old.modifiedMs
	holes, err := l.copySound(old, s, below, edit)
	if err == nil { // The indexes go first: they can be rebuilt, and must not be taken for those of the new file.
		err = errors.Join(l.removeFiles(s.base, indexSuffix, timeIndexSuffix), l.syncFolder())
	}
	if err == nil {
		err = s.file.Rename(l.file(s.base, logSuffix))
	}
	if err != nil {
		s.file.Retire()
		return nil, errors.Join(err, l.removeFiles(s.base, logSuffix+cleanedSuffix))
	}
	old.file.Retire()
	for _, h := range holes {
		l.reportLost(h.from, h.upTo, "they are damaged in "+l.file(s.base, logSuffix))
	}
	s.aborted, s.abortedSaved = old.aborted, old.abortedSaved
	l.touched, l.unsynced.folder = true, true
	l.warn("cannot save indexes", l.sealIndexes(s))
	return s, nil
}

// hole is offsets that damage has taken.
type hole struct{ from, upTo record.Offset }

func (l *Log) copySound(old, s *segment, below record.Offset, edit batchEdit) (holes []hole, _ error) {
	in, err := old.file.Acquire()
	if err != nil {
		return nil, err
	}
	defer old.file.Release()
	info, err := in.Stat()
	if err != nil {
		return nil, err
	}
	out, err := s.file.Create()
	if err != nil {
		return nil, err
	}
	defer s.file.Release()
	err = salvage(in, info.SizeBytes, s.base, below, func(b record.Batch) (err error) {
		if n := len(holes); n > 0 && holes[n-1].upTo == below {
			holes[n-1].upTo = b.BaseOffset()
		}
		if b, err = edit(b); err == nil {
			_, err = out.WriteAt(b, s.sizeBytes)
			s.add(b, l.indexIntervalBytes())
		}
		return err
	}, func() { holes = append(holes, hole{s.next, below}) })
	if len(holes) == 0 && s.next < old.next { // The file was cut between two batches.
		holes = append(holes, hole{s.next, old.next})
	}
	return holes, errors.Join(err, out.Sync())
}

// batchEdit returns what is to be written in place of a batch.
type batchEdit func(record.Batch) (record.Batch, error)

func unchanged(b record.Batch) (record.Batch, error) { return b, nil }

// replaceSegment rewrites a segment of a log that is in use. The caller holds writeMu.
func (l *Log) replaceSegment(i int, edit batchEdit) error {
	old := l.segments[i]
	s, err := l.rewritten(old, old.next, edit)
	if err != nil {
		return err
	}
	l.store.usedBytes.Add(s.sizeBytes - old.sizeBytes)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.setSegments(slices.Replace(slices.Clone(l.segments), i, i+1, s))
	l.flushSoon()
	return nil
}

// cutOutDamage serves a read that met a damaged batch: the rest of the segment stays. The caller holds writeMu.
func (l *Log) cutOutDamage(i int) error {
	if i == len(l.segments)-1 { // Its last batch may go, and then only a new segment remembers the log's end.
		if err := errors.Join(l.saveProducers(l.end), l.startSegment(l.end)); err != nil {
			return err
		}
	}
	if err := l.replaceSegment(i, unchanged); err != nil {
		return err
	}
	return l.dropUnmarked(l.segments[i].aborted)
}

// check reads the batches of a range that no run of this process has checked, and the header after them. A clean start
// reads only the ends of a segment, and most clients would not notice a bad CRC.
func (s *reader) check(start, end int64) error {
	w := walk(s.open, start, s.sizeBytes, min(end-start+record.HeaderBytes, largeReadBytes))
	defer w.close()
	for next := s.base; w.next(); next = w.batch.NextOffset() {
		if w.batch.BaseOffset() < next || w.batch.NextOffset() > s.next {
			return errOutOfOrder(w)
		}
		if w.position >= end || !w.whole() {
			break
		}
	}
	return w.err
}

func errOutOfOrder(w *walker) error {
	return fmt.Errorf("%w: the batch at byte %d is out of order", record.ErrCorrupt, w.position)
}
