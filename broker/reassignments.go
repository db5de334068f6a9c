package broker

// AlterPartitionReassignments, versions 0 and 1, and ListPartitionReassignments, version 0.
// Replicas move at full speed: the throttle settings are stored, and have no effect.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) alterPartitionReassignments(r *request, req *kmsg.AlterPartitionAssignmentsRequest) kmsg.Response {
	resp, err := b.forward(r, req, req.TimeoutMillis)
	if err != nil {
		return &kmsg.AlterPartitionAssignmentsResponse{
			Version: req.Version, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		}
	}
	return resp
}

func (b *Broker) listPartitionReassignments(r *request, req *kmsg.ListPartitionReassignmentsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.ListPartitionReassignmentsResponse)
	if !r.may(clusterResource) {
		resp.ErrorCode = kerr.ClusterAuthorizationFailed.Code
		return resp
	}
	asked := map[partitionKey]bool{}
	for _, t := range req.Topics {
		for _, index := range t.Partitions {
			asked[partitionKey{topic: t.Topic, index: index}] = true
		}
	}
	for _, t := range r.view.SortedTopics() {
		moving := kmsg.ListPartitionReassignmentsResponseTopic{Topic: t.Name}
		for i, p := range t.Partitions {
			if p.Reassigning() && (req.Topics == nil || asked[partitionKey{topic: t.Name, index: int32(i)}]) {
				moving.Partitions = append(moving.Partitions, kmsg.ListPartitionReassignmentsResponseTopicPartition{
					Partition: int32(i), Replicas: p.Replicas, AddingReplicas: p.Adding, RemovingReplicas: p.Removing,
				})
			}
		}
		if len(moving.Partitions) > 0 {
			resp.Topics = append(resp.Topics, moving)
		}
	}
	return resp
}
