package capacity

import (
	"cmp"
	"math"
	"slices"

	"github.com/minikafka/minikafka/api"
)

// Node is a broker that told its sizes.
type Node struct {
	api.NodeDisk
	Host string // Nodes with the same host may share a filesystem.
}

// StoredTopic has the replicas of each partition, by its index.
type StoredTopic struct {
	Name       string
	Partitions [][]Replica
}

// Replica is one node's copy of a partition.
type Replica struct {
	api.ReplicaDisk
	Folder  string   // Empty if the node has no files of it.
	Silent  bool     // Its node did not tell its size.
	Limits  *Limits  // Nil if they are unknown.
	History *History // Likewise.
}

// Disk reports what takes the space, and how long it lasts. The remarks are left to the caller.
func Disk(nodes []Node, topics []StoredTopic) *api.DiskReport {
	r := &api.DiskReport{Topics: make([]api.TopicDisk, len(topics)), Nodes: forecastNodes(nodes, topics)}
	for i, t := range topics {
		r.Topics[i] = topicDisk(t)
		r.Incomplete = r.Incomplete || r.Topics[i].Incomplete
	}
	for _, n := range nodes {
		r.SizeBytes += n.SizeBytes
	}
	slices.SortStableFunc(r.Nodes, func(a, b api.NodeDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	slices.SortStableFunc(r.Topics, func(a, b api.TopicDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	return r
}

func topicDisk(topic StoredTopic) api.TopicDisk {
	t := api.TopicDisk{Topic: topic.Name, Skew: 1, Outlook: outlookOf(topic), Partitions: []api.PartitionDisk{}}
	for index, replicas := range topic.Partitions {
		p := api.PartitionDisk{Partition: int32(index), Replicas: []api.ReplicaDisk{}}
		for _, r := range replicas {
			p.Incomplete = p.Incomplete || r.Silent
			t.LimitUnknown = t.LimitUnknown || r.Limits == nil
			t.MaxBytes = addLimits(t.MaxBytes, r.Limits.maxBytes())
			t.AwaitingUnlinkBytes = addLimits(t.AwaitingUnlinkBytes, r.AwaitingUnlinkBytes)
			if r.Folder != "" {
				p.Replicas, p.SizeBytes = append(p.Replicas, r.ReplicaDisk), p.SizeBytes+r.SizeBytes
			}
		}
		slices.SortStableFunc(p.Replicas, func(a, b api.ReplicaDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
		if len(p.Replicas) > 0 {
			t.OneCopyBytes += p.Replicas[0].SizeBytes
		}
		t.Partitions, t.SizeBytes = append(t.Partitions, p), t.SizeBytes+p.SizeBytes
		t.Incomplete = t.Incomplete || p.Incomplete
	}
	slices.SortStableFunc(t.Partitions, func(a, b api.PartitionDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	if t.SizeBytes > 0 {
		t.Skew = float64(t.Partitions[0].SizeBytes) * float64(len(t.Partitions)) / float64(t.SizeBytes)
	}
	return t
}

// addLimits takes -1 for no limit, or for unknown. A sum that overflows is no limit in practice.
func addLimits(a, b int64) int64 {
	if a < 0 || b < 0 || a > math.MaxInt64-b {
		return -1
	}
	return a + b
}
