package nodes

import (
	"cmp"
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

// Gateway is the way into the cluster for the lab's own Kafka requests. It needs no socket and no login.
type Gateway struct{ set *Set }

// Gateway returns the set's gateway.
func (s *Set) Gateway() Gateway { return Gateway{s} }

// Metadata is the newest that this process has had, even if no broker runs.
func (g Gateway) Metadata() *metadata.Image { return g.set.Metadata() }

// Clock tells ages with the time that was skipped.
func (g Gateway) Clock() clock.Clock { return &g.set.clock }

// View is the metadata and the settings of the broker through which requests go now.
func (g Gateway) View() (*metadata.Image, *config.Layers, error) {
	b, err := g.set.servingBroker()
	if err != nil {
		return nil, nil, err
	}
	view := b.View()
	return view.Image, view.Layers, nil
}

// Send gives a request to the broker with an id, or to any if the id is negative.
func (g Gateway) Send(ctx context.Context, id int32, req kmsg.Request) (kmsg.Response, error) {
	b, err := g.set.servingBroker()
	if err != nil {
		return nil, err
	}
	if id < 0 {
		id = b.View().Config.NodeID
	}
	return b.Send(ctx, id, req)
}

// Read returns a partition's committed batches from an offset on, up to about maxBytes.
func (g Gateway) Read(ctx context.Context, topic string, index int32, from record.Offset, maxBytes int,
) ([]byte, error) {
	b, err := g.set.servingBroker()
	if err != nil {
		return nil, err
	}
	return b.Read(ctx, topic, index, from, maxBytes)
}

// Change runs do while no other verb does, and then waits until every node has reacted.
func (g Gateway) Change(ctx context.Context, do func(context.Context) error) error {
	return g.set.Exclusively(ctx, func(ctx context.Context) error {
		if err := do(ctx); err != nil {
			return err
		}
		return g.set.awaitStable(ctx)
	})
}

// AwaitBrokersFor lets nodes in other processes start later than the one that declares a topic.
func (g Gateway) AwaitBrokersFor(ctx context.Context, t api.Topic) error {
	need := cmp.Or(int(t.ReplicationFactor), int(g.set.Settings().DefaultReplicationFactor))
	check := func() error {
		if have := len(g.Metadata().Brokers); have < need {
			return fmt.Errorf("topic %s needs %d brokers, and %d have registered", t.Name, need, have)
		}
		return nil
	}
	if missing := check(); missing != nil && !g.set.inOneProcess() {
		g.set.logger.Info("waiting: " + missing.Error())
		return until(ctx, check)
	}
	return nil
}

// RestoreLeaders follows the restart of a whole cluster, after which the last broker to register leads everything.
func (s *Set) RestoreLeaders(ctx context.Context) error {
	if len(s.nodes) == 1 || len(s.Metadata().Topics) == 0 {
		return nil
	}
	return s.Gateway().Change(ctx, func(ctx context.Context) error {
		_, err := s.Gateway().Send(ctx, -1, &kmsg.ElectLeadersRequest{Version: 2, TimeoutMillis: 10_000})
		return err
	})
}
