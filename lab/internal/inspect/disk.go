package inspect

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/internal/metadata"
)

type diskAnswer struct {
	Node     capacity.Node
	Replicas map[string]map[int32]capacity.Replica // By topic and partition.
}

var askDisk = question[struct{}, diskAnswer]{"disk", diskOf}

func diskOf(_ context.Context, b *broker.Broker, _ struct{}) (diskAnswer, error) {
	view, store := b.View(), b.Store()
	settings := view.Config
	n := capacity.Node{NodeDisk: api.NodeDisk{
		Node: settings.NodeID, UsedBytes: store.UsedBytes(), MaxBytes: max(settings.Log.DiskMaxBytes, -1),
		FullPolicy: settings.Setting("minikafka.disk.full.policy").Value,
	}}
	n.Host, _ = os.Hostname() // Without it, sizes alone tell filesystems apart.
	for _, dir := range store.Folders().Dirs() {
		volume := api.Volume{Path: dir, FreeBytes: -1, TotalBytes: -1}
		if space, err := store.Folders().Space(dir); err == nil {
			volume.FreeBytes, volume.TotalBytes = space.FreeBytes, space.TotalBytes
		}
		n.Folders = append(n.Folders, volume)
	}
	for _, stray := range store.Folders().Strays() {
		n.SetAside = append(n.SetAside, api.SetAsideFolder(stray))
	}
	replicas, limits := map[string]map[int32]capacity.Replica{}, map[string]*capacity.Limits{}
	for _, l := range store.Logs() {
		id, stats := l.ID(), l.Stats()
		n.SizeBytes += stats.SizeBytes
		topic := view.Topics[id.Topic]
		if topic == nil {
			continue
		}
		if replicas[id.Topic] == nil {
			replicas[id.Topic] = map[int32]capacity.Replica{}
			limits[id.Topic] = capacity.LimitsOf(view.Layers.Topic(topic.Configs))
		}
		replicas[id.Topic][id.Partition] = capacity.Replica{
			ReplicaDisk: api.ReplicaDisk{
				Node: n.Node, SizeBytes: stats.SizeBytes, AwaitingUnlinkBytes: stats.AwaitingUnlinkBytes, Segments: stats.Segments,
			},
			Folder: l.Dir(), Limits: limits[id.Topic], History: capacity.HistoryOf(l.Outline(), time.Now()),
		}
	}
	return diskAnswer{n, replicas}, nil
}

// Disk reports the bytes stored by topic, partition and node, how they grow, and when each volume fills.
func (in *Inspector) Disk(ctx context.Context) (*api.DiskReport, error) {
	return in.DiskWithPlan(ctx, 0)
}

// DiskWithPlan is Disk, with a plan to free some bytes if they are above 0.
func (in *Inspector) DiskWithPlan(ctx context.Context, freeBytes int64) (*api.DiskReport, error) {
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return nil, err
	}
	view := via.View()
	answers, silent := askDisk.gather(ctx, in, via, struct{}{})
	var nodes []capacity.Node
	for _, a := range answers {
		nodes = append(nodes, a.Node)
	}
	var topics []capacity.StoredTopic
	for _, topic := range view.SortedTopics() {
		topics = append(topics, storedTopic(topic, view.Layers, answers, silent))
	}
	r, noticed := capacity.Disk(nodes, topics), in.gatherNotices(ctx, via, "")
	r.Remarks = api.Remarks{Warnings: noticed.warnings(), SilentNodes: silent}
	if freeBytes > 0 {
		r.Plan = in.planner(ctx, via, r, noticed.Commits).Plan(freeBytes)
	}
	return r, nil
}

// storedTopic gives each replica the limits of its own broker. For one that has no log there, layers stand in.
func storedTopic(topic *metadata.Topic, layers *config.Layers, answers []diskAnswer, silent []int32,
) capacity.StoredTopic {
	t := capacity.StoredTopic{Name: topic.Name}
	limits := capacity.LimitsOf(layers.Topic(topic.Configs))
	for index := range int32(len(topic.Partitions)) {
		var replicas []capacity.Replica
		for _, a := range answers {
			if r, held := a.Replicas[topic.Name][index]; held {
				replicas = append(replicas, r)
			}
		}
		for _, id := range topic.Partitions[index].Replicas {
			if slices.ContainsFunc(replicas, func(r capacity.Replica) bool { return r.Node == id }) {
				continue
			}
			r := capacity.Replica{ReplicaDisk: api.ReplicaDisk{Node: id}, Silent: slices.Contains(silent, id), Limits: limits}
			if !r.Silent {
				r.History = &capacity.History{}
			}
			replicas = append(replicas, r)
		}
		t.Partitions = append(t.Partitions, replicas)
	}
	return t
}
