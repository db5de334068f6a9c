package broker

// DescribeLogDirs, versions 1 to 5. A replica that is being moved shows in its new folder too, as a future one.

import (
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/log"
)

func (b *Broker) describeLogDirs(r *request, req *kmsg.DescribeLogDirsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DescribeLogDirsResponse)
	if !r.may(clusterResource) {
		resp.ErrorCode = kerr.ClusterAuthorizationFailed.Code
		return resp
	}
	type partition struct {
		topic string
		index int32
	}
	asked := map[partition]bool{}
	for _, t := range req.Topics {
		for _, index := range t.Partitions {
			asked[partition{t.Topic, index}] = true
		}
	}
	for _, path := range b.node.folders.Dirs() {
		dir := b.describeDir(path)
		for _, l := range b.store.Logs() { // By topic, so a topic's partitions are neighbours.
			id := l.ID()
			replica, here := describeReplica(l, path)
			if !here || dir.ErrorCode != 0 || req.Topics != nil && !asked[partition{id.Topic, id.Partition}] {
				continue
			}
			r.willDescribe(1)
			if len(dir.Topics) == 0 || dir.Topics[len(dir.Topics)-1].Topic != id.Topic {
				dir.Topics = append(dir.Topics, kmsg.DescribeLogDirsResponseDirTopic{Topic: id.Topic})
			}
			topic := &dir.Topics[len(dir.Topics)-1]
			topic.Partitions = append(topic.Partitions, replica)
		}
		resp.Dirs = append(resp.Dirs, dir)
	}
	return resp
}

func describeReplica(l *log.Log, dir string) (_ kmsg.DescribeLogDirsResponseDirTopicPartition, here bool) {
	replica := kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: l.ID().Partition, Size: l.SizeBytes()}
	if target, copiedBytes := l.Moving(); target == dir {
		// The copy goes by bytes, so its lag in offsets is an estimate.
		offsets, left := l.Offsets(), 1-float64(copiedBytes)/float64(max(replica.Size, copiedBytes, 1))
		replica.Size, replica.OffsetLag, replica.IsFuture = copiedBytes, int64(left*float64(offsets.End-offsets.Start)), true
		return replica, true
	}
	return replica, l.Dir() == dir
}

func (b *Broker) describeDir(path string) kmsg.DescribeLogDirsResponseDir {
	dir := kmsg.NewDescribeLogDirsResponseDir()
	dir.Dir = path
	if absolute, err := filepath.Abs(path); err == nil {
		dir.Dir = absolute
	}
	if space, err := b.node.folders.Space(path); err == nil && b.store.FolderFailure(path) == nil {
		dir.TotalBytes, dir.UsableBytes = space.TotalBytes, space.FreeBytes
	} else {
		dir.ErrorCode = kerr.KafkaStorageError.Code
	}
	return dir
}
