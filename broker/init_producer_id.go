package broker

// InitProducerId, versions 0 to 5. Kafka answers CONCURRENT_TRANSACTIONS while it aborts what the last producer left
// open; we first wait briefly for the abort.

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/protocol"
)

// producerIDPatience bounds the wait for the controller to commit a block of ids.
const producerIDPatience = 5 * time.Second

func (b *Broker) initProducerID(r *request, req *kmsg.InitProducerIDRequest) kmsg.Response {
	granted, err := b.initProducer(r, req)
	if err != nil {
		granted = noProducer
	}
	return &kmsg.InitProducerIDResponse{
		Version: req.Version, ErrorCode: fencingCode(err, req.Version >= 4),
		ProducerID: granted.ID, ProducerEpoch: granted.Epoch,
	}
}

var noProducer = shard.Producer{ID: -1, Epoch: -1}

func (b *Broker) initProducer(r *request, req *kmsg.InitProducerIDRequest) (shard.Producer, error) {
	claimed := shard.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}
	switch id := req.TransactionalID; {
	case id != nil && !r.may(*id):
		return noProducer, kerr.TransactionalIDAuthorizationFailed
	case id == nil && !r.mayWriteIdempotently():
		return noProducer, kerr.ClusterAuthorizationFailed
	case (claimed.ID == noProducer.ID) != (claimed.Epoch == noProducer.Epoch):
		return noProducer, kerr.InvalidRequest
	case id != nil:
		return b.coordinators.transactions.Init(r.ctx, *id, req.TransactionTimeoutMillis, claimed)
	}
	id, err := b.newProducerID(r.ctx)
	return shard.Producer{ID: id}, err
}

// mayWriteIdempotently follows KIP-679: the right to write to any topic will do.
func (r *request) mayWriteIdempotently() bool {
	return r.allowed(onCluster(kmsg.ACLOperationIdempotentWrite), clusterResource) ||
		r.allowedAny(onTopic(kmsg.ACLOperationWrite))
}

func (b *Broker) newProducerID(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, producerIDPatience)
	defer cancel()
	id, err := b.member.NextProducerID(ctx)
	if err != nil {
		return 0, kerr.CoordinatorLoadInProgress // Every client retries this one.
	}
	return id, nil
}

// fencingCode is protocol.Code for a client that may be older than PRODUCER_FENCED (KIP-588).
func fencingCode(err error, knowsFenced bool) int16 {
	if !knowsFenced && errors.Is(err, kerr.ProducerFenced) {
		return kerr.InvalidProducerEpoch.Code
	}
	return protocol.Code(err)
}
