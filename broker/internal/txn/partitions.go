package txn

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// Add puts partitions in a producer's transaction, and begins one if none is open. With v2 set, the request comes
// from a partition's leader on behalf of a producer that uses the protocol of KIP-890.
func (c *Coordinator) Add(ctx context.Context, id string, p shard.Producer, partitions []Partition, v2 bool) error {
	if id == "" {
		return kerr.InvalidRequest
	}
	return c.do(ctx, id, func(m *machine) error {
		t, err := m.owned(id, p)
		if err != nil {
			return err
		}
		if p.Epoch > lastEpoch {
			return kerr.ProducerFenced // Nobody was given this epoch, and no marker could fence it.
		}
		missing := slices.DeleteFunc(slices.Clone(partitions), t.has)
		if t.state != ongoing {
			t.state, t.startedAt = ongoing, m.Clock.Now().UnixMilli()
		} else if len(missing) == 0 {
			return nil
		}
		t.partitions = slices.Compact(slices.SortedFunc(slices.Values(append(missing, t.partitions...)), comparePartitions))
		t.version = 0
		if v2 {
			t.version = version2
		}
		m.propose(t)
		return nil
	})
}

// Verify tells a partition's leader whether a producer has added these partitions to its open transaction. A write to
// any other would never get a marker, and would hold back read_committed consumers for ever (KIP-890).
func (c *Coordinator) Verify(ctx context.Context, id string, p shard.Producer, partitions []Partition) []error {
	var t transaction
	err := error(kerr.InvalidRequest)
	if id != "" {
		err = c.do(ctx, id, func(m *machine) (err error) {
			t, err = m.owned(id, p)
			return err
		})
	}
	outcomes := make([]error, len(partitions))
	for i, partition := range partitions {
		outcomes[i] = err
		if err == nil && !t.has(partition) {
			outcomes[i] = kerr.TransactionAbortable
		}
	}
	return outcomes
}
