package log

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/minikafka/minikafka/protocol/record"
)

const (
	// smallReadBytes is read at a time when only headers are wanted: enough to get from one index entry to the next.
	smallReadBytes = 4<<10 + 2*record.HeaderBytes
	// largeReadBytes is read at a time when every byte is wanted.
	largeReadBytes = 256 << 10
)

// walker steps through the batches in part of a segment file.
type walker struct {
	// batch is the current batch: at least its header, and all of it after whole. It is valid until the next step.
	batch    record.Batch
	position int64 // Where it begins; after the last step, where the walk ended.
	err      error // It matches record.ErrCorrupt if the bytes are at fault.

	file      io.ReaderAt
	end       int64
	readAhead int64
	buffer    []byte
	bufferAt  int64
}

var walkers = sync.Pool{New: func() any { return new(walker) }}

// walk starts before the batch at from. The caller must close the walker.
func walk(file io.ReaderAt, from, end, readAhead int64) *walker {
	w, _ := walkers.Get().(*walker)
	*w = walker{file: file, position: from, end: end, readAhead: readAhead, buffer: w.buffer[:0]}
	return w
}

func (w *walker) close() {
	w.file, w.batch = nil, nil
	walkers.Put(w)
}

// next moves to the next batch. It returns false at the end or at a fault.
func (w *walker) next() bool {
	if w.err != nil {
		return false
	}
	if w.batch != nil {
		w.position += w.batch.SizeBytes()
		w.batch = nil
	}
	if w.position == w.end || !w.load(record.HeaderBytes) {
		return false
	}
	w.err = w.batch.CheckHeader()
	if w.err == nil {
		w.fits(w.batch.SizeBytes())
	}
	return w.err == nil
}

// whole reads the rest of the current batch, and checks its CRC.
func (w *walker) whole() bool {
	if w.load(w.batch.SizeBytes()) {
		w.err = w.batch.CheckCRC()
	}
	return w.err == nil
}

func (w *walker) fits(sizeBytes int64) bool {
	if sizeBytes > w.end-w.position {
		w.err = fmt.Errorf("%w: the file ends inside the batch at byte %d", record.ErrCorrupt, w.position)
	}
	return w.err == nil
}

// load makes batch the next sizeBytes of the file.
func (w *walker) load(sizeBytes int64) bool {
	if !w.fits(sizeBytes) {
		return false
	}
	if w.position+sizeBytes > w.bufferAt+int64(len(w.buffer)) {
		n := min(max(sizeBytes, w.readAhead), w.end-w.position)
		if int64(cap(w.buffer)) < n {
			w.buffer = make([]byte, n)
		}
		w.buffer, w.bufferAt = w.buffer[:n], w.position
		_, w.err = w.file.ReadAt(w.buffer, w.position)
		if errors.Is(w.err, io.EOF) {
			w.err = fmt.Errorf("%w: the file is shorter than %d bytes", record.ErrCorrupt, w.end)
		}
	}
	w.batch = w.buffer[w.position-w.bufferAt:][:sizeBytes]
	return w.err == nil
}

// each visits the batches of a segment from a position on, until visit returns an error or errStop.
func (s *segment) each(from, readAhead int64, visit func(*walker) error) error {
	f, err := s.file.Acquire()
	if err != nil {
		return err
	}
	defer s.file.Release()
	w := walk(f, from, s.sizeBytes, readAhead)
	defer w.close()
	for w.next() {
		if err := visit(w); errors.Is(err, errStop) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return w.err
}

var errStop = errors.New("the walk has found what it was after")

// ignoreDamage is for walks that must not keep a broker from starting. Whoever reads that part will be told.
func ignoreDamage(err error) error {
	if errors.Is(err, record.ErrCorrupt) {
		return nil
	}
	return err
}
