// Package records lets package reading pick records out of another cluster, as it does of our own. It asks for offsets
// and batches by plain requests, so it joins no group and keeps no session.
package records

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/schemas"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/refusal"
)

const (
	// pollInterval is how often a read that waits asks where the partitions end.
	pollInterval = 250 * time.Millisecond
	// lastFetchByName is the newest Fetch that needs no id of its topic. Older clusters have none.
	lastFetchByName = 12
	// unled stands for metadata.NoLeader, for which package reading would send the user to our own status.
	unled = -2
)

// Source is a reading.Source. It is safe for concurrent use, with one read of a topic at a time.
type Source struct {
	cluster *foreign.Cluster
	client  *kgo.Client
	schemas *schemas.Decoders // Nil without a registry.
	tails   sync.Map          // The *tail of each partitionName.
}

// NewSource returns a source for the caller to close.
func NewSource(cluster *foreign.Cluster) (*Source, error) {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Fetch.Int16(), lastFetchByName)
	client, err := cluster.NewClient(kgo.MaxVersions(versions))
	s := &Source{cluster: cluster, client: client}
	if cluster.Registry != nil {
		s.schemas = schemas.NewDecoders(cluster.Registry)
	}
	return s, err
}

// Close ends the source's connections.
func (s *Source) Close() { s.client.Close() }

// Topic implements reading.Source.
func (s *Source) Topic(ctx context.Context, name string) (*metadata.Topic, error) {
	if err := metadata.CheckTopicName(name); err != nil {
		return nil, err
	}
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}}
	answer, err := request.RequestWith(ctx, s.client)
	if err != nil {
		return nil, s.cluster.Explain(err)
	}
	if len(answer.Topics) != 1 {
		return nil, fmt.Errorf("the cluster described %d topics for the name %s", len(answer.Topics), name)
	}
	found := answer.Topics[0]
	switch err := kerr.ErrorForCode(found.ErrorCode); {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return nil, refusal.NotFoundf("there is no topic %q in that cluster", name)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return nil, fmt.Errorf("%w Describe on the topic %s", reading.ErrDenied, name)
	case err != nil:
		return nil, fmt.Errorf("cannot describe the topic %s: %w", name, err)
	}
	t := &metadata.Topic{Name: name, ID: found.TopicID, Partitions: make([]metadata.Partition, len(found.Partitions))}
	for _, p := range found.Partitions {
		if err := refusal.CheckPartition(t, p.Partition); err != nil {
			return nil, fmt.Errorf("the cluster's description of %s has gaps: %w", name, err)
		}
		t.Partitions[p.Partition].Leader = p.Leader
		if p.Leader < 0 {
			t.Partitions[p.Partition].Leader = unled
		}
	}
	return t, nil
}

var errNoLeader = errors.New("it has no leader")

// ListOffsets implements reading.Source. The client follows a leader that has moved.
func (s *Source) ListOffsets(ctx context.Context, leader int32, request *kmsg.ListOffsetsRequest,
) (*kmsg.ListOffsetsResponse, error) {
	if leader == unled {
		return nil, errNoLeader
	}
	request.TimeoutMillis = int32(patience.Milliseconds()) // For a lookup in tiered storage.
	answer, err := request.RequestWith(ctx, s.client)
	return answer, s.cluster.Explain(err)
}

// Until implements reading.Source.
func (s *Source) Until(ctx context.Context, _ string, done func() bool) bool {
	for !done() {
		if !clock.Sleep(ctx, pollInterval) {
			return false
		}
	}
	return true
}

// StampAged implements reading.Source.
func (s *Source) StampAged(_ string, age time.Duration) int64 {
	return max(time.Now().Add(-age).UnixMilli(), 0)
}

// Decoder implements reading.Source.
func (s *Source) Decoder(ctx context.Context, topic string) (func(*api.Record), error) {
	if s.schemas == nil {
		return nil, errors.New("--decode needs that cluster's registry; give it with --schema-registry-url")
	}
	return s.schemas.For(ctx, topic)
}
