// Package client manages topics, and writes and reads records, with the requests that any Kafka client would send.
package client

import (
	"context"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/inspect"
	"github.com/minikafka/minikafka/protocol/record"
)

// adminTimeoutMs is how long a request waits for a controller or for replicas.
const adminTimeoutMs = 10_000

// Cluster is what a Client needs of the nodes.
type Cluster interface {
	// Metadata is the newest that is known, even if no broker runs.
	Metadata() *metadata.Image
	// View is the metadata and the settings of a broker that serves.
	View() (*metadata.Image, *config.Layers, error)
	// Send gives a request to the broker with an id, or to any if the id is negative.
	Send(ctx context.Context, id int32, req kmsg.Request) (kmsg.Response, error)
	// Read returns a partition's committed batches from an offset on, up to about maxBytes.
	Read(ctx context.Context, topic string, index int32, from record.Offset, maxBytes int) ([]byte, error)
	// Change runs do while no other verb does, and then waits until every node has reacted.
	Change(ctx context.Context, do func(context.Context) error) error
	// ForceRebalance evicts some members of a group, or none, and rebalances the rest.
	ForceRebalance(ctx context.Context, group string, evict []string) error
	// Clock tells ages with the time that was skipped.
	Clock() clock.Clock
	// AwaitBrokersFor returns once a topic's replicas have enough brokers, if more may yet come.
	AwaitBrokersFor(ctx context.Context, t api.Topic) error
}

// Logs is what a Client needs to know of the partitions, and Kafka's protocol does not tell.
type Logs interface {
	// Uncommitted asks one broker for the aborted and the open transactions that overlap a run of offsets.
	Uncommitted(ctx context.Context, node int32, r inspect.OffsetRange) (inspect.Transactions, error)
	// Until calls done, and again after each change to a topic, until it returns true or ctx ends.
	Until(ctx context.Context, topic string, done func() bool) bool
}

// Schemas converts between JSON and records that are framed with a schema's id.
type Schemas interface {
	Decoder(ctx context.Context, topic string) (func(*api.Record), error)
	Encode(ctx context.Context, topic string, o api.ProduceOptions, records []api.Record) ([]api.Record, error)
}

// Client is safe for concurrent use.
type Client struct {
	// Schemas must be set before a selection or a write asks for it.
	Schemas Schemas

	cluster Cluster
	logs    Logs
	keyless atomic.Uint32 // How many records without a key Produce has placed.
}

// New holds no connection, so a Client needs no closing.
func New(cluster Cluster, logs Logs) *Client { return &Client{cluster: cluster, logs: logs} }

// Rewind makes the next record without a key go to partition 0, as the first did.
func (c *Client) Rewind() { c.keyless.Store(0) }

// admin gives a request to any broker, at the newest version.
func admin[Resp kmsg.Response](ctx context.Context, c *Client, req kmsg.Request) (resp Resp, err error) {
	req.SetVersion(req.MaxVersion())
	answer, err := c.cluster.Send(ctx, -1, req)
	if err != nil {
		return resp, err
	}
	return answer.(Resp), nil
}

// topic finds a topic with its settings, as a broker that serves knows them.
func (c *Client) topic(name string) (*metadata.Topic, *config.Topic, error) {
	image, layers, err := c.cluster.View()
	if err != nil {
		return nil, nil, err
	}
	t, err := refusal.FindTopic(image, name)
	if err != nil {
		return nil, nil, err
	}
	return t, layers.Topic(t.Configs), nil
}
