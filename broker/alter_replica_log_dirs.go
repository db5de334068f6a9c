package broker

// AlterReplicaLogDirs, versions 1 and 2. It answers once the move has begun, and DescribeLogDirs shows how far it is.
// Unlike Kafka, it does not remember a folder for a replica that this broker has yet to get; tools ask again.

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication"
)

func (b *Broker) alterReplicaLogDirs(r *request, req *kmsg.AlterReplicaLogDirsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.AlterReplicaLogDirsResponse)
	allowed := r.may(clusterResource)
	for _, dir := range req.Dirs {
		for _, t := range dir.Topics {
			result := kmsg.AlterReplicaLogDirsResponseTopic{Topic: t.Topic}
			for _, index := range t.Partitions {
				var err error = kerr.ClusterAuthorizationFailed
				if allowed {
					err = b.moveReplica(r.view, t.Topic, index, dir.Dir)
				}
				result.Partitions = append(result.Partitions,
					kmsg.AlterReplicaLogDirsResponseTopicPartition{Partition: index, ErrorCode: protocol.Code(err)})
			}
			resp.Topics = append(resp.Topics, result)
		}
	}
	return resp
}

func (b *Broker) moveReplica(view *replication.View, topic string, index int32, dir string) error {
	if !slices.Contains(b.node.folders.Dirs(), filepath.Clean(dir)) {
		return kerr.LogDirNotFound
	}
	p, err := view.Local(view.Topics[topic], index)
	if err == nil {
		err = replication.WithCode(b.store.Move(p.Log(), dir))
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.NotLeaderForPartition) {
		return kerr.ReplicaNotAvailable
	}
	return err
}
