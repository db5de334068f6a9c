package page

import (
	"net/http"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
)

type clusterPage struct {
	frame
	Disk                api.DiskReport // Empty while no broker runs.
	AwaitingUnlinkBytes int64
	Incomplete          bool   // The sizes lack some broker.
	Filter              string // Part of the names of the topics that are listed.
	Topics              Paged[api.TopicDisk]
	Troubled            Paged[partitionRow]
	Events              []Event
}

func (clusterPage) Heading() (template, title string) { return "cluster", "Cluster" }

func (s *site) clusterPage(r *http.Request) (Content, error) {
	const eventsShown, troubledShown, topicsShown = 40, 6, 20
	p := clusterPage{frame: s.frame(r.Context()), Incomplete: true, Filter: strings.TrimSpace(r.URL.Query().Get("name"))}
	p.Events = s.events(r.Context(), "", eventsShown)
	if disk, err := s.Inspector.Disk(r.Context()); err == nil {
		p.Disk = *disk
		p.Incomplete = len(disk.SilentNodes) > 0
	}
	var topics []api.TopicDisk
	for _, t := range p.Disk.Topics {
		p.AwaitingUnlinkBytes += t.AwaitingUnlinkBytes
		if strings.Contains(t.Topic, p.Filter) {
			topics = append(topics, t)
		}
	}
	var troubled []partitionRow
	for _, status := range p.Partitions {
		if row := (partitionRow{PartitionStatus: status}); row.Trouble() != "" {
			troubled = append(troubled, row)
		}
	}
	slices.SortStableFunc(troubled, func(a, b partitionRow) int { return a.rank() - b.rank() })
	p.Troubled = Paginate(troubled, troubledShown, r.URL.Query(), "trouble")
	p.Topics = Paginate(topics, topicsShown, r.URL.Query(), "topics")
	return p, nil
}

// rank puts the worst first, and among equals the user's own topics.
func (p partitionRow) rank() int {
	rank := 2 * slices.Index([]string{offline, underMinISR, refusingWrites, underReplicated, unknown}, p.Trouble())
	if metadata.IsInternal(p.Topic) {
		rank++
	}
	return rank
}

// DiskOf is nil for a node that did not answer.
func (p clusterPage) DiskOf(id int32) *api.NodeDisk {
	if i := slices.IndexFunc(p.Disk.Nodes, func(n api.NodeDisk) bool { return n.Node == id }); i >= 0 {
		return &p.Disk.Nodes[i]
	}
	return nil
}
