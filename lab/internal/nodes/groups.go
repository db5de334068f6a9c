package nodes

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/protocol"
)

// PeerTimeout is how long the lab waits for a broker in another process.
const PeerTimeout = 3 * time.Second

// AtCoordinator gives call the id of a group's coordinator. If there is none, or call fails, it says what is wrong.
func AtCoordinator(ctx context.Context, via *broker.Broker, group string, call func(context.Context, int32) error,
) error {
	ctx, cancel := context.WithTimeout(ctx, PeerTimeout)
	defer cancel()
	why := "has no leader"
	if id := via.GroupCoordinator(group); id != metadata.NoLeader {
		if call(ctx, id) == nil {
			return nil
		}
		why = fmt.Sprintf("is led by node %d, which does not answer", id)
	}
	return refusal.Conflictf("group %q has no coordinator: its partition of %s %s; minikafka status says why",
		group, metadata.OffsetsTopic, why)
}

// groupOrder asks a coordinator for what Kafka has no request for. It goes to another process as JSON, after
// groupOrderPrefix. The reply is a Kafka error code.
type groupOrder struct {
	Group []byte   // A group's id need not be UTF-8.
	Evict []string // Without any, it asks for a rebalance.
}

const groupOrderPrefix = "group-order\n"

// ForceRebalance has a group's coordinator evict some members, or none, and rebalance the rest.
func (g Gateway) ForceRebalance(ctx context.Context, group string, evict []string) error {
	via, err := g.set.NewestBroker()
	if err != nil {
		return err
	}
	var code int16
	err = AtCoordinator(ctx, via, group, func(ctx context.Context, id int32) (err error) {
		code, err = g.set.sendOrder(ctx, via, id, groupOrder{[]byte(group), evict})
		return err
	})
	if err != nil {
		return err
	}
	return refusal.FromKafka(code, nil)
}

func (s *Set) sendOrder(ctx context.Context, via *broker.Broker, id int32, o groupOrder) (code int16, _ error) {
	switch b, inThisProcess := s.Broker(id); {
	case b != nil:
		return o.carryOut(ctx, b), nil
	case inThisProcess:
		return 0, fmt.Errorf("node %d is stopped", id)
	}
	text, err := json.Marshal(o)
	if err != nil {
		return 0, err
	}
	reply, err := via.AskPeer(ctx, id, append([]byte(groupOrderPrefix), text...))
	if err != nil {
		return 0, err
	}
	err = json.Unmarshal(reply, &code)
	return code, err
}

func receiveOrder(ctx context.Context, b *broker.Broker, text []byte) ([]byte, error) {
	var o groupOrder
	if err := json.Unmarshal(text, &o); err != nil {
		return nil, err
	}
	return json.Marshal(o.carryOut(ctx, b))
}

func (o groupOrder) carryOut(ctx context.Context, b *broker.Broker) int16 {
	if len(o.Evict) == 0 {
		return protocol.Code(b.RebalanceGroup(ctx, string(o.Group)))
	}
	return protocol.Code(b.EvictMembers(ctx, string(o.Group), o.Evict))
}
