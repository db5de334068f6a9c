package share

import (
	"slices"

	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// maxWindow is how far a window may grow to finish a batch. It is above any limit on locks, and a state can hold it.
const maxWindow = 20_000

// FetchLimits is how much a fetch still wants.
type FetchLimits struct {
	Records, Bytes int
	Exact          bool // Records is a limit, where otherwise a batch is handed out whole (KIP-1206).
	AtLeastOne     bool // The first batch may be larger than Bytes.
}

// Delivery is whole batches, with the offsets in them that the member now holds.
type Delivery struct {
	Batches  []byte
	Acquired []sharestate.Run
}

// acquisition is one fetch from one partition.
type acquisition struct {
	*window
	Delivery
	want     *FetchLimits
	settings config.ShareGroup
	lock     lock
	next     int64 // All before it has been looked at.
}

func (a *acquisition) wantsMore() (more bool) {
	a.next, more = a.nextAvailable(max(a.next, a.start), a.settings.MaxLocks)
	return more && a.want.Records > 0
}

// readFrom goes through a log from the first available offset on, and leaps over what is locked or finished.
func (a *acquisition) readFrom(l Log) error {
	defer a.tidy()
	for a.wantsMore() {
		from := a.next
		found, err := l.Read(from, a.want.Bytes, a.want.AtLeastOne, a.settings.ReadCommitted)
		if err == nil {
			err = a.readRange(&found)
		}
		found.Release()
		if err != nil {
			return err
		}
		if found.SizeBytes == 0 && a.want.AtLeastOne { // Then compaction has left nothing up to the end.
			a.skip(from, int64(readableEnd(found.Offsets, a.settings.ReadCommitted))-1)
		}
		if found.SizeBytes == 0 || a.next == from {
			break
		}
	}
	return nil
}

func readableEnd(o log.Offsets, readCommitted bool) record.Offset {
	if readCommitted {
		return o.LastStable
	}
	return o.HighWatermark
}

// readRange reads each header, but only the batches of which it locks something.
func (a *acquisition) readRange(found *log.Range) error {
	header := make(record.Batch, record.HeaderBytes)
	for at := int64(0); at < int64(found.SizeBytes) && a.wantsMore(); at += header.SizeBytes() {
		if _, err := found.ReadAt(header, at); err != nil {
			return err
		}
		first, last := int64(header.BaseOffset()), int64(header.LastOffset())
		if aborted, _ := found.Aborted.Fate(header); aborted || header.IsControl() || header.Count() == 0 {
			first = last + 1 // It has nothing to deliver.
		}
		a.skip(a.next, first-1)
		if !a.wantsMore() || a.next > last {
			continue
		}
		batches := slices.Grow(a.Batches, int(header.SizeBytes()))[:len(a.Batches)+int(header.SizeBytes())]
		if _, err := found.ReadAt(batches[len(a.Batches):], at); err != nil {
			return err
		}
		if a.lockUpTo(last, last-first+1) {
			a.Batches, a.want.AtLeastOne = batches, false
			a.want.Bytes = max(a.want.Bytes-int(header.SizeBytes()), 0)
		}
	}
	return nil
}

// lockUpTo locks what is available in the rest of a batch.
func (a *acquisition) lockUpTo(last, batchLen int64) (locked bool) {
	for a.next <= last {
		offered := sharestate.Run{First: a.next, Last: min(last, a.start+maxWindow-1)}
		if i := a.find(a.next); i < len(a.runs) {
			offered.Last, offered.Deliveries = min(last, a.runs[i].Last), a.runs[i].Deliveries
		} else if a.want.Exact {
			offered.Last = min(last, a.start+int64(a.settings.MaxLocks)-1)
		}
		count := offered.Len()
		if a.want.Exact {
			count = min(count, int64(a.want.Records))
		}
		most, suspect := suspectLimit(offered.Deliveries, a.settings.DeliveryLimit, batchLen)
		if suspect && len(a.Acquired) > 0 || count <= 0 {
			a.want.Records = 0
			break
		}
		taken := a.take(a.next, a.next+min(count, most)-1, a.lock)
		a.Acquired, locked = sharestate.AppendRun(a.Acquired, taken), true
		a.want.Records -= int(taken.Len())
		if suspect {
			a.want.Records = 0
			break
		}
		var hasRoom bool
		if a.next, hasRoom = a.nextAvailable(taken.Last+1, a.settings.MaxLocks); !hasRoom {
			break
		}
	}
	return locked
}

// suspectLimit hands out records that keep coming back in ever smaller parts, and one by one for the last time.
// Otherwise a record that crashes its consumers would take its whole batch with it.
func suspectLimit(deliveries, limit int16, batchLen int64) (most int64, suspect bool) {
	switch from := max(2, (limit+1)/2); {
	case deliveries < from:
		return batchLen, false
	case deliveries >= limit-1:
		return 1, true
	default:
		return max(batchLen>>(deliveries-from+1), 1), true
	}
}
