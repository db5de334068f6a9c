package broker

// AddPartitionsToTxn, versions 0 to 5. Producers send the versions up to 3, and partition leaders the rest (KIP-890).

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/broker/internal/txn"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication"
)

func (b *Broker) addPartitionsToTxn(r *request, req *kmsg.AddPartitionsToTxnRequest) kmsg.Response {
	resp := &kmsg.AddPartitionsToTxnResponse{Version: req.Version}
	switch {
	case req.Version < 4:
		resp.Topics = b.addForProducer(r, req)
	case !r.allowed(onCluster(kmsg.ACLOperationClusterAction), clusterResource):
		resp.ErrorCode = kerr.ClusterAuthorizationFailed.Code
	default:
		for _, asked := range req.Transactions {
			resp.Transactions = append(resp.Transactions, b.addForLeader(r, asked))
		}
	}
	return resp
}

func (b *Broker) addForProducer(
	r *request, req *kmsg.AddPartitionsToTxnRequest,
) []kmsg.AddPartitionsToTxnResponseTopic {
	a := addition{id: req.TransactionalID, producer: shard.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}}
	var topics []kmsg.AddPartitionsToTxnResponseTopic
	for _, asked := range req.Topics {
		var denied error
		if !r.may(req.TransactionalID) {
			denied = kerr.TransactionalIDAuthorizationFailed
		} else if metadata.IsInternal(asked.Topic) || !r.allowed(onTopic(kmsg.ACLOperationWrite), asked.Topic) {
			denied = kerr.TopicAuthorizationFailed
		}
		outcomes := make([]kmsg.AddPartitionsToTxnResponseTopicPartition, len(asked.Partitions))
		for i, index := range asked.Partitions {
			outcomes[i].Partition = index
			a.include(r.view, txn.Partition{Topic: asked.Topic, Index: index}, denied, &outcomes[i].ErrorCode)
		}
		topics = append(topics, kmsg.AddPartitionsToTxnResponseTopic{Topic: asked.Topic, Partitions: outcomes})
	}
	a.run(r, b.coordinators.transactions)
	return topics
}

func (b *Broker) addForLeader(
	r *request, req kmsg.AddPartitionsToTxnRequestTransaction,
) kmsg.AddPartitionsToTxnResponseTransaction {
	a := addition{
		id: req.TransactionalID, producer: shard.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch},
		verifyOnly: req.VerifyOnly,
	}
	resp := kmsg.AddPartitionsToTxnResponseTransaction{TransactionalID: req.TransactionalID}
	for _, asked := range req.Topics {
		outcomes := make([]kmsg.AddPartitionsToTxnResponseTransactionTopicPartition, len(asked.Partitions))
		for i, index := range asked.Partitions {
			outcomes[i].Partition = index
			a.include(r.view, txn.Partition{Topic: asked.Topic, Index: index}, nil, &outcomes[i].ErrorCode)
		}
		resp.Topics = append(resp.Topics,
			kmsg.AddPartitionsToTxnResponseTransactionTopic{Topic: asked.Topic, Partitions: outcomes})
	}
	a.run(r, b.coordinators.transactions)
	return resp
}

// addition is one transaction's part of a request. Its partitions are added all or none.
type addition struct {
	id         string
	producer   shard.Producer
	verifyOnly bool
	partitions []txn.Partition
	outcomes   []*int16 // Where in the response the outcome of each partition goes.
	spoilt     bool
}

func (a *addition) include(view *replication.View, p txn.Partition, refusal error, outcome *int16) {
	if refusal == nil && view.Topics[p.Topic].Partition(p.Index) == nil {
		refusal = kerr.UnknownTopicOrPartition
	}
	if refusal != nil {
		*outcome, a.spoilt = protocol.Code(refusal), true
		return
	}
	a.partitions, a.outcomes = append(a.partitions, p), append(a.outcomes, outcome)
}

func (a *addition) run(r *request, transactions *txn.Coordinator) {
	err := error(kerr.OperationNotAttempted)
	switch {
	case a.spoilt || len(a.partitions) == 0:
	case a.verifyOnly:
		for i, err := range transactions.Verify(r.ctx, a.id, a.producer, a.partitions) {
			*a.outcomes[i] = protocol.Code(err)
		}
		return
	default:
		err = transactions.Add(r.ctx, a.id, a.producer, a.partitions, r.Version >= 4)
	}
	for _, outcome := range a.outcomes {
		*outcome = fencingCode(err, r.Version >= 2)
	}
}
