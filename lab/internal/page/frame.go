package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

// rowsPerPage is how much of a long table a page shows.
const rowsPerPage = 50

// frame is what every page knows: the cluster's status, and what its buttons and commands need.
type frame struct {
	*api.Status
	site    *site
	Live    []string // The addresses of the brokers that serve.
	HTTP    string   // What the commands need in MINIKAFKA_HTTP, if anything.
	NoVerbs error    // Why the lab's verbs cannot be used.
}

func (s *site) frame(ctx context.Context) frame {
	f := frame{Status: s.Inspector.Status(ctx), site: s, NoVerbs: s.Nodes.CheckOneProcess("a button")}
	if address := strings.TrimPrefix(s.URL, "http://"); address != config.Defaults().Broker().HTTPListener {
		f.HTTP = address
	}
	own := s.Nodes.IDs()
	addrs := s.Nodes.Addrs()
	for _, n := range f.Nodes {
		if i := slices.Index(own, n.ID); i >= 0 {
			n.Address = addrs[i]
		}
		if n.Broker == api.Running || n.Broker == api.Lagging {
			f.Live = append(f.Live, n.Address)
		}
	}
	return f
}

// Bootstrap is for a command. With no broker serving, it names those of this process, which may come back.
func (f frame) Bootstrap() string {
	return cmp.Or(strings.Join(f.Live, ","), strings.Join(f.site.Nodes.Addrs(), ","))
}

func (f frame) brokerState(id int32) api.State {
	if i := slices.IndexFunc(f.Nodes, func(n api.NodeStatus) bool { return n.ID == id }); i >= 0 {
		return f.Nodes[i].Broker
	}
	return api.Unknown
}

// ButtonsFor lists what can be done to a node. A verb and the one that undoes it are the same button.
func (f frame) ButtonsFor(id int32) (buttons []button) {
	verbs := map[api.State][]string{
		api.Running: {"kill", "pause", "isolate"}, api.Stopped: {"start"},
		api.Paused: {"kill", "resume"}, api.Isolated: {"kill", "", "heal"}, api.Lagging: {"kill", "", "heal"},
	}
	for i, verb := range verbs[f.brokerState(id)] {
		if f.NoVerbs == nil && verb != "" && (verb != "isolate" || len(f.Nodes) > 1) {
			place := fmt.Sprint([]string{"power-", "pause-", "network-"}[i], id)
			buttons = append(buttons, f.Button(place, verb, "node", "node", fmt.Sprint(id), "verb", verb))
		}
	}
	return buttons
}

func (f frame) findPartition(topic, number string) (none api.PartitionStatus, _ error) {
	if _, err := refusal.FindTopic(f.site.Nodes.Metadata(), topic); err != nil {
		return none, err
	}
	partitions := inspect.PartitionsOf(f.Status, topic)
	index, err := strconv.Atoi(number)
	if err != nil || index < 0 || index >= len(partitions) {
		return none, refusal.NotFoundf("topic %s has no partition %s; choose from 0 to %d", topic, number, len(partitions)-1)
	}
	return partitions[index], nil
}

// Injected says what may hit the clients of a partition on purpose, or without a topic those of any.
func (f frame) Injected(topic string, partition int32) string {
	for _, fault := range f.Faults {
		elsewhere := fault.Topic != "" && fault.Topic != topic || fault.Partition != nil && *fault.Partition != partition
		if topic == "" || !elsewhere {
			return "fault in force"
		}
	}
	return when(f.Chaos, "chaos is on")
}

// The ways in which a partition can be unwell.
const (
	offline         = "offline"
	underMinISR     = "under min ISR"
	refusingWrites  = "refusing writes"
	underReplicated = "under-replicated"
	unknown         = "unknown"
)

// partitionRow is a partition in a table.
type partitionRow struct {
	api.PartitionStatus
	SizeBytes  int64
	Incomplete bool   // SizeBytes lacks a replica.
	Injected   string // What is being done to its clients on purpose, if anything.
}

// LagOf says how far a follower is behind.
func (p partitionRow) LagOf(node int32) string {
	if lag, known := p.Lag[node]; known {
		return fmt.Sprint("lag ", lag)
	}
	return "lag unknown"
}

// Trouble is the worst that is wrong with the partition, if anything is.
func (p partitionRow) Trouble() string {
	switch {
	case strings.HasPrefix(p.Problem, offline):
		return offline
	case len(p.ISR) < p.MinISR:
		return underMinISR
	case p.Problem != "":
		return refusingWrites
	case len(p.ISR) < len(p.Replicas):
		return underReplicated
	case p.EndOffset < 0: // A node that is only a controller asks no leader.
		return unknown
	}
	return ""
}
