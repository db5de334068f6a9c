package broker

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// verificationTimeout bounds the wait for the coordinator, so that a producer retries with its successor in time.
const verificationTimeout = 5 * time.Second

// transactionalWrite is a write that is about to be made in a transaction.
type transactionalWrite struct {
	id        string
	producer  shard.Producer
	partition *replication.Partition
	sequence  int32
	// These follow from the request's version.
	addsPartition, knowsAbortable bool
}

// verifyTransaction comes before the append of a transactional batch (KIP-890).
func (c *coordinators) verifyTransaction(
	r *request, id string, partition *replication.Partition, batch record.Batch,
) (log.Guard, error) {
	return c.broker.verify(r, transactionalWrite{
		id: id, producer: shard.Producer{ID: batch.ProducerID(), Epoch: batch.ProducerEpoch()},
		partition: partition, sequence: batch.BaseSequence(),
		addsPartition: r.Version >= 12, knowsAbortable: r.Version >= 11,
	})
}

// verify makes sure that the coordinator knows of the partition before a transaction's first write to it, or that
// write would never get a marker. The guard lets the log refuse the write if a marker arrives in the meantime.
func (b *Broker) verify(r *request, w transactionalWrite) (none log.Guard, err error) {
	if err := w.partition.Leads(replication.AnyEpoch); err != nil {
		return none, err
	}
	if !w.addsPartition && !r.view.Config.Transactions.PartitionVerification {
		return none, nil
	}
	guard, needed, err := w.partition.Log().BeginVerification(w.producer.ID, w.producer.Epoch, w.sequence, w.addsPartition)
	if err != nil || !needed {
		return guard, replication.WithCode(err)
	}
	switch refusal := kerr.TypedErrorForCode(b.askTransactionCoordinator(r, w)); {
	case refusal == nil:
		return guard, nil
	case refusal == kerr.ProducerFenced:
		return none, kerr.InvalidProducerEpoch
	case refusal == kerr.TransactionAbortable && w.knowsAbortable:
		return none, protocol.Errorf(refusal, "%s was not added to the transaction", w.partition)
	case refusal == kerr.TransactionAbortable, refusal == kerr.ClusterAuthorizationFailed:
		return none, protocol.Errorf(kerr.InvalidTxnState, "%s was not added to the transaction", w.partition)
	case refusal == kerr.ConcurrentTransactions && w.addsPartition:
		return none, refusal
	case refusal == kerr.ConcurrentTransactions || refusal.Retriable:
		// Producers do not expect a coordinator's errors from a partition, but they all retry this one.
		return none, protocol.Errorf(kerr.NotEnoughReplicas, "cannot verify the transaction yet: %s", refusal.Message)
	default:
		return none, refusal
	}
}

func (b *Broker) askTransactionCoordinator(r *request, w transactionalWrite) (code int16) {
	coordinator, err := coordinatorOf(r.view, r.view.Topics[metadata.TransactionsTopic], w.id)
	if err != nil {
		return protocol.Code(err)
	}
	ctx, cancel := context.WithTimeout(r.ctx, verificationTimeout)
	defer cancel()
	id := w.partition.Log().ID()
	resp, err := b.Send(ctx, coordinator.ID, &kmsg.AddPartitionsToTxnRequest{
		Version: 5,
		Transactions: []kmsg.AddPartitionsToTxnRequestTransaction{{
			TransactionalID: w.id, ProducerID: w.producer.ID, ProducerEpoch: w.producer.Epoch, VerifyOnly: !w.addsPartition,
			Topics: []kmsg.AddPartitionsToTxnRequestTransactionTopic{{Topic: id.Topic, Partitions: []int32{id.Partition}}},
		}},
	})
	if err != nil {
		return kerr.CoordinatorNotAvailable.Code
	}
	answer := resp.(*kmsg.AddPartitionsToTxnResponse)
	if answer.ErrorCode != 0 {
		return answer.ErrorCode
	}
	return answer.Transactions[0].Topics[0].Partitions[0].ErrorCode
}
