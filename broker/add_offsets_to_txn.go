package broker

// AddOffsetsToTxn, versions 0 to 4.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/broker/internal/txn"
	"github.com/minikafka/minikafka/internal/metadata"
)

func (b *Broker) addOffsetsToTxn(r *request, req *kmsg.AddOffsetsToTxnRequest) kmsg.Response {
	err := b.addOffsets(r, req)
	return &kmsg.AddOffsetsToTxnResponse{Version: req.Version, ErrorCode: fencingCode(err, req.Version >= 2)}
}

// addOffsets puts the group's partition of __consumer_offsets in the transaction.
func (b *Broker) addOffsets(r *request, req *kmsg.AddOffsetsToTxnRequest) error {
	switch {
	case !r.may(req.TransactionalID):
		return kerr.TransactionalIDAuthorizationFailed
	case !r.allowed(onGroup(kmsg.ACLOperationRead), req.Group):
		return kerr.GroupAuthorizationFailed
	}
	topic, err := b.internalTopic(r.ctx, metadata.OffsetsTopic)
	if err != nil {
		return err
	}
	producer := shard.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}
	partitions := []txn.Partition{{Topic: topic.Name, Index: partitionOf(topic, req.Group)}}
	return b.coordinators.transactions.Add(r.ctx, req.TransactionalID, producer, partitions, false)
}
