package reading

import (
	"cmp"
	"context"
	"iter"
	"slices"
)

// The two orders in which partitions are read. Each yields the partition whose record comes next, and expects the
// caller to take that record or to stop.

// oneByOne finishes one partition before it begins the next.
func oneByOne(ctx context.Context, partitions []*partitionReader) iter.Seq[*partitionReader] {
	return func(yield func(*partitionReader) bool) {
		for _, p := range partitions {
			for p.peek(ctx) != nil {
				if !yield(p) {
					return
				}
			}
			p.release() // Or every partition would keep its last fetch.
		}
	}
}

// byTime merges the partitions by the timestamps of their next records.
func byTime(ctx context.Context, partitions []*partitionReader) iter.Seq[*partitionReader] {
	olderFirst := func(a, b *partitionReader) int {
		return cmp.Or(cmp.Compare(*a.peek(ctx).TimestampMs, *b.peek(ctx).TimestampMs), cmp.Compare(a.Index, b.Index))
	}
	return func(yield func(*partitionReader) bool) {
		queue := slices.DeleteFunc(slices.Clone(partitions), func(p *partitionReader) bool { return p.peek(ctx) == nil })
		for slices.SortFunc(queue, olderFirst); len(queue) > 0 && yield(queue[0]); {
			p := queue[0]
			if p.peek(ctx) == nil {
				queue = queue[1:]
				continue
			}
			older, _ := slices.BinarySearchFunc(queue[1:], p, olderFirst)
			copy(queue, queue[1:1+older])
			queue[older] = p
		}
	}
}
