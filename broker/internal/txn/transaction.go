package txn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

const (
	empty          = kmsg.TransactionStateEmpty
	ongoing        = kmsg.TransactionStateOngoing
	prepareCommit  = kmsg.TransactionStatePrepareCommit
	prepareAbort   = kmsg.TransactionStatePrepareAbort
	completeCommit = kmsg.TransactionStateCompleteCommit
	completeAbort  = kmsg.TransactionStateCompleteAbort
)

const (
	noProducerID = -1
	noEpoch      = -1
	notStarted   = -1
	// lastEpoch is the highest that a producer is given. The one above it is kept for the marker that fences it.
	lastEpoch = math.MaxInt16 - 1
	// version2 is the protocol of KIP-890, in which every transaction has an epoch of its own.
	version2     = 2
	valueVersion = 1
)

// Partition is a partition in a transaction.
type Partition struct {
	Topic string
	Index int32
}

func comparePartitions(a, b Partition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
}

// byTopic cuts sorted partitions into the entries of a message.
func byTopic[T any](partitions []Partition, entry func(topic string, indexes []int32) T) []T {
	var entries []T
	for len(partitions) > 0 {
		topic := partitions[0].Topic
		var indexes []int32
		for ; len(partitions) > 0 && partitions[0].Topic == topic; partitions = partitions[1:] {
			indexes = append(indexes, partitions[0].Index)
		}
		entries = append(entries, entry(topic, indexes))
	}
	return entries
}

// transaction is the state of a transactional id. It is a value: each transition makes another.
type transaction struct {
	id            string
	producer      shard.Producer
	state         kmsg.TransactionState
	partitions    []Partition // Sorted.
	timeoutMillis int32
	version       int16
	// The times are in milliseconds since 1970.
	startedAt, updatedAt int64

	// These tell a retry from a zombie, after the epoch was raised or ran out at a producer's own request.
	previousEpoch      int16
	previousProducerID int64
	// nextProducerID takes over once the markers are written, if the epochs have run out.
	nextProducerID int64
}

func (t transaction) isEnding() bool { return t.state == prepareCommit || t.state == prepareAbort }

func (t transaction) has(p Partition) bool {
	_, found := slices.BinarySearchFunc(t.partitions, p, comparePartitions)
	return found
}

// owned finds the state of an id, provided that it belongs to this producer and is open to change.
func (m *machine) owned(id string, p shard.Producer) (transaction, error) {
	t, ok := m.transactions[id]
	switch {
	case !ok || t.producer.ID != p.ID && t.nextProducerID != p.ID || p.ID < 0:
		return t, kerr.InvalidProducerIDMapping
	case t.producer.ID == p.ID && t.producer.Epoch != p.Epoch:
		return t, kerr.ProducerFenced
	case t.isEnding():
		return t, kerr.ConcurrentTransactions
	}
	return t, nil
}

func recordKey(id string) []byte { return (&kmsg.TxnMetadataKey{TransactionalID: id}).AppendTo(nil) }

func (t transaction) record() shard.Record {
	value := kmsg.NewTxnMetadataValue()
	value.Version, value.State, value.ClientTransactionVersion = valueVersion, t.state, t.version
	value.ProducerID, value.ProducerEpoch = t.producer.ID, t.producer.Epoch
	value.PreviousProducerID, value.NextProducerID = t.previousProducerID, t.nextProducerID
	value.TimeoutMillis, value.StartTimestamp, value.LastUpdateTimestamp = t.timeoutMillis, t.startedAt, t.updatedAt
	value.Topics = byTopic(t.partitions, func(topic string, indexes []int32) kmsg.TxnMetadataValueTopic {
		return kmsg.TxnMetadataValueTopic{Topic: topic, Partitions: indexes}
	})
	if value.Topics == nil && t.state != empty {
		value.Topics = []kmsg.TxnMetadataValueTopic{}
	}
	return shard.Record{Key: recordKey(t.id), Value: value.AppendTo(nil)}
}

// Replay applies a batch of the journal. Each record holds the whole state of its id.
func (m *machine) Replay(batch shard.Batch) error {
	for _, r := range batch.Records {
		var key kmsg.TxnMetadataKey
		if err := key.ReadFrom(r.Key); err != nil {
			return fmt.Errorf("a transaction's key is malformed: %w", err)
		}
		if r.Value == nil {
			delete(m.transactions, key.TransactionalID)
			continue
		}
		t, err := decodeTransaction(key.TransactionalID, r.Value)
		if err != nil {
			return fmt.Errorf("the record of transactional id %q is malformed: %w", key.TransactionalID, err)
		}
		m.transactions[t.id] = t
	}
	return nil
}

func decodeTransaction(id string, encoded []byte) (transaction, error) {
	var value kmsg.TxnMetadataValue
	if err := value.ReadFrom(encoded); err != nil {
		return transaction{}, err
	}
	if value.State < empty || value.State > completeAbort {
		return transaction{}, fmt.Errorf("%d is not a state that is ever stored", value.State)
	}
	t := transaction{
		id: id, producer: shard.Producer{ID: value.ProducerID, Epoch: value.ProducerEpoch}, state: value.State,
		timeoutMillis: value.TimeoutMillis, version: value.ClientTransactionVersion,
		startedAt: value.StartTimestamp, updatedAt: value.LastUpdateTimestamp,
		previousEpoch: noEpoch, previousProducerID: value.PreviousProducerID, nextProducerID: value.NextProducerID,
	}
	for _, topic := range value.Topics {
		for _, index := range topic.Partitions {
			t.partitions = append(t.partitions, Partition{topic.Topic, index})
		}
	}
	slices.SortFunc(t.partitions, comparePartitions)
	return t, nil
}
