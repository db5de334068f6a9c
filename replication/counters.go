package replication

import (
	"sync/atomic"

	"github.com/minikafka/minikafka/protocol/record"
)

// Counters are what has happened to a partition on this broker, since it got the replica.
type Counters struct {
	BytesIn, RecordsIn        int64 // Written while it led.
	BytesOut, RecordsOut      int64 // Sent to consumers, and not to followers.
	ISRShrinks, ISRExpansions int64 // While it led.
}

// traffic is counted without the partition's lock, because a reply does not hold that.
type traffic struct{ bytes, records atomic.Int64 }

// Counters copies the partition's counters.
func (p *Partition) Counters() Counters {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.counters
	c.BytesOut, c.RecordsOut = p.sent.bytes.Load(), p.sent.records.Load()
	return c
}

// CountSent notes that a consumer was sent a run of offsets. The broker does not open the batches, so each offset
// counts as a record, even one that compaction has removed.
func (p *Partition) CountSent(sizeBytes int, offsets record.Offset) {
	p.sent.bytes.Add(int64(sizeBytes))
	p.sent.records.Add(int64(offsets))
}

func (c *Counters) countISR(before, after []int32) {
	switch {
	case len(after) < len(before):
		c.ISRShrinks++
	case len(after) > len(before) && len(before) > 0:
		c.ISRExpansions++
	}
}
