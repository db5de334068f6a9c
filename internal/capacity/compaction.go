package capacity

import (
	"fmt"
	"hash/maphash"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/protocol/record"
)

// MaxCountedRecords is how many records one node, or one command, looks at to see how often keys repeat.
const MaxCountedRecords = 1_000_000

// KeyCount follows the cleaner's rules over the batches of one partition, oldest first.
type KeyCount struct {
	api.Compaction
	seed        maphash.Seed
	isTombstone map[uint64]bool // By the hash of a key, for its newest record.
}

// NewKeyCount has seen no record.
func NewKeyCount() *KeyCount {
	return &KeyCount{seed: maphash.MakeSeed(), isTombstone: map[uint64]bool{}}
}

// Add counts the records of a batch from an offset on.
func (c *KeyCount) Add(b record.Batch, from record.Offset) error {
	if b.IsControl() {
		return nil
	}
	s := b.Scan()
	defer s.Close()
	for s.Next() {
		if s.Record.Offset >= from {
			c.addRecord(&s.Record)
		}
	}
	return s.Err()
}

func (c *KeyCount) addRecord(r *record.Record) {
	c.Records++
	if r.Key == nil {
		c.Keyless++
		return
	}
	key := maphash.Bytes(c.seed, r.Key)
	wasTombstone, seen := c.isTombstone[key]
	if seen {
		c.Superseded++
	}
	if wasTombstone {
		c.Tombstones--
	}
	if r.Value == nil {
		c.Tombstones++
	}
	c.isTombstone[key] = r.Value == nil
}

// SumCompaction adds up the counts that there are for a number of partitions.
func SumCompaction(partitions int, counts ...api.Compaction) *api.Compaction {
	sum := &api.Compaction{Partial: len(counts) < partitions}
	for _, c := range counts {
		sum.Records += c.Records
		sum.Keyless += c.Keyless
		sum.Superseded += c.Superseded
		sum.Tombstones += c.Tombstones
		sum.Partial = sum.Partial || c.Partial
	}
	return sum
}

// AdviseCompaction says how often keys repeat, and what compaction would cost.
func AdviseCompaction(c *api.Compaction) string {
	const history = "Compaction keeps only the newest record of each key. If these records are events, and not " +
		"states that replace one another, it loses their history for good."
	switch keyed := c.Records - c.Keyless; {
	case c.Records == 0:
		return history
	case c.Keyless > 0:
		return "Records without a key are events, and compaction loses their history for good: it drops them all, " +
			"and the topic then refuses new ones."
	case c.Superseded*10 >= keyed:
		return fmt.Sprintf("A key has %.1f records on average. %s", float64(keyed)/float64(keyed-c.Superseded), history)
	case c.Partial:
		return "Keys hardly repeat in what was read, so compaction frees little unless they repeat further apart. " + history
	default:
		return "Keys hardly repeat, so compaction frees little. " + history
	}
}
