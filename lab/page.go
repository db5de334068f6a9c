package lab

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/lab/internal/feed"
	"github.com/minikafka/minikafka/lab/internal/page"
)

// rowsPerPage is how much of a long table a page shows.
const rowsPerPage = 50

// pageRoutes are for people and for Prometheus, and are no part of the HTTP API.
func (c *Cluster) pageRoutes() []route {
	site := page.NewSite()
	return []route{
		{"GET /{$}", site.Serve(c.clusterPage)},
		{"GET /topics/{topic}", site.Serve(c.topicPage)},
		{"GET /topics/{topic}/{partition}", site.Serve(c.partitionPage)},
		{"GET /groups", site.Serve(c.groupsPage)},
		{"GET /groups/{group...}", site.Serve(c.groupPage)},
		{"GET /assets/{file}", page.Assets()},
		{"GET /metrics", http.HandlerFunc(c.serveMetrics)},
	}
}

// bench is what every page knows: the cluster's status, and what its buttons and commands need.
type bench struct {
	*Status
	Bootstrap string
	HTTP      string // What the commands need in MINIKAFKA_HTTP, if anything.
	NoVerbs   error  // Why the lab's verbs cannot be used.
}

func (c *Cluster) bench(ctx context.Context) bench {
	b := bench{Status: c.Status(ctx), Bootstrap: c.Addrs()[0], NoVerbs: c.checkWhole("a button")}
	if address := strings.TrimPrefix(c.URL(), "http://"); address != config.Defaults().Broker().HTTPListener {
		b.HTTP = address
	}
	return b
}

// nodeButton is a verb that makes sense in a node's present state.
type nodeButton struct {
	Verb string
	Node int32
}

// ButtonsFor lists what can be done to a node.
func (b bench) ButtonsFor(id int32) (buttons []nodeButton) {
	i := slices.IndexFunc(b.Nodes, func(n NodeStatus) bool { return n.ID == id })
	if i < 0 || b.NoVerbs != nil {
		return nil
	}
	verbs := map[State][]string{
		Running: {"kill", "pause", "isolate"}, Stopped: {"start"},
		Paused: {"kill", "resume"}, Isolated: {"kill", "heal"}, Lagging: {"kill", "heal"},
	}
	for _, verb := range verbs[b.Nodes[i].Broker] {
		if verb != "isolate" || len(b.Nodes) > 1 {
			buttons = append(buttons, nodeButton{verb, id})
		}
	}
	return buttons
}

// partitionsOf relies on the order of a Status: by topic, and then by number.
func (s *Status) partitionsOf(topic string) []PartitionStatus {
	first, _ := slices.BinarySearchFunc(s.Partitions, topic, func(p PartitionStatus, name string) int {
		return strings.Compare(p.Topic, name)
	})
	count, _ := slices.BinarySearchFunc(s.Partitions[first:], topic, func(p PartitionStatus, name string) int {
		return map[bool]int{true: -1, false: 1}[p.Topic == name]
	})
	return s.Partitions[first : first+count]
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
	PartitionStatus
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

// eventsInquiry is answered for a whole process, as its nodes share one feed.
func (c *Cluster) eventsInquiry() inquiry[struct{}, []feed.Event] {
	answer := func(context.Context, *broker.Broker, struct{}) ([]feed.Event, error) { return c.feed.Events(), nil }
	return inquiry[struct{}, []feed.Event]{"events", answer}
}

// events are those of every broker's process, oldest first.
func (c *Cluster) events(ctx context.Context) []feed.Event {
	via, err := c.informant()
	if err != nil || len(c.nodes) > 1 {
		return c.feed.Events()
	}
	answers, _ := c.eventsInquiry().gather(ctx, c, via, struct{}{}) // The page shows which nodes are silent.
	return slices.SortedStableFunc(slices.Values(slices.Concat(answers...)), func(a, b feed.Event) int {
		return a.At.Compare(b.At)
	})
}
