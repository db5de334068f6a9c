package inspect

import (
	"context"
	"maps"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/replication"
)

// Figures are the counters of one broker.
type Figures struct {
	Node int32
	// Topics has every topic, even one with no replica on this broker.
	Topics    map[string][]ReplicaFigures
	Latencies []broker.Latency
	Groups    []api.Group // Those that it coordinates.
	Errors    map[activity.ErrorKind]int64
}

// ReplicaFigures are the counters of one replica.
type ReplicaFigures struct {
	replication.Counters
	log.Stats
}

// Figures reads the counters of the running brokers of this process alone, as each process is scraped for itself.
func (in *Inspector) Figures(ctx context.Context) (all []Figures) {
	for _, id := range in.nodes.IDs() {
		b, _ := in.nodes.Broker(id)
		if b == nil {
			continue
		}
		f := Figures{Node: id, Topics: map[string][]ReplicaFigures{}, Latencies: b.Latencies()}
		f.Errors = in.nodes.Activity().Errors()
		maps.DeleteFunc(f.Errors, func(kind activity.ErrorKind, _ int64) bool { return kind.Node != id })
		if via, err := in.nodes.NewestBroker(); err == nil {
			for _, g := range in.measure(ctx, via, scope{}, coordinated{Node: id, Groups: b.Groups(ctx), Now: time.Now()}) {
				f.Groups = append(f.Groups, g.Group)
			}
		}
		view := b.View()
		for topic := range view.Topics {
			f.Topics[topic] = nil
		}
		for p := range view.Partitions() {
			topic := p.Log().ID().Topic
			f.Topics[topic] = append(f.Topics[topic], ReplicaFigures{p.Counters(), p.Log().Stats()})
		}
		all = append(all, f)
	}
	return all
}
