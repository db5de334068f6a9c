package reports

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/capacity"
)

// loadSizes gives each partition its copies, and returns the brokers that told theirs. Without a topic, it covers all.
func (r *Reader) loadSizes(ctx context.Context, only *topic) (nodes []capacity.Node) {
	requests := r.forEachNode(func(int32) kmsg.Request {
		request := kmsg.NewPtrDescribeLogDirsRequest()
		if only != nil {
			request.Topics = []kmsg.DescribeLogDirsRequestTopic{{Topic: only.name}}
			for _, p := range only.partitions {
				request.Topics[0].Partitions = append(request.Topics[0].Partitions, p.Partition)
			}
		}
		return request
	})
	complete := map[int32]bool{}
	askAll(ctx, r, requests, func(node int32, answer *kmsg.DescribeLogDirsResponse, err error) {
		if err == nil {
			err = kerr.ErrorForCode(answer.ErrorCode)
		}
		if err == nil && len(answer.Dirs) == 0 { // Before Kafka 3.2, this is all that a refusal looks like.
			err = kerr.ClusterAuthorizationFailed
		}
		if err == nil {
			var n capacity.Node
			n, complete[node] = r.takeFolders(node, answer.Dirs)
			nodes = append(nodes, n)
		} else if !errors.Is(err, errSilent) {
			r.withhold(api.Withheld{What: "the sizes", Why: why(err, "Describe")})
		}
	})
	for _, p := range partitionsOf(slices.Collect(maps.Values(r.topics))) {
		for _, node := range p.Replicas {
			if !slices.ContainsFunc(p.copies, func(c capacity.Replica) bool { return c.Node == node }) {
				p.copies = append(p.copies, capacity.Replica{ReplicaDisk: replicaDisk(node, 0), Silent: !complete[node]})
			}
		}
		for _, c := range p.copies {
			if c.Node == p.Leader && !c.Silent {
				p.probe.SizeBytes = c.SizeBytes
			}
		}
	}
	return nodes
}

func replicaDisk(node int32, sizeBytes int64) api.ReplicaDisk {
	return api.ReplicaDisk{Node: node, SizeBytes: sizeBytes, AwaitingUnlinkBytes: -1, Segments: -1}
}

func (r *Reader) takeFolders(node int32, dirs []kmsg.DescribeLogDirsResponseDir) (n capacity.Node, complete bool) {
	n, complete = capacity.Node{NodeDisk: api.NodeDisk{Node: node, UsedBytes: -1, MaxBytes: -1}, Host: r.hosts[node]}, true
	for _, dir := range dirs {
		volume := api.Volume{Path: dir.Dir, FreeBytes: dir.UsableBytes, TotalBytes: dir.TotalBytes}
		if err := kerr.ErrorForCode(dir.ErrorCode); err != nil {
			complete, volume.FreeBytes, volume.TotalBytes = false, -1, -1
			r.withhold(api.Withheld{What: "the sizes in " + dir.Dir, Why: why(err, "Describe")})
		} else if dir.TotalBytes <= 0 {
			volume.FreeBytes, volume.TotalBytes = -1, -1
			r.withhold(api.Withheld{What: "the free space", Why: "the cluster does not tell it; Kafka does from 3.3 on"})
		}
		n.Folders = append(n.Folders, volume)
		for _, t := range dir.Topics {
			for _, told := range t.Partitions {
				n.SizeBytes += told.Size
				if !told.IsFuture { // A copy on its way to another folder takes space, but is no replica yet.
					p := r.partitionOnDisk(t.Topic, told.Partition)
					p.copies = append(p.copies, capacity.Replica{ReplicaDisk: replicaDisk(node, told.Size), Folder: dir.Dir})
				}
			}
		}
	}
	return n, complete
}

// partitionOnDisk also makes up those that the metadata leaves out, since they take space all the same.
func (r *Reader) partitionOnDisk(name string, index int32) *partition {
	const maxPartitions = 1_000_000 // A bound on what a broker's answer can make us allocate.
	t := r.topics[name]
	if t == nil {
		t = &topic{name: name}
		r.topics[name] = t
		r.withholdOf(t, "all but the size", lacks("Describe", "topic")+", or it was just made or deleted")
	}
	for len(t.partitions) <= int(index) && index < maxPartitions {
		p := &partition{topic: t, lost: true}
		p.Partition, p.Leader = int32(len(t.partitions)), -1
		t.partitions = append(t.partitions, p)
	}
	if p := r.partition(name, index); p != nil {
		return p
	}
	return &partition{}
}
