package lab

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

// DiskReport is where the bytes are. Each list has its largest first, and sizes count segments but not their indexes.
type DiskReport struct {
	SizeBytes int64       `json:"sizeBytes"`
	Topics    []TopicDisk `json:"topics"`
	Nodes     []NodeDisk  `json:"nodes"`
	Remarks
}

// TopicDisk is one topic, with all its replicas.
type TopicDisk struct {
	Topic               string `json:"topic"`
	SizeBytes           int64  `json:"sizeBytes"`
	AwaitingUnlinkBytes int64  `json:"awaitingUnlinkBytes"` // In .deleted files, and not part of SizeBytes.
	// Skew is the largest partition over the average one: 1 if they are even, or empty.
	Skew float64 `json:"skew"`
	// MaxBytes is the most that it can grow to: retention.bytes plus a segment, for each replica of each partition.
	// It is -1 if no size limits the topic.
	MaxBytes   int64           `json:"maxBytes"`
	Partitions []PartitionDisk `json:"partitions"`
}

// PartitionDisk is one partition, with all its replicas.
type PartitionDisk struct {
	Partition int32         `json:"partition"`
	SizeBytes int64         `json:"sizeBytes"`
	Replicas  []ReplicaDisk `json:"replicas"`
}

// ReplicaDisk is one node's copy of a partition.
type ReplicaDisk struct {
	Node                int32 `json:"node"`
	SizeBytes           int64 `json:"sizeBytes"`
	AwaitingUnlinkBytes int64 `json:"awaitingUnlinkBytes"`
	Segments            int   `json:"segments"`
}

// NodeDisk is one broker.
type NodeDisk struct {
	Node       int32    `json:"node"`
	SizeBytes  int64    `json:"sizeBytes"`
	UsedBytes  int64    `json:"usedBytes"`  // With the .deleted files: what counts against MaxBytes.
	MaxBytes   int64    `json:"maxBytes"`   // minikafka.disk.max.bytes, or -1.
	FullPolicy string   `json:"fullPolicy"` // minikafka.disk.full.policy
	Folders    []Volume `json:"folders"`
}

// Volume is a data folder, and the filesystem that holds it.
type Volume struct {
	Path       string `json:"path"`
	FreeBytes  int64  `json:"freeBytes"`
	TotalBytes int64  `json:"totalBytes"`
}

type diskAnswer struct {
	NodeDisk
	Replicas map[string]map[int32]ReplicaDisk // By topic and partition.
}

var diskInquiry = inquiry[struct{}, diskAnswer]{"disk", diskOf}

func diskOf(_ context.Context, b *broker.Broker, _ struct{}) (diskAnswer, error) {
	settings, store := b.View().Config, b.Store()
	a := diskAnswer{Replicas: map[string]map[int32]ReplicaDisk{}, NodeDisk: NodeDisk{
		Node: settings.NodeID, UsedBytes: store.UsedBytes(), MaxBytes: max(settings.Log.DiskMaxBytes, -1),
		FullPolicy: settings.Setting("minikafka.disk.full.policy").Value,
	}}
	for _, dir := range store.Folders().Dirs() {
		space, _ := store.Folders().Space(dir) // Zeros say that it could not be measured.
		a.Folders = append(a.Folders, Volume{dir, space.FreeBytes, space.TotalBytes})
	}
	for _, l := range store.Logs() {
		id, stats := l.ID(), l.Stats()
		if a.Replicas[id.Topic] == nil {
			a.Replicas[id.Topic] = map[int32]ReplicaDisk{}
		}
		a.Replicas[id.Topic][id.Partition] = ReplicaDisk{a.Node, stats.SizeBytes, stats.AwaitingUnlinkBytes, stats.Segments}
		a.SizeBytes += stats.SizeBytes
	}
	return a, nil
}

// Disk reports the bytes stored by topic, partition and node, and the most that each topic can grow to.
func (c *Cluster) Disk(ctx context.Context) (*DiskReport, error) {
	via, err := c.informant()
	if err != nil {
		return nil, err
	}
	view := via.View()
	answers, silent := diskInquiry.gather(ctx, c, via, struct{}{})
	r := &DiskReport{Topics: []TopicDisk{}, Remarks: Remarks{c.gatherNotices(ctx, via, "").warnings(), silent}}
	for _, a := range answers {
		r.Nodes, r.SizeBytes = append(r.Nodes, a.NodeDisk), r.SizeBytes+a.SizeBytes
	}
	for _, topic := range view.SortedTopics() {
		r.Topics = append(r.Topics, topicDisk(topic, view.Layers.Topic(topic.Configs), answers))
	}
	slices.SortStableFunc(r.Nodes, func(a, b NodeDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	slices.SortStableFunc(r.Topics, func(a, b TopicDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	return r, nil
}

func topicDisk(topic *metadata.Topic, settings *config.Topic, answers []diskAnswer) TopicDisk {
	t := TopicDisk{Topic: topic.Name, Skew: 1, MaxBytes: -1}
	var replicas int64
	for index := range int32(len(topic.Partitions)) {
		p := PartitionDisk{Partition: index, Replicas: []ReplicaDisk{}}
		for _, a := range answers {
			if r, held := a.Replicas[topic.Name][index]; held {
				p.Replicas, p.SizeBytes = append(p.Replicas, r), p.SizeBytes+r.SizeBytes
				t.AwaitingUnlinkBytes += r.AwaitingUnlinkBytes
			}
		}
		slices.SortStableFunc(p.Replicas, func(a, b ReplicaDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
		t.Partitions, t.SizeBytes = append(t.Partitions, p), t.SizeBytes+p.SizeBytes
		replicas += int64(len(topic.Partitions[index].Replicas))
	}
	slices.SortStableFunc(t.Partitions, func(a, b PartitionDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	if t.SizeBytes > 0 {
		t.Skew = float64(t.Partitions[0].SizeBytes) * float64(len(t.Partitions)) / float64(t.SizeBytes)
	}
	// A limit whose product overflows is no limit in practice.
	limit := settings.RetentionBytes
	if settings.Delete && limit >= 0 && limit <= math.MaxInt64/replicas-settings.SegmentBytes {
		t.MaxBytes = (limit + settings.SegmentBytes) * replicas
	}
	return t
}
