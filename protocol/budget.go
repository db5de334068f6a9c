package protocol

import (
	"context"
	"errors"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"golang.org/x/sync/semaphore"
)

const (
	// ownBufferBytes is the most that a connection keeps for itself. Larger frames borrow from the Budget. One read
	// takes in the five 16 KiB batches that a producer has in flight by default, and one write answers them.
	ownBufferBytes = 96 << 10
	// usualFrameBytes covers a full batch at Kafka's default sizes.
	usualFrameBytes  = 2 << 20
	usualBudgetBytes = 16 << 20

	// turnTimeout is how long a request may wait for a share.
	turnTimeout = 30 * time.Second
	// While others wait for a share, a frame that has some must gain arrivalStepBytes in every arrivalGrace, and then
	// be done with in handlingGrace. Otherwise a few slow clients could keep the whole of it.
	arrivalStepBytes = 256 << 10
	arrivalGrace     = 2 * time.Second
	handlingGrace    = 10 * time.Second
)

var errOverstayed = errors.New("its request was too slow to arrive or to finish, and others waited for its memory")

// Budget bounds the memory that requests take over all connections. One that finds it spent waits its turn.
// Usual frames have a share of their own, so that a few huge ones cannot starve them.
type Budget struct {
	usual, huge *share // Bytes of frames.
	decoding    *share // Bytes being decoded.
	entries     *share // Of the decoded requests in hand.
}

// NewBudget allows hugeBytes of frames over 2 MiB at a time, and 16 MiB of smaller ones.
func NewBudget(hugeBytes int64) *Budget {
	return &Budget{newShare(usualBudgetBytes), newShare(hugeBytes), newShare(MaxPlainBytes), newShare(maxEntries)}
}

type share struct {
	size    int64
	free    *semaphore.Weighted
	waiting atomic.Int32
}

func newShare(size int64) *share { return &share{size: size, free: semaphore.NewWeighted(size)} }

// take gets the whole weight at once. Taking it piecemeal could leave everyone waiting for more.
func (s *share) take(ctx context.Context, weight int, evict func(error)) (*lease, error) {
	l := &lease{share: s, weight: min(int64(weight), s.size), evict: evict}
	if s.free.TryAcquire(l.weight) {
		return l, nil
	}
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	if err := s.free.Acquire(ctx, l.weight); err != nil {
		return nil, err
	}
	return l, nil
}

// lease is a part of a share.
type lease struct {
	share  *share
	weight int64
	evict  func(error)

	mu    sync.Mutex
	timer *time.Timer
}

// renew lets the holder stay for a while, and after that until someone waits.
func (l *lease) renew(grace time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer == nil {
		l.timer = time.AfterFunc(grace, l.lapse)
	} else {
		l.timer.Reset(grace)
	}
}

func (l *lease) lapse() {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.timer == nil: // It ended just now.
	case l.share.waiting.Load() > 0:
		l.evict(errOverstayed)
	default:
		l.timer.Reset(arrivalGrace)
	}
}

func (l *lease) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	l.share.free.Release(l.weight)
}

// loan is a buffer for one frame.
type loan struct {
	*lease
	buffer *[]byte
}

// pools holds spare buffers by the base-2 logarithm of their size.
var pools [22]sync.Pool

// spare is the buffer of the last huge frame, until the collector takes it. Without it, a queue of such frames would
// leave several times their budget as garbage. A sync.Pool could keep one for each core.
var spare struct {
	sync.Mutex
	buffer weak.Pointer[[]byte]
}

func (b *Budget) borrow(ctx context.Context, size int, evict func(error)) (l loan, err error) {
	if size > usualFrameBytes {
		return b.borrowHuge(ctx, size, evict)
	}
	class := bits.Len(uint(size - 1))
	if l.lease, err = b.usual.take(ctx, 1<<class, evict); err != nil {
		return loan{}, err
	}
	if l.buffer, _ = pools[class].Get().(*[]byte); l.buffer == nil {
		l.buffer = new(make([]byte, 1<<class))
	}
	return l, nil
}

func (b *Budget) borrowHuge(ctx context.Context, size int, evict func(error)) (loan, error) {
	held, err := b.huge.take(ctx, size, evict)
	if err != nil {
		return loan{}, err
	}
	buffer := swapSpare(nil)
	if buffer == nil || len(*buffer) < size {
		buffer = new(make([]byte, size))
	}
	return loan{held, buffer}, nil
}

func swapSpare(buffer *[]byte) (previous *[]byte) {
	spare.Lock()
	defer spare.Unlock()
	previous = spare.buffer.Value()
	spare.buffer = weak.Make(buffer)
	return previous
}

func (l *loan) repay() {
	if l.buffer == nil {
		return
	}
	if size := len(*l.buffer); size <= usualFrameBytes {
		pools[bits.Len(uint(size-1))].Put(l.buffer)
	} else {
		swapSpare(l.buffer)
	}
	l.end()
	*l = loan{}
}
