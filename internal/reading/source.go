// Package reading picks records out of a topic: where to begin, which match, in what order, and where to go on later.
// The lab reads its own nodes with it, and the subcommands read other clusters.
//
//   - A read belongs to no group, and changes nothing.
//   - It holds one fetch and one decoded batch of each partition that it is in, however long the topic is.
package reading

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
)

// Source is a cluster, as far as a read needs it.
type Source interface {
	// Topic has at least the name, the id and the leaders. A missing one is refusal.ErrNotFound.
	Topic(ctx context.Context, name string) (*metadata.Topic, error)
	// ListOffsets asks a leader about partitions of one topic.
	ListOffsets(ctx context.Context, leader int32, req *kmsg.ListOffsetsRequest) (*kmsg.ListOffsetsResponse, error)
	// Fetch returns a partition's batches from the start of a span on, up to about maxBytes.
	Fetch(ctx context.Context, t *metadata.Topic, from Span, maxBytes int) (Fetched, error)
	// Until calls done, and again whenever a topic may have changed, until it returns true or ctx ends.
	Until(ctx context.Context, topic string, done func() bool) bool
	// StampAged is the earliest timestamp of a record that is no older than an age.
	StampAged(topic string, age time.Duration) int64
	// Decoder turns keys and values that name a schema into JSON.
	Decoder(ctx context.Context, topic string) (func(*api.Record), error)
}

// ErrDenied is in the error of a Source that no wait will mend.
var ErrDenied = errors.New("the user lacks the permission")

// Fetched is a run of batches, of which the last may be cut off.
type Fetched struct {
	Batches []byte
	// Fate says what became of the transaction of one of them.
	Fate func(record.Batch) (aborted, open bool)
}

// LeaderOf refuses a partition that has no leader.
func LeaderOf(t *metadata.Topic, index int32) (int32, error) {
	if leader := t.Partitions[index].Leader; leader != metadata.NoLeader {
		return leader, nil
	}
	return metadata.NoLeader, refusal.Conflictf("%s-%d has no leader; minikafka status says why", t.Name, index)
}
