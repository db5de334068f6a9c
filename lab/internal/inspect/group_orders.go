package inspect

import (
	"context"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/lab/internal/refusal"
	"github.com/minikafka/minikafka/protocol"
)

// order is the one question that changes something. Kafka has no request for it, so it travels as the reports do.
type order struct {
	Group []byte
	Evict []string // Without any, it asks for a rebalance.
}

var giveOrder = question[order, int16]{"group-order", carryOut}

// carryOut returns a Kafka error code.
func carryOut(ctx context.Context, b *broker.Broker, o order) (int16, error) {
	if len(o.Evict) == 0 {
		return protocol.Code(b.RebalanceGroup(ctx, string(o.Group))), nil
	}
	return protocol.Code(b.EvictMembers(ctx, string(o.Group), o.Evict)), nil
}

// ForceRebalance has a group's coordinator evict some members, or none, and rebalance the rest.
func (in *Inspector) ForceRebalance(ctx context.Context, group string, evict []string) error {
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return err
	}
	code, err := askCoordinator(ctx, in, via, group, giveOrder, order{[]byte(group), evict})
	if err != nil {
		return err
	}
	return refusal.FromKafka(code, nil)
}
