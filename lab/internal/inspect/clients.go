package inspect

import (
	"context"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/lab/internal/inspect/reasons"
)

// otherProcesses returns a broker through which to ask the cluster's other processes, or nil if there are none.
// The nodes of one process share a recorder, which answers even while they are stopped.
func (in *Inspector) otherProcesses() *broker.Broker {
	via, err := in.nodes.NewestBroker()
	if err != nil || len(in.nodes.IDs()) > 1 || len(via.View().Brokers) == 1 {
		return nil
	}
	return via
}

func (in *Inspector) askActivity() question[[]string, activity.Snapshot] {
	return question[[]string, activity.Snapshot]{
		"activity", func(_ context.Context, _ *broker.Broker, topics []string) (activity.Snapshot, error) {
			return in.nodes.Activity().Snapshot(topics), nil
		},
	}
}

// activity is what all processes have seen of clients, with their positions in some topics.
func (in *Inspector) activity(ctx context.Context, topics []string) (all activity.Snapshot, silent []int32) {
	via := in.otherProcesses()
	if via == nil {
		return in.nodes.Activity().Snapshot(topics), nil
	}
	answers, silent := in.askActivity().gather(ctx, in, via, topics)
	for _, s := range answers {
		all.Connections = append(all.Connections, s.Connections...)
		all.AutoCreated = append(all.AutoCreated, s.AutoCreated...)
	}
	return all, silent
}

// Clients lists who is connected, or lately was.
func (in *Inspector) Clients(ctx context.Context) *api.ClientList {
	seen, silent := in.activity(ctx, nil)
	return &api.ClientList{Clients: reasons.Clients(seen.Connections, in.topicExists, time.Now()), SilentNodes: silent}
}

func (in *Inspector) topicExists(name string) bool { return in.nodes.Metadata().Topics[name] != nil }
