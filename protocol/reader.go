package protocol

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/network"
)

const (
	firstBufferBytes = 1 << 10
	keyBytes         = 2
	minRequestBytes  = 10 // A header with no client id.
)

// Reader cuts a connection's bytes into request frames. One read takes in as many small frames as have arrived.
type Reader struct {
	conn     net.Conn
	budget   *Budget
	maxBytes func(kmsg.Key) int
	evict    func(error)

	buffer     []byte // Grows only as bytes arrive, so announcing a size costs the broker nothing.
	start, end int
	loan       loan
	entries    *lease
}

// NewReader reads from conn. maxBytes gives the largest frame that an API may send. evict must end the connection;
// it is called when that keeps memory for too long while others wait.
func NewReader(conn net.Conn, budget *Budget, maxBytes func(kmsg.Key) int, evict func(error)) *Reader {
	return &Reader{conn: conn, budget: budget, maxBytes: maxBytes, evict: evict, buffer: make([]byte, firstBufferBytes)}
}

// Next returns a frame without its size. It is valid until the next call or Release.
func (r *Reader) Next(ctx context.Context) ([]byte, error) {
	r.Release()
	if err := r.fill(sizeBytes); err != nil {
		return nil, err
	}
	size := r.announced()
	if limit := r.maxBytes(kmsg.Produce); size < minRequestBytes || size > limit { // No API may send more than Produce.
		if err := network.ForeignProtocol([sizeBytes]byte(r.buffer[r.start:])); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("a frame of %d bytes is not within %d and %d (socket.request.max.bytes); "+
			"is this a Kafka client, with the listener's security protocol?", size, minRequestBytes, limit)
	}
	if err := r.fill(sizeBytes + keyBytes); err != nil {
		return nil, err
	}
	key := kmsg.Key(binary.BigEndian.Uint16(r.buffer[r.start+sizeBytes:]))
	if limit := r.maxBytes(key); size > limit {
		return nil, fmt.Errorf("a frame of %d bytes is over the limit of %d for %s", size, limit, key.Name())
	}
	if err := r.fill(min(sizeBytes+size, ownBufferBytes)); err != nil {
		return nil, err
	}
	r.start += sizeBytes
	if sizeBytes+size > ownBufferBytes {
		return r.readBorrowed(ctx, size)
	}
	r.start += size
	return r.buffer[r.start-size : r.start : r.start], nil
}

// Ready reports whether a whole frame has arrived, so that Next will not wait.
func (r *Reader) Ready() bool {
	return r.end-r.start >= sizeBytes && r.end-r.start-sizeBytes >= r.announced()
}

// Release gives back the memory of the last frame.
func (r *Reader) Release() {
	r.loan.repay()
	if r.entries != nil {
		r.entries.end()
		r.entries = nil
	}
}

func (r *Reader) announced() int { return int(int32(binary.BigEndian.Uint32(r.buffer[r.start:]))) }

// fill reads until n bytes are buffered.
func (r *Reader) fill(n int) error {
	for r.end-r.start < n {
		r.makeRoom(n)
		read, err := r.conn.Read(r.buffer[r.end:])
		r.end += read
		if err != nil && r.end-r.start < n {
			return err
		}
	}
	return nil
}

func (r *Reader) makeRoom(n int) {
	unread := r.buffer[r.start:r.end]
	if r.end == len(r.buffer) && len(r.buffer) < ownBufferBytes { // The last read filled it, so more is likely.
		r.buffer = make([]byte, min(4*len(r.buffer), ownBufferBytes))
	} else if len(unread) > 0 && (r.start == 0 || r.start+n <= len(r.buffer)) {
		return
	}
	r.start, r.end = 0, copy(r.buffer, unread)
}

func (r *Reader) readBorrowed(ctx context.Context, size int) (frame []byte, err error) {
	if r.loan, err = r.budget.borrow(ctx, size, r.evict); err != nil {
		return nil, fmt.Errorf("no memory came free for a frame of %d bytes (queued.max.request.bytes): %w", size, err)
	}
	frame = (*r.loan.buffer)[:size:size]
	have := copy(frame, r.buffer[r.start:r.end])
	r.start, r.end = 0, 0
	for have < size {
		r.loan.renew(arrivalGrace)
		n, err := io.ReadAtLeast(r.conn, frame[have:], min(size-have, arrivalStepBytes))
		have += n
		if err != nil {
			return nil, err
		}
	}
	r.loan.renew(handlingGrace)
	return frame, nil
}
