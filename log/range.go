package log

import (
	"fmt"
	"io"
	"slices"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/handle"
	"github.com/minikafka/minikafka/protocol/record"
)

// Range is whole batches in a segment file, not yet read. It keeps the file open, so retention and compaction cannot
// change it. Release it once; the zero Range is empty.
type Range struct {
	SizeBytes int
	Offsets   Offsets       // The log's marks when the range was found.
	Next      record.Offset // The offset to read from next.
	More      bool          // The range ended at its size limit or its segment's end, before the bound.
	// Committed says that the range is below the high watermark, where nothing is ever truncated. Only then may it
	// go out by sendfile: a socket keeps references to the pages, and would send whatever replaced them.
	Committed bool
	Aborted   Transactions // Only for ToLastStable.

	log         *Log
	truncations int64
	handle      *handle.Handle
	file        disk.File
	position    int64
}

// ReadAt implements io.ReaderAt over the range. It fails with ErrClosed if the log has been truncated since.
func (r *Range) ReadAt(p []byte, at int64) (int, error) {
	if at >= int64(r.SizeBytes) {
		return 0, io.EOF
	}
	n, err := r.file.ReadAt(p[:min(int64(len(p)), int64(r.SizeBytes)-at)], r.position+at)
	switch {
	case r.log.truncations.Load() != r.truncations:
		return 0, fmt.Errorf("%w: %s was truncated during the read", ErrClosed, r.log.name())
	case err == nil && n < len(p):
		return n, io.EOF
	}
	return n, storageError(err)
}

// AppendTo appends the range's bytes to a buffer.
func (r *Range) AppendTo(buffer []byte) ([]byte, error) {
	if r.SizeBytes == 0 {
		return buffer, nil
	}
	grown := slices.Grow(buffer, r.SizeBytes)[:len(buffer)+r.SizeBytes]
	if _, err := r.ReadAt(grown[len(buffer):], 0); err != nil {
		return buffer, err
	}
	return grown, nil
}

// Descriptor returns the system's handle on the file and where in it the range begins, if there is one.
func (r *Range) Descriptor() (fd uintptr, position int64, ok bool) {
	if r.file == nil {
		return 0, 0, false
	}
	fd, ok = r.file.Descriptor()
	return fd, r.position, ok
}

// Release lets go of the file.
func (r *Range) Release() {
	if r.handle != nil {
		r.handle.Release()
		r.handle, r.file = nil, nil
	}
}
