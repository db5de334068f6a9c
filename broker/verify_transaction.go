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
	produce   *kmsg.ProduceRequest // Nil for a commit of offsets.
	// These follow from the request's version.
	addsPartition, knowsAbortable bool
}

// verifyTransaction comes before the append of a transactional batch (KIP-890).
func (b *Broker) verifyTransaction(
	r *request, req *kmsg.ProduceRequest, partition *replication.Partition, batch record.Batch,
) (log.Guard, error) {
	return b.verify(r, transactionalWrite{
		id: *req.TransactionID, producer: shard.Producer{ID: batch.ProducerID(), Epoch: batch.ProducerEpoch()},
		partition: partition, sequence: batch.BaseSequence(), produce: req,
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
	switch refusal := kerr.TypedErrorForCode(b.registerPartition(r, w)); {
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

type transactionTopic = kmsg.AddPartitionsToTxnRequestTransactionTopic

// registerPartition has the coordinator confirm the partition or, if the producer leaves that to us, add it. Each
// addition writes the transaction's whole state, so the first that a request needs is made for all of its partitions.
func (b *Broker) registerPartition(r *request, w transactionalWrite) (code int16) {
	id := w.partition.Log().ID()
	topics := []transactionTopic{{Topic: id.Topic, Partitions: []int32{id.Partition}}}
	if w.addsPartition && w.produce != nil && (len(w.produce.Topics) > 1 || len(w.produce.Topics[0].Partitions) > 1) {
		code = b.askTransactionCoordinator(r, w, topics, true)
		if code != kerr.TransactionAbortable.Code {
			return code
		}
		// If that fails, the cause may lie with another partition.
		if b.askTransactionCoordinator(r, w, append(topics, r.writablePartitions(w.produce)...), false) == 0 {
			return 0
		}
	}
	return b.askTransactionCoordinator(r, w, topics, !w.addsPartition)
}

func (r *request) writablePartitions(req *kmsg.ProduceRequest) (topics []transactionTopic) {
	for i, asked := range req.Topics {
		if topic, _ := r.writableTopic(req, &req.Topics[i]); topic != nil && !metadata.IsInternal(topic.Name) {
			writable := transactionTopic{Topic: topic.Name}
			for _, p := range asked.Partitions {
				writable.Partitions = append(writable.Partitions, p.Partition)
			}
			topics = append(topics, writable)
		}
	}
	return topics
}

// askTransactionCoordinator returns the outcome of the first partition.
func (b *Broker) askTransactionCoordinator(
	r *request, w transactionalWrite, topics []transactionTopic, verifyOnly bool,
) (code int16) {
	coordinator, err := coordinatorOf(r.view, r.view.Topics[metadata.TransactionsTopic], w.id)
	if err != nil {
		return protocol.Code(err)
	}
	ctx, cancel := context.WithTimeout(r.ctx, verificationTimeout)
	defer cancel()
	resp, err := b.Send(ctx, coordinator.ID, &kmsg.AddPartitionsToTxnRequest{
		Version: 5,
		Transactions: []kmsg.AddPartitionsToTxnRequestTransaction{{
			TransactionalID: w.id, ProducerID: w.producer.ID, ProducerEpoch: w.producer.Epoch,
			VerifyOnly: verifyOnly, Topics: topics,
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
