package protocol

import (
	"context"
	"math/bits"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// ownBufferBytes is the most that a connection keeps for itself. Larger frames borrow from the Budget.
	ownBufferBytes = 64 << 10
	// usualFrameBytes covers a full batch at Kafka's default sizes.
	usualFrameBytes  = 2 << 20
	usualBudgetBytes = 32 << 20
)

// Budget bounds the memory that frames take over all connections. A frame that finds it spent waits its turn.
// Usual frames have a share of their own, so that a few huge and slow ones cannot starve them.
type Budget struct {
	usual, huge *semaphore.Weighted
	hugeBytes   int64
}

// NewBudget allows hugeBytes of frames over 2 MiB at a time, and 32 MiB of smaller ones.
func NewBudget(hugeBytes int64) *Budget {
	return &Budget{semaphore.NewWeighted(usualBudgetBytes), semaphore.NewWeighted(hugeBytes), hugeBytes}
}

// loan is a buffer for one frame.
type loan struct {
	buffer *[]byte
	share  *semaphore.Weighted
	weight int64
}

// pools holds spare buffers by the base-2 logarithm of their size.
var pools [22]sync.Pool

// borrow takes a frame's whole size at once. Taking it piecemeal could leave every reader waiting for more.
func (b *Budget) borrow(ctx context.Context, size int) (loan, error) {
	class := bits.Len(uint(size - 1))
	l := loan{share: b.usual, weight: 1 << class}
	if size > usualFrameBytes {
		l = loan{share: b.huge, weight: min(int64(size), b.hugeBytes)}
	}
	if !l.share.TryAcquire(l.weight) {
		ctx, cancel := context.WithTimeout(ctx, frameTimeout)
		defer cancel()
		if err := l.share.Acquire(ctx, l.weight); err != nil {
			return loan{}, err
		}
	}
	if size > usualFrameBytes {
		l.buffer = new(make([]byte, size))
	} else if l.buffer, _ = pools[class].Get().(*[]byte); l.buffer == nil {
		l.buffer = new(make([]byte, 1<<class))
	}
	return l, nil
}

func (l *loan) repay() {
	if l.buffer == nil {
		return
	}
	if size := len(*l.buffer); size <= usualFrameBytes {
		pools[bits.Len(uint(size-1))].Put(l.buffer)
	}
	l.share.Release(l.weight)
	*l = loan{}
}
