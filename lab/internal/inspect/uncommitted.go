package inspect

import (
	"context"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// Transactions are the runs of offsets in which a producer's batches are aborted, or not yet decided.
type Transactions = log.Transactions

// OffsetRange is a run of one partition's offsets.
type OffsetRange struct {
	Topic      metadata.UUID
	Partition  int32
	From, UpTo record.Offset
}

var askUncommitted = question[OffsetRange, Transactions]{"uncommitted", uncommittedIn}

func uncommittedIn(_ context.Context, b *broker.Broker, r OffsetRange) (Transactions, error) {
	view := b.View()
	p, err := view.Local(view.TopicByID(r.Topic), r.Partition)
	if err != nil {
		return nil, err
	}
	return p.Log().Uncommitted(r.From, r.UpTo), nil
}

// Uncommitted asks one broker for the aborted and the open transactions that overlap a run of offsets.
func (in *Inspector) Uncommitted(ctx context.Context, node int32, r OffsetRange) (Transactions, error) {
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	return askUncommitted.ask(ctx, in, via, node, r)
}
