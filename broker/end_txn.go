package broker

// EndTxn, versions 0 to 5.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

func (b *Broker) endTxn(r *request, req *kmsg.EndTxnRequest) kmsg.Response {
	next, err := noProducer, error(kerr.TransactionalIDAuthorizationFailed)
	if r.may(req.TransactionalID) {
		producer := shard.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}
		next, err = b.coordinators.transactions.End(r.ctx, req.TransactionalID, producer, req.Commit, req.Version >= 5)
	}
	if err != nil {
		next = noProducer
	}
	return &kmsg.EndTxnResponse{
		Version: req.Version, ErrorCode: fencingCode(err, req.Version >= 2), ProducerID: next.ID, ProducerEpoch: next.Epoch,
	}
}
