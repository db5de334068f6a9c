package broker

// TxnOffsetCommit, versions 0 to 6.

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/group"
	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
)

func (b *Broker) txnOffsetCommit(r *request, req *kmsg.TxnOffsetCommitRequest) kmsg.Response {
	resp := &kmsg.TxnOffsetCommitResponse{Version: req.Version}
	c := offsetsToCommit{Commit: group.Commit{
		Group: req.Group, MemberID: req.MemberID, InstanceID: req.InstanceID, Generation: req.Generation,
		KnowsEpochs: req.Version >= 6, RetentionMillis: -1,
		Producer: &shard.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch},
	}}
	var denied error
	if !r.may(req.TransactionalID) {
		denied = kerr.TransactionalIDAuthorizationFailed
	} else if !r.allowed(onGroup(kmsg.ACLOperationRead), req.Group) {
		denied = kerr.GroupAuthorizationFailed
	}
	for _, asked := range req.Topics {
		topic, err := r.readableTopic(asked.Topic, asked.TopicID, req.Version >= 6)
		outcomes := make([]kmsg.TxnOffsetCommitResponseTopicPartition, len(asked.Partitions))
		for i, p := range asked.Partitions {
			outcomes[i].Partition = p.Partition
			c.add(topic, cmp.Or(denied, err), kmsg.OffsetCommitRequestTopicPartition{
				Partition: p.Partition, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: p.Metadata,
			}, &outcomes[i].ErrorCode)
		}
		resp.Topics = append(resp.Topics,
			kmsg.TxnOffsetCommitResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID, Partitions: outcomes})
	}
	if len(c.Offsets) == 0 {
		return resp
	}
	var err error
	if c.Guard, err = b.verifyOffsetsTransaction(r, req); err == nil {
		c.store(r.ctx, b.coordinators.groups)
		return resp
	}
	for _, outcome := range c.outcomes {
		*outcome = protocol.Code(err)
	}
	return resp
}

// verifyOffsetsTransaction treats the commit as what it is: a transactional write to __consumer_offsets.
func (b *Broker) verifyOffsetsTransaction(r *request, req *kmsg.TxnOffsetCommitRequest) (none log.Guard, err error) {
	topic := r.view.Topics[metadata.OffsetsTopic]
	switch {
	case req.Group == "":
		return none, kerr.InvalidGroupID
	case topic == nil:
		return none, kerr.NotCoordinator
	}
	partition, err := r.view.Local(topic, partitionOf(topic, req.Group))
	if err != nil {
		return none, coordinatorError(err)
	}
	guard, err := b.verify(r, transactionalWrite{
		id: req.TransactionalID, producer: shard.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch},
		partition: partition, sequence: record.NoSequence,
		addsPartition: req.Version >= 5, knowsAbortable: req.Version >= 4,
	})
	return guard, coordinatorError(err)
}
