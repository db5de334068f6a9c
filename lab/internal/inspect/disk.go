package inspect

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/api"
)

type diskAnswer struct {
	api.NodeDisk
	Replicas map[string]map[int32]api.ReplicaDisk // By topic and partition.
}

var askDisk = question[struct{}, diskAnswer]{"disk", diskOf}

func diskOf(_ context.Context, b *broker.Broker, _ struct{}) (diskAnswer, error) {
	settings, store := b.View().Config, b.Store()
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
	return a, nil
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
		r.Topics = append(r.Topics, topicDisk(topic, view.Layers.Topic(topic.Configs), answers))
	}
	slices.SortStableFunc(r.Nodes, func(a, b api.NodeDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	slices.SortStableFunc(r.Topics, func(a, b api.TopicDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	return r, nil
}

func topicDisk(topic *metadata.Topic, settings *config.Topic, answers []diskAnswer) api.TopicDisk {
	t := api.TopicDisk{Topic: topic.Name, Skew: 1, MaxBytes: -1}
	var replicas int64
	for index := range int32(len(topic.Partitions)) {
		p := api.PartitionDisk{Partition: index, Replicas: []api.ReplicaDisk{}}
		for _, a := range answers {
			if r, held := a.Replicas[topic.Name][index]; held {
				p.Replicas, p.SizeBytes = append(p.Replicas, r), p.SizeBytes+r.SizeBytes
				t.AwaitingUnlinkBytes += r.AwaitingUnlinkBytes
			}
		}
		slices.SortStableFunc(p.Replicas, func(a, b api.ReplicaDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
		t.Partitions, t.SizeBytes = append(t.Partitions, p), t.SizeBytes+p.SizeBytes
		replicas += int64(len(topic.Partitions[index].Replicas))
	}
	slices.SortStableFunc(t.Partitions, func(a, b api.PartitionDisk) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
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
