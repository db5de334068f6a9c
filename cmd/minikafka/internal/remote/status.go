package remote

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/metadata"
)

type statusCommand struct {
	Internal bool `help:"Also list the healthy partitions of the internal topics."`
	apiFlags
}

// Run prints the nodes, the partitions, and what is wrong with any of them.
func (c *statusCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, get("/v1/status"), func(p *console.Printer, s *api.Status) {
		printNodes(p, s)
		printPartitionStatuses(p, slices.DeleteFunc(s.Partitions, func(ps api.PartitionStatus) bool {
			return !c.Internal && metadata.IsInternal(ps.Topic) && ps.Problem == ""
		}))
	})
}

func printNodes(p *console.Printer, s *api.Status) {
	if s.Controller < 0 {
		p.Linef("Cluster %s has no controller: a majority of the voters must run and reach each other.", s.ClusterID)
	} else {
		p.Linef("Cluster %s. Node %d is the controller.", s.ClusterID, s.Controller)
	}
	if s.KafkaVersion != "" {
		p.Linef("Clients get the APIs and features of Kafka %s.", s.KafkaVersion)
	}
	if s.Skipped > 0 {
		p.Linef("Time has been advanced by %v.", s.Skipped)
	}
	p.Linef("")
	p.Row("NODE", "ADDRESS", "BROKER", "RAFT VOTER")
	for _, n := range s.Nodes {
		p.Row(fmt.Sprint(n.ID), cmp.Or(n.Address, "-"), brokerState(&n), cmp.Or(string(n.Voter), "-"))
	}
	for _, problem := range s.Problems {
		p.Linef("")
		p.Linef("Warning: %s.", problem)
	}
	if len(s.Faults) > 0 || s.Chaos {
		p.Linef("")
	}
	for _, f := range s.Faults {
		p.Linef("Fault %d is in force: it %s. minikafka fault clear removes it.", f.ID, f.Describe())
	}
	if s.Chaos {
		p.Linef("Chaos is on. minikafka chaos stop ends it.")
	}
}

func brokerState(n *api.NodeStatus) string {
	if n.Fenced {
		return string(n.Broker) + ", fenced"
	}
	return cmp.Or(string(n.Broker), "-")
}

func printPartitionStatuses(p *console.Printer, partitions []api.PartitionStatus) {
	p.Linef("")
	if len(partitions) == 0 {
		p.Linef("There are no topics yet. Try: minikafka topic create orders")
		return
	}
	p.Row("PARTITION", "LEADER", "REPLICAS", "ISR", "MIN ISR", "HIGH WATERMARK", "LOG END", "LAG")
	troubled := map[string][]string{}
	for _, s := range partitions {
		name := fmt.Sprint(s.Topic, "-", s.Partition)
		var lags []string
		for _, id := range slices.Sorted(slices.Values(s.Replicas)) {
			if lag, isKnown := s.Lag[id]; isKnown {
				lags = append(lags, fmt.Sprintf("%d: %d", id, lag))
			} else if id != s.Leader && s.Leader >= 0 {
				lags = append(lags, fmt.Sprintf("%d: unknown", id))
			}
		}
		p.Row(name, known(int64(s.Leader)), ids(s.Replicas), ids(s.ISR), fmt.Sprint(s.MinISR),
			known(s.HighWatermark), known(s.EndOffset), cmp.Or(strings.Join(lags, ", "), "-"))
		if s.Problem != "" {
			troubled[s.Problem] = append(troubled[s.Problem], name)
		}
	}
	for _, problem := range slices.Sorted(maps.Keys(troubled)) {
		p.Linef("")
		if names := troubled[problem]; len(names) == 1 {
			p.Linef("%s: %s.", names[0], problem)
		} else {
			p.Linef("%s and %d more: %s.", names[0], len(names)-1, problem)
		}
	}
}

func known(n int64) string {
	if n < 0 {
		return "-"
	}
	return fmt.Sprint(n)
}

func ids(nodes []int32) string {
	return cmp.Or(strings.ReplaceAll(strings.Trim(fmt.Sprint(nodes), "[]"), " ", ","), "-")
}
