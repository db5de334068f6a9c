package inspect

import (
	"context"
	"slices"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// A count of records reads the header of each batch. Once it has found a record and read this many, the offsets that
// are left count as records. So a small lag is exact, and a large one costs no more.
const (
	batchesPerBacklog  = 256
	batchesPerQuestion = 20_000
	// maxBatchesToFindOne bounds the search through a log that ends in nothing but aborted transactions.
	maxBatchesToFindOne = 100_000
)

// backlogQuery is a place in a partition from which to count. From is -1 for the start.
type backlogQuery struct {
	Topic     string
	Partition int32
	From      int64
}

// backlog is what a partition's leader holds from an offset up to the high watermark.
type backlog struct {
	Query   backlogQuery
	Node    int32
	Offsets log.Offsets
	// Below the last stable offset a record is Readable or Aborted. From there on it is Undecided.
	Readable, Aborted, Undecided int64
	// Unreplicated says that records wait above the high watermark. Their producer may have been told that they are
	// stored.
	Unreplicated bool
}

var askBacklogs = question[[]backlogQuery, []backlog]{"backlogs", countBacklogs}

func countBacklogs(_ context.Context, b *broker.Broker, queries []backlogQuery) (all []backlog, _ error) {
	view, budget := b.View(), batchesPerQuestion
	for _, q := range queries {
		p, err := view.Local(view.Topics[q.Topic], q.Partition)
		if err != nil {
			continue
		}
		offsets, _, watermarkKnown, err := p.Position(replication.AnyEpoch)
		if err != nil || !watermarkKnown {
			continue
		}
		c := counter{limit: min(budget, batchesPerBacklog)}
		c.backlog = backlog{Query: q, Node: view.Config.NodeID, Offsets: offsets}
		if c.count(p.Log()) == nil && c.findUnreplicated(p.Log()) == nil {
			all = append(all, c.backlog)
		}
		budget -= c.batches
	}
	return all, nil
}

// backlogs leaves out the partitions whose leader, in the view of via, does not answer.
func (in *Inspector) backlogs(ctx context.Context, via *broker.Broker, queries []backlogQuery,
) map[backlogQuery]backlog {
	found := map[backlogQuery]backlog{}
	if len(queries) == 0 {
		return found
	}
	answers, _ := askBacklogs.gather(ctx, in, via, queries)
	for _, b := range slices.Concat(answers...) {
		if p := via.View().Topics[b.Query.Topic].Partition(b.Query.Partition); p != nil && p.Leader == b.Node {
			found[b.Query] = b
		}
	}
	return found
}

// counter fills in one backlog.
type counter struct {
	backlog
	next           record.Offset
	batches, limit int
}

func (c *counter) done() bool {
	return c.next >= c.Offsets.HighWatermark || c.batches >= c.limit && c.Readable+c.Undecided > 0 ||
		c.batches >= maxBatchesToFindOne
}

func (c *counter) count(l *log.Log) error {
	const stepBytes = 1 << 20
	for c.next = max(record.Offset(c.Query.From), c.Offsets.Start); !c.done(); {
		bound := log.ToHighWatermark
		if c.next < c.Offsets.LastStable {
			bound = log.ToLastStable // Which also lists the aborted transactions.
		}
		found, err := l.Read(c.next, stepBytes, true, bound)
		switch {
		case err == nil && found.SizeBytes > 0:
			err = c.countRange(&found)
		case bound == log.ToLastStable: // Compaction has left nothing up to the bound.
			c.next = c.Offsets.LastStable
		default:
			c.next = c.Offsets.HighWatermark
		}
		found.Release()
		if err != nil {
			return err
		}
	}
	c.Readable += int64(max(c.Offsets.LastStable-c.next, 0))
	c.Undecided += int64(max(c.Offsets.HighWatermark-max(c.next, c.Offsets.LastStable), 0))
	return nil
}

func (c *counter) findUnreplicated(l *log.Log) error {
	from := max(record.Offset(c.Query.From), c.Offsets.HighWatermark)
	if from >= c.Offsets.End {
		return nil
	}
	for batch, err := range l.Batches(from, log.ToEnd) {
		if err != nil || !batch.IsControl() {
			c.Unreplicated = true
			return err
		}
	}
	return nil
}

func (c *counter) countRange(found *log.Range) error {
	header := make(record.Batch, record.HeaderBytes)
	for at := int64(0); at < int64(found.SizeBytes) && !c.done(); at += header.SizeBytes() {
		if _, err := found.ReadAt(header, at); err != nil {
			return err
		}
		aborted, _ := found.Aborted.Fate(header)
		records, err := c.recordsIn(header, found, at)
		switch {
		case err != nil:
			return err
		case header.BaseOffset() >= c.Offsets.HighWatermark: // It came after the count began.
		case header.IsControl():
		case aborted:
			c.Aborted += records
		case header.BaseOffset() >= c.Offsets.LastStable:
			c.Undecided += records
		default:
			c.Readable += records
		}
		c.next = header.NextOffset()
		c.batches++
	}
	return nil
}

// recordsIn counts those of a batch from the next offset on. It opens the batch only if that lies among gaps.
func (c *counter) recordsIn(header record.Batch, found *log.Range, at int64) (int64, error) {
	switch {
	case c.next <= header.BaseOffset():
		return int64(header.Count()), nil
	case int64(header.Count()) == int64(header.NextOffset()-header.BaseOffset()):
		return int64(header.NextOffset() - c.next), nil
	}
	batch := make(record.Batch, header.SizeBytes())
	if _, err := found.ReadAt(batch, at); err != nil {
		return 0, err
	}
	records, count := batch.Skim(), int64(0)
	defer records.Close()
	for records.Next() {
		if records.Record.Offset >= c.next {
			count++
		}
	}
	return count, records.Err()
}
