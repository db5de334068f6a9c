package inspect

import (
	"context"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// countCompaction reads from an offset on, and stops at the batch that takes it past most records.
func countCompaction(ctx context.Context, l *log.Log, from record.Offset, most int64) *api.Compaction {
	const chunkBytes = 1 << 20
	c := capacity.NewKeyCount()
	var data []byte
	end := l.Offsets().LastStable
	for from < end && c.Records < most && ctx.Err() == nil {
		found, err := l.Read(from, chunkBytes, true, log.ToLastStable)
		if err != nil {
			break
		}
		data, err = found.AppendTo(data[:0])
		found.Release()
		if err != nil || found.Next <= from || countCommitted(c, data, from, found.Aborted) != nil {
			break
		}
		from = found.Next
	}
	counted := c.Compaction // A copy, so that the keys can be freed.
	counted.Partial = from < end
	return &counted
}

func countCommitted(c *capacity.KeyCount, data []byte, from record.Offset, uncommitted log.Transactions) error {
	for b, err := range record.Batches(data) {
		if err != nil {
			return err
		}
		if aborted, _ := uncommitted.Fate(b); aborted {
			continue
		}
		if err := c.Add(b, from); err != nil {
			return err
		}
	}
	return nil
}

// sumCompaction adds up the leaders' counts for a number of partitions.
func sumCompaction(replicas []api.ReplicaExplanation, partitions int) *api.Compaction {
	var counts []api.Compaction
	for _, r := range replicas {
		if r.Compaction != nil {
			counts = append(counts, *r.Compaction)
		}
	}
	return capacity.SumCompaction(partitions, counts...)
}
