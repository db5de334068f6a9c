package controller

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// alterPartitionReassignments adds the new replicas first. The old ones go when those are in sync (KIP-455).
func (d *Decision) alterPartitionReassignments(req *kmsg.AlterPartitionAssignmentsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.AlterPartitionAssignmentsResponse)
	resp.AllowReplicationFactorChange = req.AllowReplicationFactorChange
	resp.Topics = slices.Grow(resp.Topics, len(req.Topics))
	for _, t := range req.Topics {
		result := kmsg.AlterPartitionAssignmentsResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			r, err := d.reviseByName(t.Topic, p.Partition)
			switch {
			case err != nil:
			case p.Replicas == nil:
				err = r.cancelReassignment()
			default:
				err = r.reassign(p.Replicas, req.AllowReplicationFactorChange)
			}
			result.Partitions = append(result.Partitions, kmsg.AlterPartitionAssignmentsResponseTopicPartition{
				Partition: p.Partition, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
			})
		}
		resp.Topics = append(resp.Topics, result)
	}
	return resp
}

// checkAssignment refuses a list of replicas that a user gave, unless it names different registered brokers.
func (d *Decision) checkAssignment(replicas []int32) error {
	if len(replicas) == 0 {
		return protocol.Errorf(kerr.InvalidReplicaAssignment, "the assignment names no broker")
	}
	for i, id := range replicas {
		if d.Brokers[id] == nil {
			return protocol.Errorf(kerr.InvalidReplicaAssignment, "the assignment names broker %d, which is not registered", id)
		}
		if slices.Contains(replicas[:i], id) {
			return protocol.Errorf(kerr.InvalidReplicaAssignment, "the assignment names broker %d twice", id)
		}
	}
	return nil
}

func (r *revision) reassign(target []int32, mayResize bool) error {
	if err := r.d.checkAssignment(target); err != nil {
		return err
	}
	if current := len(r.Replicas) - len(r.Removing); !mayResize && len(target) != current {
		return protocol.Errorf(kerr.InvalidReplicationFactor,
			"the replication factor would change from %d to %d, which the request forbids", current, len(target))
	}
	// A replica that an earlier target added stays in Adding, so that a cancellation returns to the first assignment.
	r.Adding = slices.Concat(r.Adding, without(target, r.Replicas...))
	r.Removing = without(r.Replicas, target...)
	r.Replicas = slices.Concat(target, r.Removing)
	r.Former = without(r.Former, target...)
	r.commit(fmt.Sprintf("it is being reassigned to %v", target))
	return nil
}

func (r *revision) cancelReassignment() error {
	if !r.Reassigning() {
		return protocol.Errorf(kerr.NoReassignmentInProgress, "the partition is not being reassigned")
	}
	original := without(r.Replicas, r.Adding...)
	complete := slices.Concat(r.ISR, r.Eligible)
	if len(within(complete, original)) == 0 && !r.Orphaned() &&
		!r.d.layers().Topic(r.topic.Configs).UncleanLeaderElection {
		return protocol.Errorf(kerr.InvalidReplicaAssignment,
			"only the new replicas %v hold every committed record; wait for one of %v to catch up", complete, original)
	}
	r.endReassignment(original)
	r.commit("its reassignment was cancelled")
	return nil
}

// finishReassignment drops the old replicas once the target can take writes without them.
func (r *revision) finishReassignment() bool {
	if !r.Reassigning() {
		return false
	}
	target := without(r.Replicas, r.Removing...)
	catchingUp := without(within(r.Adding, target), r.ISR...)
	if len(catchingUp) > 0 || len(within(r.ISR, target)) < min(r.topic.MinISR, len(target)) {
		return false
	}
	r.endReassignment(target)
	return true
}

func (r *revision) endReassignment(replicas []int32) {
	r.noteFormer(replicas)
	r.Replicas, r.Adding, r.Removing = replicas, nil, nil
	r.setISR(within(r.ISR, replicas))
	r.Eligible, r.Offline = within(r.Eligible, replicas), within(r.Offline, replicas)
	r.Left = within(r.Left, replicas)
	r.LogEnds = slices.DeleteFunc(slices.Clone(r.LogEnds), func(e metadata.LogEnd) bool {
		return !slices.Contains(replicas, e.Replica)
	})
}
