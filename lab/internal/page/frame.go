package page

import (
	"context"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/lab/internal/api"
)

// rowsPerPage is how much of a long table a page shows.
const rowsPerPage = 50

// frame is what every page knows: the cluster's status, and what its buttons and commands need.
type frame struct {
	*api.Status
	Bootstrap string
	HTTP      string // What the commands need in MINIKAFKA_HTTP, if anything.
	NoVerbs   error  // Why the lab's verbs cannot be used.
}

func (s *site) frame(ctx context.Context) frame {
	f := frame{Status: s.reports.Status(ctx), Bootstrap: s.nodes.Addrs()[0], NoVerbs: s.nodes.CheckOneProcess("a button")}
	if address := strings.TrimPrefix(s.url, "http://"); address != config.Defaults().Broker().HTTPListener {
		f.HTTP = address
	}
	return f
}

// nodeButton is a verb that makes sense in a node's present state.
type nodeButton struct {
	Verb string
	Node int32
}

// ButtonsFor lists what can be done to a node.
func (f frame) ButtonsFor(id int32) (buttons []nodeButton) {
	i := slices.IndexFunc(f.Nodes, func(n api.NodeStatus) bool { return n.ID == id })
	if i < 0 || f.NoVerbs != nil {
		return nil
	}
	verbs := map[api.State][]string{
		api.Running: {"kill", "pause", "isolate"}, api.Stopped: {"start"},
		api.Paused: {"kill", "resume"}, api.Isolated: {"kill", "heal"}, api.Lagging: {"kill", "heal"},
	}
	for _, verb := range verbs[f.Nodes[i].Broker] {
		if verb != "isolate" || len(f.Nodes) > 1 {
			buttons = append(buttons, nodeButton{verb, id})
		}
	}
	return buttons
}

// The ways in which a partition can be unwell.
const (
	offline         = "offline"
	underMinISR     = "under min ISR"
	refusingWrites  = "refusing writes"
	underReplicated = "under-replicated"
)

// partitionRow is a partition in a table.
type partitionRow struct {
	api.PartitionStatus
	SizeBytes int64
}

// Trouble is the worst that is wrong with the partition, if anything is.
func (p partitionRow) Trouble() string {
	switch {
	case p.EndOffset < 0:
		return offline
	case len(p.ISR) < p.MinISR:
		return underMinISR
	case p.Problem != "":
		return refusingWrites
	case len(p.ISR) < len(p.Replicas):
		return underReplicated
	}
	return ""
}
