package record

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// Scanner walks the records of one batch without allocating for them:
//
//	s := batch.Scan()
//	defer s.Close()
//	for s.Next() {
//		use(s.Record)
//	}
//	return s.Err()
type Scanner struct {
	// Record is the current record. Its bytes are valid until the next call of Next or Close.
	Record Record

	batch          Batch
	left           int32    // Records still to come.
	at             int      // Where the next record begins in a batch that is not compressed.
	decoder        *decoder // The source of one that is.
	maxRecordBytes int64    // For the records of a compressed batch.
	skim           bool
	err            error
}

// Scan starts a walk over the batch's records. A record of a compressed batch is held in memory whole.
func (b Batch) Scan() Scanner {
	s := Scanner{batch: b, left: b.Count(), at: len(b), maxRecordBytes: math.MaxInt32}
	if b.Codec() == None {
		s.at = HeaderBytes
	} else if s.left > 0 {
		s.decoder, s.err = newDecoder(b.Codec(), b[HeaderBytes:])
	}
	return s
}

// Skim is Scan in constant memory, for callers that need only offsets, timestamps and whether keys and values are
// null. A large compressed record is checked as it streams past, and its key and value come back empty.
func (b Batch) Skim() Scanner {
	s := b.Scan()
	s.skim = true
	return s
}

// Limit makes it a fault for a compressed record to expand beyond maxRecordBytes.
func (s *Scanner) Limit(maxRecordBytes int64) { s.maxRecordBytes = maxRecordBytes }

// Next moves to the next record. It returns false at the end of the batch or at the first fault.
func (s *Scanner) Next() bool {
	if s.err != nil {
		return false
	}
	if s.left <= 0 {
		s.err = s.checkEnd()
		return false
	}
	s.left--
	if s.decoder != nil {
		s.err = s.nextCompressed()
	} else {
		length, at := varint(s.batch, s.at)
		body, end := span(s.batch, at, length)
		s.at, s.err = end, s.Record.parse(body)
	}
	s.Record.Offset += s.batch.BaseOffset()
	s.Record.Timestamp += s.batch.int64At(atBaseTimestamp)
	if s.batch.IsLogAppendTime() {
		s.Record.Timestamp = s.batch.MaxTimestamp()
	}
	return s.err == nil
}

// Err is the fault that ended the walk, if any. It matches ErrInvalid.
func (s *Scanner) Err() error {
	if s.err == nil || errors.Is(s.err, ErrInvalid) {
		return s.err
	}
	return fmt.Errorf("%w: cannot read the batch's %d records as %v: %w",
		ErrInvalid, s.batch.Count(), s.batch.Codec(), s.err)
}

// Close gives back the scanner's decoder.
func (s *Scanner) Close() {
	if s.decoder != nil {
		s.decoder.release()
		s.decoder = nil
	}
}

func (s *Scanner) checkEnd() error {
	more := s.at < len(s.batch)
	if s.decoder != nil {
		_, err := s.decoder.window.Peek(1)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		more = err == nil
	}
	if more || s.left < 0 {
		return fmt.Errorf("%w: the batch does not hold the %d records that it counts", ErrInvalid, s.batch.Count())
	}
	return nil
}

func (s *Scanner) nextCompressed() error {
	window := s.decoder.window
	buffered, _ := window.Peek(window.Buffered())
	if body, end := field(buffered, 0); body != nil && int64(len(body)) <= s.maxRecordBytes { // As most records are.
		_, _ = window.Discard(end)
		return s.Record.parse(body)
	}
	length, err := binary.ReadVarint(window)
	switch {
	case err != nil:
		return err
	case length < 0:
		return errMalformed
	case length > s.maxRecordBytes:
		return fmt.Errorf("%w: it expands to %d bytes, and the limit is %d (max.decompressed.message.bytes)",
			ErrInvalid, length, s.maxRecordBytes)
	case length <= windowBytes:
		body, err := window.Peek(int(length))
		if err != nil {
			return err
		}
		_, _ = window.Discard(len(body)) // It cannot fail after Peek, and leaves the bytes where they are.
		return s.Record.parse(body)
	case s.skim:
		return (&skimmer{window: window, left: length}).skim(&s.Record)
	}
	var body bytes.Buffer // It grows as bytes arrive, so a lying length costs nothing.
	if _, err := io.CopyN(&body, window, length); err != nil {
		return err
	}
	return s.Record.parse(body.Bytes())
}

// skimmer checks a record that is too large for the window. After a fault, its reads return zero values.
type skimmer struct {
	window *bufio.Reader
	left   int64
	err    error
}

func (k *skimmer) skim(r *Record) error {
	k.skip(1)
	*r = Record{Timestamp: k.varint(), Offset: Offset(k.varint()), Key: k.field(), Value: k.field()}
	count := k.varint()
	for ; count > 0 && k.err == nil; count-- {
		if k.field() == nil {
			return errMalformed
		}
		k.field()
	}
	if k.err == nil && (k.left != 0 || count != 0) {
		return errMalformed
	}
	return k.err
}

func (k *skimmer) skip(n int64) {
	if k.err == nil && n > k.left {
		k.err = errMalformed
	}
	if k.err == nil {
		k.left -= n
		_, k.err = k.window.Discard(int(n))
	}
}

func (k *skimmer) varint() int64 {
	ahead, _ := k.window.Peek(binary.MaxVarintLen64) // A short read shows as a bad varint.
	value, n := varint(ahead, 0)
	k.skip(int64(n))
	if k.err != nil {
		return 0
	}
	return value
}

func (k *skimmer) field() []byte {
	length := k.varint()
	if length < 0 {
		return nil
	}
	k.skip(length)
	return []byte{}
}
