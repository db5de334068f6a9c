package inspect

import (
	"context"
	"hash/maphash"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// maxCompactionRecords is how many records one node reads for a preview.
const maxCompactionRecords = 1_000_000

// compactionCount follows the cleaner's rules over one partition.
type compactionCount struct {
	api.Compaction
	seed        maphash.Seed
	isTombstone map[uint64]bool // By the hash of a key, for its newest record.
}

// countCompaction reads from an offset on, and stops at the batch that takes it past most records.
func countCompaction(ctx context.Context, l *log.Log, from record.Offset, most int64) *api.Compaction {
	const chunkBytes = 1 << 20
	c := compactionCount{seed: maphash.MakeSeed(), isTombstone: map[uint64]bool{}}
	var data []byte
	end := l.Offsets().LastStable
	for from < end && c.Records < most && ctx.Err() == nil {
		found, err := l.Read(from, chunkBytes, true, log.ToLastStable)
		if err != nil {
			break
		}
		data, err = found.AppendTo(data[:0])
		found.Release()
		if err != nil || found.Next <= from || c.addBatches(data, from, found.Aborted) != nil {
			break
		}
		from = found.Next
	}
	c.Partial = from < end
	for _, isTombstone := range c.isTombstone {
		if isTombstone {
			c.Tombstones++
		}
	}
	return &c.Compaction
}

func (c *compactionCount) addBatches(data []byte, from record.Offset, uncommitted log.Transactions) error {
	for b, err := range record.Batches(data) {
		if err != nil {
			return err
		}
		if aborted, _ := uncommitted.Fate(b); aborted || b.IsControl() {
			continue
		}
		if err := c.addBatch(b, from); err != nil {
			return err
		}
	}
	return nil
}

func (c *compactionCount) addBatch(b record.Batch, from record.Offset) error {
	s := b.Scan()
	defer s.Close()
	for s.Next() {
		if s.Record.Offset < from {
			continue
		}
		c.Records++
		if s.Record.Key == nil {
			c.Keyless++
			continue
		}
		key := maphash.Bytes(c.seed, s.Record.Key)
		if _, seen := c.isTombstone[key]; seen {
			c.Superseded++
		}
		c.isTombstone[key] = s.Record.Value == nil
	}
	return s.Err()
}

// sumCompaction adds up the leaders' counts for a number of partitions.
func sumCompaction(replicas []api.ReplicaExplanation, partitions int) *api.Compaction {
	sum := &api.Compaction{}
	for _, r := range replicas {
		if c := r.Compaction; c != nil {
			sum.Records += c.Records
			sum.Keyless += c.Keyless
			sum.Superseded += c.Superseded
			sum.Tombstones += c.Tombstones
			sum.Partial = sum.Partial || c.Partial
			partitions--
		}
	}
	sum.Partial = sum.Partial || partitions > 0
	return sum
}
