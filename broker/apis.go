package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// dataAPIs move records, and tell clients where to send them.
func (b *Broker) dataAPIs() []api {
	return []api{
		serve(0, 13, onTopic(kmsg.ACLOperationDescribe), b.metadata),
		serveOutcome(0, 13, onTopic(kmsg.ACLOperationWrite), b.produce),
		serveOutcome(4, 18, onTopic(kmsg.ACLOperationRead), b.fetch),
		serve(1, 11, onTopic(kmsg.ACLOperationDescribe), b.listOffsets),
		serve(2, 4, onTopic(kmsg.ACLOperationDescribe), b.offsetForLeaderEpoch),
		serve(0, 2, onTopic(kmsg.ACLOperationDelete), b.deleteRecords),
	}
}

// clusterAPIs describe the nodes, and move leaders and replicas among them.
func (b *Broker) clusterAPIs() []api {
	return []api{
		serve(0, 2, anyone, b.describeCluster),
		serve(0, 2, onCluster(kmsg.ACLOperationDescribe), b.describeQuorum),
		serve(0, 2, onCluster(kmsg.ACLOperationAlter), b.electLeaders),
		serve(0, 1, onCluster(kmsg.ACLOperationAlter), b.alterPartitionReassignments),
		serve(0, 0, onCluster(kmsg.ACLOperationDescribe), b.listPartitionReassignments),
		serve(0, 0, onCluster(kmsg.ACLOperationAlter), b.unregisterBroker),
		serve(0, 2, onCluster(kmsg.ACLOperationAlter), updateFeatures),
		serve(0, 1, onCluster(kmsg.ACLOperationAlter), addRaftVoter),
		serve(0, 0, onCluster(kmsg.ACLOperationAlter), removeRaftVoter),
		serve(0, 0, onCluster(kmsg.ACLOperationAlter), unregisterController),
		servePrivate(protocol.KeyReport, b.report),
	}
}
