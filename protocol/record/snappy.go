package record

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/klauspost/compress/snappy"
)

// Snappy comes as one raw block, or in the xerial framing of the Java client: a header, then blocks that each
// follow their length.
const (
	xerialMagic      = "\x82SNAPPY\x00"
	xerialHeader     = xerialMagic + "\x00\x00\x00\x01\x00\x00\x00\x01"
	xerialBlockBytes = 32 << 10

	// maxSnappyExpansion bounds what a block may claim to hold: the densest element copies 64 bytes for 3.
	maxSnappyExpansion = 22
)

type snappyReader struct {
	compressed []byte
	framed     bool
	block      []byte
	unread     []byte
}

func (r *snappyReader) reset(compressed []byte) {
	r.compressed, r.unread, r.framed = compressed, nil, beginsXerial(compressed)
}

func beginsXerial(data []byte) bool {
	return len(data) >= len(xerialHeader) && bytes.HasPrefix(data, []byte(xerialMagic))
}

func (r *snappyReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if len(r.compressed) == 0 {
			return 0, io.EOF
		}
		if err := r.decodeBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *snappyReader) decodeBlock() error {
	source, size := r.compressed, int64(len(r.compressed))
	if r.framed && beginsXerial(source) { // One stream may follow another.
		r.compressed = source[len(xerialHeader):]
		return nil
	}
	if r.framed {
		if len(source) < 4 {
			return snappy.ErrCorrupt
		}
		source, size = source[4:], int64(binary.BigEndian.Uint32(source))
	}
	if size > int64(len(source)) {
		return snappy.ErrCorrupt
	}
	source, r.compressed = source[:size], source[size:]
	length, err := snappy.DecodedLen(source)
	if err != nil || int64(length) > maxSnappyExpansion*size {
		return snappy.ErrCorrupt
	}
	r.block = slices.Grow(r.block[:0], length)[:length]
	r.unread, err = snappy.DecodeStrict(r.block, source) // Decode would accept S2, which no consumer reads.
	return err
}

// snappyWriter writes the xerial framing, which every client reads.
type snappyWriter struct {
	out            io.Writer
	started        bool
	pending, block []byte
}

func (w *snappyWriter) Reset(out io.Writer) { w.out, w.started, w.pending = out, false, w.pending[:0] }

func (w *snappyWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), xerialBlockBytes-len(w.pending))
		w.pending, rest = append(w.pending, rest[:n]...), rest[n:]
		if len(w.pending) == xerialBlockBytes {
			if err := w.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (w *snappyWriter) Close() error { return w.flush() }

func (w *snappyWriter) flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	var prefix []byte
	if !w.started {
		prefix, w.started = []byte(xerialHeader), true
	}
	w.block = snappy.Encode(w.block[:cap(w.block)], w.pending)
	w.pending = w.pending[:0]
	if _, err := w.out.Write(binary.BigEndian.AppendUint32(prefix, uint32(len(w.block)))); err != nil {
		return err
	}
	_, err := w.out.Write(w.block)
	return err
}
