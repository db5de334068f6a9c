package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"
)

// adminAPIs manage topics, settings and access.
func (b *Broker) adminAPIs() []api {
	return []api{
		serve(2, 7, onTopic(kmsg.ACLOperationCreate), b.createTopics),
		serve(1, 6, onTopic(kmsg.ACLOperationDelete), b.deleteTopics),
		serve(0, 3, onTopic(kmsg.ACLOperationAlter), b.createPartitions),
		serve(0, 0, onTopic(kmsg.ACLOperationDescribe), describeTopicPartitions),
		serve(1, 5, onCluster(kmsg.ACLOperationDescribe), b.describeLogDirs),
		serve(1, 2, onCluster(kmsg.ACLOperationAlter), b.alterReplicaLogDirs),

		// These three make their check on a topic, a group or the cluster, as each resource calls for.
		serve(1, 4, onTopic(kmsg.ACLOperationDescribeConfigs), b.describeConfigs),
		serve(0, 2, onTopic(kmsg.ACLOperationAlterConfigs), b.alterConfigs),
		serve(0, 1, onTopic(kmsg.ACLOperationAlterConfigs), b.incrementalAlterConfigs),
		serve(0, 1, onCluster(kmsg.ACLOperationDescribeConfigs), listConfigResources),
		serve(0, 1, onCluster(kmsg.ACLOperationDescribeConfigs), describeClientQuotas),
		serve(0, 1, onCluster(kmsg.ACLOperationAlterConfigs), b.alterClientQuotas),

		serve(1, 3, onCluster(kmsg.ACLOperationDescribe), describeACLs),
		serve(1, 3, onCluster(kmsg.ACLOperationAlter), b.createACLs),
		serve(1, 3, onCluster(kmsg.ACLOperationAlter), b.deleteACLs),
		serve(0, 0, onCluster(kmsg.ACLOperationDescribe), describeUsers),
		serve(0, 0, onCluster(kmsg.ACLOperationAlter), b.alterUsers),

		serve(1, 3, anyone, createDelegationToken),
		serve(1, 2, anyone, renewDelegationToken),
		serve(1, 2, anyone, expireDelegationToken),
		serve(1, 3, anyone, describeDelegationToken),
	}
}

// forwardPart has the controller decide on the items of a request that have passed their own checks, if any have.
// It returns the response, which is empty after an error.
func forwardPart[Resp kmsg.Response](
	b *Broker, r *request, req kmsg.Request, items int, timeoutMs int32,
) (Resp, error) {
	if items == 0 {
		return req.ResponseKind().(Resp), nil
	}
	ctx, cancel := r.within(timeoutMs)
	defer cancel()
	resp, err := b.member.Forward(ctx, req)
	if err != nil {
		resp = req.ResponseKind()
	}
	return resp.(Resp), err
}

// divide splits items into those that pass a check and those that do not.
func divide[T any](items []T, passes func(T) bool) (passed, failed []T) {
	for _, item := range items {
		if passes(item) {
			passed = append(passed, item)
		} else {
			failed = append(failed, item)
		}
	}
	return passed, failed
}
