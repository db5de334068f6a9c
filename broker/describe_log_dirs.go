package broker

// DescribeLogDirs, versions 1 to 5. Replicas do not move between folders, so none is ever a future one.

import (
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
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
			if l.Dir() != path || req.Topics != nil && !asked[partition{id.Topic, id.Partition}] {
				continue
			}
			r.willDescribe(1)
			if len(dir.Topics) == 0 || dir.Topics[len(dir.Topics)-1].Topic != id.Topic {
				dir.Topics = append(dir.Topics, kmsg.DescribeLogDirsResponseDirTopic{Topic: id.Topic})
			}
			topic := &dir.Topics[len(dir.Topics)-1]
			topic.Partitions = append(topic.Partitions,
				kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: id.Partition, Size: l.Stats().SizeBytes})
		}
		resp.Dirs = append(resp.Dirs, dir)
	}
	return resp
}

func (b *Broker) describeDir(path string) kmsg.DescribeLogDirsResponseDir {
	dir := kmsg.NewDescribeLogDirsResponseDir()
	dir.Dir = path
	if absolute, err := filepath.Abs(path); err == nil {
		dir.Dir = absolute
	}
	if space, err := b.node.folders.Space(path); err == nil {
		dir.TotalBytes, dir.UsableBytes = space.TotalBytes, space.FreeBytes
	} else {
		dir.ErrorCode = kerr.KafkaStorageError.Code
	}
	return dir
}
