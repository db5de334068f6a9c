package inspect

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

type diskAnswer struct {
	api.NodeDisk
	Replicas map[string]map[int32]api.ReplicaDisk // By topic and partition.
	Limits   map[string]int64                     // The most that one replica of each topic can hold here, or -1.
}

var askDisk = question[struct{}, diskAnswer]{"disk", diskOf}

func diskOf(_ context.Context, b *broker.Broker, _ struct{}) (diskAnswer, error) {
	view, store := b.View(), b.Store()
	settings := view.Config
	a := diskAnswer{Replicas: map[string]map[int32]api.ReplicaDisk{}, NodeDisk: api.NodeDisk{
		Node: settings.NodeID, UsedBytes: store.UsedBytes(), MaxBytes: max(settings.Log.DiskMaxBytes, -1),
		FullPolicy: settings.Setting("minikafka.disk.full.policy").Value,
	}}
	for _, dir := range store.Folders().Dirs() {
		space, _ := store.Folders().Space(dir) // Zeros say that it could not be measured.
		a.Folders = append(a.Folders, api.Volume{Path: dir, FreeBytes: space.FreeBytes, TotalBytes: space.TotalBytes})
	}
	for _, stray := range store.Folders().Strays() {
		a.SetAside = append(a.SetAside, api.SetAsideFolder(stray))
	}
	for _, l := range store.Logs() {
		id, stats := l.ID(), l.Stats()
		if a.Replicas[id.Topic] == nil {
			a.Replicas[id.Topic] = map[int32]api.ReplicaDisk{}
		}
		a.Replicas[id.Topic][id.Partition] = api.ReplicaDisk{
			Node: a.Node, SizeBytes: stats.SizeBytes, AwaitingUnlinkBytes: stats.AwaitingUnlinkBytes, Segments: stats.Segments,
		}
		a.SizeBytes += stats.SizeBytes
	}
	a.Limits = map[string]int64{}
	for name := range a.Replicas {
		if topic := view.Topics[name]; topic != nil {
			a.Limits[name] = replicaLimit(view.Layers.Topic(topic.Configs))
		}
	}
	return a, nil
}

func replicaLimit(settings *config.Topic) int64 {
	if !settings.Delete || settings.Held || settings.RetentionBytes < 0 {
		return -1
	}
	return addLimits(settings.RetentionBytes, settings.SegmentBytes)
}

// addLimits takes -1 for no limit. A sum that overflows is none in practice.
func addLimits(a, b int64) int64 {
	if a < 0 || b < 0 || a > math.MaxInt64-b {
		return -1
	}
	return a + b
}

// Disk reports the bytes stored by topic, partition and node, and the most that each topic can grow to.
func (in *Inspector) Disk(ctx context.Context) (*api.DiskReport, error) {
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return nil, err
	}
	view := via.View()
	answers, silent := askDisk.gather(ctx, in, via, struct{}{})
	r := &api.DiskReport{Topics: []api.TopicDisk{}}
	r.Remarks = api.Remarks{Warnings: in.gatherNotices(ctx, via, "").warnings(), SilentNodes: silent}
	for _, a := range answers {
		r.Nodes, r.SizeBytes = append(r.Nodes, a.NodeDisk), r.SizeBytes+a.SizeBytes
	}
	for _, topic := range view.SortedTopics() {
		r.Topics = append(r.Topics, topicDisk(topic, view.Layers, answers, silent))
	}
	slices.SortStableFunc(r.Nodes, func(a, b api.NodeDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	slices.SortStableFunc(r.Topics, func(a, b api.TopicDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	return r, nil
}

// topicLimit adds up each replica's limit, as its own broker's settings have it. For a silent one, layers stand in.
func topicLimit(topic *metadata.Topic, layers *config.Layers, answers []diskAnswer) (total int64) {
	limits := map[int32]int64{}
	for _, a := range answers {
		if limit, held := a.Limits[topic.Name]; held {
			limits[a.Node] = limit
		}
	}
	for _, p := range topic.Partitions {
		for _, id := range p.Replicas {
			if _, known := limits[id]; !known {
				limits[id] = replicaLimit(layers.Topic(topic.Configs))
			}
			total = addLimits(total, limits[id])
		}
	}
	return total
}

func topicDisk(topic *metadata.Topic, layers *config.Layers, answers []diskAnswer, silent []int32) api.TopicDisk {
	t := api.TopicDisk{Topic: topic.Name, Skew: 1, MaxBytes: topicLimit(topic, layers, answers)}
	for index := range int32(len(topic.Partitions)) {
		p := api.PartitionDisk{Partition: index, Replicas: []api.ReplicaDisk{}}
		for _, id := range topic.Partitions[index].Replicas {
			if slices.Contains(silent, id) {
				p.Incomplete, t.Incomplete = true, true
			}
		}
		for _, a := range answers {
			if r, held := a.Replicas[topic.Name][index]; held {
				p.Replicas, p.SizeBytes = append(p.Replicas, r), p.SizeBytes+r.SizeBytes
				t.AwaitingUnlinkBytes += r.AwaitingUnlinkBytes
			}
		}
		slices.SortStableFunc(p.Replicas, func(a, b api.ReplicaDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
		t.Partitions, t.SizeBytes = append(t.Partitions, p), t.SizeBytes+p.SizeBytes
	}
	slices.SortStableFunc(t.Partitions, func(a, b api.PartitionDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	if t.SizeBytes > 0 {
		t.Skew = float64(t.Partitions[0].SizeBytes) * float64(len(t.Partitions)) / float64(t.SizeBytes)
	}
	return t
}
