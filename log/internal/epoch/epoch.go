// Package epoch remembers the offset at which each leader began (KIP-101). Replicas compare these to find where their
// logs part. Both epochs and offsets rise strictly from one entry to the next.
package epoch

import (
	"fmt"
	"slices"
	"sort"
	"strconv"

	"github.com/minikafka/minikafka/log/internal/checkpoint"
	"github.com/minikafka/minikafka/protocol/record"
)

type entry struct {
	epoch record.LeaderEpoch
	start record.Offset
}

// Cache is the epochs of one log. The zero value has none.
type Cache struct {
	entries []entry
	// Changed is set by every change, and cleared by whoever saves the cache.
	Changed bool
}

// Assign notes that an epoch has a batch at an offset, or begins there. Entries that contradict it are dropped.
func (c *Cache) Assign(epoch record.LeaderEpoch, start record.Offset) {
	n := len(c.entries)
	if epoch < 0 || n > 0 && c.entries[n-1].epoch == epoch && c.entries[n-1].start <= start {
		return
	}
	for n > 0 && (c.entries[n-1].epoch >= epoch || c.entries[n-1].start >= start) {
		n--
	}
	c.entries, c.Changed = append(c.entries[:n], entry{epoch, start}), true
}

// Latest is the newest epoch and the offset at which it began.
func (c *Cache) Latest() (record.LeaderEpoch, record.Offset) {
	if len(c.entries) == 0 {
		return record.NoLeaderEpoch, record.NoOffset
	}
	last := c.entries[len(c.entries)-1]
	return last.epoch, last.start
}

// begunBy counts the epochs that begin at or before an offset.
func (c *Cache) begunBy(offset record.Offset) int {
	return sort.Search(len(c.entries), func(i int) bool { return c.entries[i].start > offset })
}

// At is the epoch in which an offset was written.
func (c *Cache) At(offset record.Offset) record.LeaderEpoch {
	if n := c.begunBy(offset); n > 0 {
		return c.entries[n-1].epoch
	}
	return record.NoLeaderEpoch
}

// End returns the newest known epoch that is not above the one asked for, and the offset at which it ends (KIP-279).
func (c *Cache) End(epoch record.LeaderEpoch, logEnd record.Offset) (record.LeaderEpoch, record.Offset) {
	later := sort.Search(len(c.entries), func(i int) bool { return c.entries[i].epoch > epoch })
	latest, _ := c.Latest()
	switch {
	case epoch < 0 || epoch > latest:
		return record.NoLeaderEpoch, record.NoOffset
	case epoch == latest:
		return epoch, logEnd
	case later == 0:
		return epoch, c.entries[0].start
	}
	return c.entries[later-1].epoch, c.entries[later].start
}

// DropFrom forgets the epochs that begin at or after an offset.
func (c *Cache) DropFrom(offset record.Offset) {
	if n := c.begunBy(offset - 1); n < len(c.entries) {
		c.entries, c.Changed = c.entries[:n], true
	}
}

// DropBefore makes the cache begin at the log start.
func (c *Cache) DropBefore(logStart record.Offset) {
	if n := c.begunBy(logStart); n > 0 && c.entries[0].start < logStart {
		c.entries, c.Changed = slices.Delete(c.entries, 0, n-1), true
		c.entries[0].start = logStart
	}
}

// Encode returns the content of leader-epoch-checkpoint.
func (c *Cache) Encode() []byte {
	lines := make([]string, len(c.entries))
	for i, e := range c.entries {
		lines[i] = fmt.Sprint(e.epoch, e.start)
	}
	return checkpoint.Encode(lines)
}

// Decode reads what Encode wrote.
func Decode(data []byte) (Cache, error) {
	rows, err := checkpoint.Decode(data, 2)
	var c Cache
	for _, row := range rows {
		epoch, epochErr := strconv.ParseInt(row[0], 10, 32)
		start, startErr := strconv.ParseInt(row[1], 10, 64)
		if epochErr != nil || startErr != nil {
			return Cache{}, checkpoint.ErrMalformed
		}
		c.Assign(record.LeaderEpoch(epoch), record.Offset(start))
	}
	c.Changed = false
	return c, err
}
