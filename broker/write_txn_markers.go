package broker

// WriteTxnMarkers, versions 1 and 2. Coordinators send it, and so does an operator who aborts a hanging transaction.

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication"
)

func (b *Broker) writeTxnMarkers(r *request, req *kmsg.WriteTxnMarkersRequest) kmsg.Response {
	ctx, cancel := r.within(0)
	defer cancel()
	allowed := r.may(clusterResource) || r.allowed(onCluster(kmsg.ACLOperationAlter), clusterResource)
	resp := &kmsg.WriteTxnMarkersResponse{Version: req.Version}
	var waiting []func() // All are written before any is waited for, so they replicate together.
	for _, m := range req.Markers {
		marker := shard.Batch{
			Producer: &shard.Producer{ID: m.ProducerID, Epoch: m.ProducerEpoch},
			Marker: &shard.Marker{
				Commit: m.Committed, CoordinatorEpoch: m.CoordinatorEpoch, TransactionVersion: m.TransactionVersion,
			},
		}
		written := kmsg.WriteTxnMarkersResponseMarker{ProducerID: m.ProducerID}
		for _, t := range m.Topics {
			outcomes := make([]kmsg.WriteTxnMarkersResponseMarkerTopicPartition, len(t.Partitions))
			for i, index := range t.Partitions {
				outcomes[i].Partition, outcomes[i].ErrorCode = index, kerr.ClusterAuthorizationFailed.Code
				if allowed {
					finish := b.writeMarker(ctx, r.view, t.Topic, index, marker)
					waiting = append(waiting, func() { outcomes[i].ErrorCode = protocol.Code(finish()) })
				}
			}
			written.Topics = append(written.Topics,
				kmsg.WriteTxnMarkersResponseMarkerTopic{Topic: t.Topic, Partitions: outcomes})
		}
		resp.Markers = append(resp.Markers, written)
	}
	for _, wait := range waiting {
		wait()
	}
	return resp
}

// writeMarker starts to write one marker. finish waits until it is replicated.
func (b *Broker) writeMarker(
	ctx context.Context, view *replication.View, topic string, index int32, marker shard.Batch,
) (finish func() error) {
	partition, err := view.Local(view.Topics[topic], index)
	if err != nil {
		return func() error { return err }
	}
	if topic == metadata.OffsetsTopic { // The group coordinator is the only writer of its partitions.
		return func() error {
			err := b.coordinators.groups.WriteMarker(ctx, index, *marker.Producer, *marker.Marker)
			if kerr.IsRetriable(err) {
				return kerr.NotLeaderForPartition
			}
			return err
		}
	}
	receipt, err := partition.Append(coordinatorWrite(marker, replication.AnyEpoch, b.clock.Now()))
	return func() error {
		if err != nil {
			return err
		}
		return partition.AwaitCommit(ctx, receipt.LeaderEpoch, receipt.NextOffset)
	}
}
