// Package inspect gathers what the brokers know, and makes the reports that the subcommands, the page and the metrics
// all show. Each report has a file, with the question that every broker answers and the code that joins the answers.
//
//   - A report changes nothing, and covers the whole cluster, also with one process per node.
//   - A broker that does not answer is named in the report. Its part is left out, and never shown as zero.
package inspect

import (
	"log/slog"

	"github.com/minikafka/minikafka/lab/internal/nodes"
)

// Inspector makes reports. It is safe for concurrent use.
type Inspector struct {
	nodes  *nodes.Set
	feed   *Feed
	heard  heardEvents
	logger *slog.Logger
}

// New reports on the cluster that a set of nodes belongs to. The feed is that of their log.
func New(set *nodes.Set, events *Feed, logger *slog.Logger) *Inspector {
	return &Inspector{nodes: set, feed: events, logger: logger}
}
