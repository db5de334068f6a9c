package txn

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// maxIDsPerShard bounds the memory that producers with ever new transactional ids can take.
const maxIDsPerShard = 100_000

// errNeedProducerID asks for an event to be run again with a fresh producer id, which takes the controller to make.
var errNeedProducerID = errors.New("a new producer id is needed")

// withProducerID runs an event that seldom needs a fresh producer id: first without one, then if it asks, with one.
func (c *Coordinator) withProducerID(ctx context.Context, event func(fresh int64) error) error {
	err := event(noProducerID)
	if !errors.Is(err, errNeedProducerID) {
		return err
	}
	fresh, err := c.options.Cluster.NewProducerID(ctx)
	if err != nil {
		return kerr.CoordinatorLoadInProgress
	}
	return event(fresh)
}

// Init makes the caller the one producer of a transactional id. It fences the last one and aborts what that left open.
// A producer that only wants a new epoch for itself says who it is (KIP-360); others pass the id -1.
func (c *Coordinator) Init(
	ctx context.Context, id string, timeoutMillis int32, claimed shard.Producer,
) (granted shard.Producer, err error) {
	switch {
	case id == "" || len(id) > math.MaxInt16: // A record's key holds no more.
		return granted, kerr.InvalidRequest
	case timeoutMillis <= 0 || time.Duration(timeoutMillis)*time.Millisecond > c.options.MaxTimeout:
		return granted, kerr.InvalidTransactionTimeout
	}
	err = c.withProducerID(ctx, func(fresh int64) error {
		return c.do(ctx, id, func(m *machine) (err error) {
			granted, err = m.init(id, timeoutMillis, claimed, fresh)
			return err
		})
	})
	return granted, err
}

func (m *machine) init(id string, timeoutMillis int32, claimed shard.Producer, fresh int64) (shard.Producer, error) {
	t, known := m.transactions[id]
	anonymous := claimed.ID == noProducerID
	retry := claimed.ID == t.producer.ID && claimed.Epoch == t.previousEpoch ||
		claimed.ID == t.previousProducerID && claimed.Epoch >= lastEpoch && t.producer.Epoch == 0
	switch {
	case !known && len(m.transactions) >= maxIDsPerShard:
		m.Logger.Warn("refused a new transactional id; reuse ids, or lower transactional.id.expiration.ms",
			"transactional_id", id, "ids_in_partition", len(m.transactions))
		return claimed, kerr.PolicyViolation
	case !known:
		t = transaction{id: id, producer: shard.Producer{ID: noProducerID}, previousProducerID: noProducerID}
	case !anonymous && claimed != t.producer && (!retry || t.state == ongoing):
		return claimed, kerr.ProducerFenced
	case t.isEnding():
		return claimed, kerr.ConcurrentTransactions
	case t.state == ongoing:
		m.Logger.Info("aborting a transaction, since its producer has started again", "transactional_id", id)
		m.propose(t.fenced())
		return claimed, kerr.ConcurrentTransactions
	}

	// A load takes the epochs back. Raising one again would give it to a second producer, while the first may still run.
	rewound := anonymous && m.Cluster.PredatesLoad(t.producer.ID)
	switch {
	case known && !anonymous && retry && t.producer.Epoch <= lastEpoch: // The epoch has been raised for it already.
	case known && t.producer.Epoch < lastEpoch && !rewound:
		t.previousEpoch = claimed.Epoch
		t.producer.Epoch++
	case fresh == noProducerID:
		return claimed, errNeedProducerID
	default:
		t.previousProducerID, t.previousEpoch, t.producer = t.producer.ID, noEpoch, shard.Producer{ID: fresh}
	}
	t.state, t.timeoutMillis, t.startedAt, t.nextProducerID = empty, timeoutMillis, notStarted, noProducerID
	m.propose(t)
	return t.producer, nil
}

// fenced is the abort of an open transaction against its producer's will. The markers carry a higher epoch, so each
// partition refuses that producer's late writes.
func (t transaction) fenced() transaction {
	t.state, t.version, t.previousEpoch = prepareAbort, version2, t.producer.Epoch
	t.producer.Epoch++
	return t
}
