package txn

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/clock"
)

const (
	markerRequestVersion = 2
	// markerTimeout bounds one attempt, so that a silent leader does not keep us from trying its successor.
	markerTimeout   = 2 * time.Second
	minRetryBackoff = 5 * time.Millisecond
	maxRetryBackoff = 250 * time.Millisecond
)

// writeMarkers starts the second phase of a transaction whose Prepare record has been appended.
func (m *machine) writeMarkers(t transaction) {
	ended := make(chan struct{})
	m.ending[t.id] = ended
	m.env.Go(func(ctx context.Context) {
		defer close(ended)
		remaining := t.partitions
		retry(ctx, func() bool { return m.env.AwaitReplicated(ctx) == nil })
		retry(ctx, func() bool {
			remaining = m.sendMarkers(ctx, t, remaining)
			return len(remaining) == 0
		})
		retry(ctx, func() bool { return m.env.Run(func() { m.propose(t.completed()) }) == nil })
	})
}

// retry repeats an attempt until it succeeds or ctx ends.
func retry(ctx context.Context, attempt func() bool) {
	for pause := time.Duration(0); clock.Sleep(ctx, pause) && !attempt(); {
		pause = min(max(2*pause, minRetryBackoff), maxRetryBackoff)
	}
}

// sendMarkers makes one attempt at each leader, and returns the partitions that still need their marker.
func (m *machine) sendMarkers(ctx context.Context, t transaction, partitions []Partition) []Partition {
	ctx, cancel := context.WithTimeout(ctx, markerTimeout)
	defer cancel()
	var remaining []Partition
	byLeader := map[int32][]Partition{}
	for _, p := range partitions {
		switch leader, exists := m.Cluster.Leader(p.Topic, p.Index); {
		case !exists:
		case leader < 0:
			remaining = append(remaining, p)
		default:
			byLeader[leader] = append(byLeader[leader], p)
		}
	}
	var mu sync.Mutex
	var senders sync.WaitGroup
	for leader, led := range byLeader {
		senders.Go(func() {
			failed := m.sendMarkersTo(ctx, leader, t, led)
			mu.Lock()
			defer mu.Unlock()
			remaining = append(remaining, failed...)
		})
	}
	senders.Wait()
	slices.SortFunc(remaining, comparePartitions)
	return remaining
}

func (m *machine) sendMarkersTo(ctx context.Context, leader int32, t transaction, partitions []Partition) []Partition {
	resp, err := m.Cluster.WriteMarkers(ctx, leader, &kmsg.WriteTxnMarkersRequest{
		Version: markerRequestVersion,
		Markers: []kmsg.WriteTxnMarkersRequestMarker{{
			ProducerID: t.producer.ID, ProducerEpoch: t.producer.Epoch, Committed: t.state == prepareCommit,
			CoordinatorEpoch: m.env.Lease().LeaderEpoch, TransactionVersion: int8(t.version),
			Topics: byTopic(partitions, func(topic string, indexes []int32) kmsg.WriteTxnMarkersRequestMarkerTopic {
				return kmsg.WriteTxnMarkersRequestMarkerTopic{Topic: topic, Partitions: indexes}
			}),
		}},
	})
	if err != nil {
		return partitions
	}
	done := map[Partition]bool{}
	for _, marker := range resp.Markers {
		for _, topic := range marker.Topics {
			for _, p := range topic.Partitions {
				// A partition that knows a later epoch has seen this transaction end already.
				done[Partition{topic.Topic, p.Partition}] = p.ErrorCode == 0 || p.ErrorCode == kerr.InvalidProducerEpoch.Code
			}
		}
	}
	return slices.DeleteFunc(partitions, func(p Partition) bool { return done[p] })
}
