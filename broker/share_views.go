package broker

import (
	"context"
	"slices"

	"github.com/minikafka/minikafka/broker/internal/share"
	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/internal/metadata"
)

// SharePartition is what one broker knows of a share group in one partition.
type SharePartition struct {
	Group string
	TopicPartition
	State *sharestate.State // From its share coordinator.
	Locks []share.Lock      // From its leader.
}

// SharePartitions lists the states that this broker coordinates and the locks that it has given out, for some groups.
func (b *Broker) SharePartitions(ctx context.Context, groups []string) (all []SharePartition) {
	view, groups := b.View(), slices.Sorted(slices.Values(groups))
	wanted := func(group string) bool {
		_, found := slices.BinarySearch(groups, group)
		return found
	}
	add := func(k sharestate.Key, p SharePartition) {
		if topic := view.TopicByID(k.TopicID); topic != nil {
			p.Group, p.TopicPartition = k.Group, TopicPartition{Topic: topic.Name, Partition: k.Partition}
			all = append(all, p)
		}
	}
	for k, locks := range b.coordinators.shareSessions.Locks(wanted) {
		add(k, SharePartition{Locks: locks})
	}
	for k, state := range b.coordinators.shareStates.States(ctx, wanted) {
		add(k, SharePartition{State: &state})
	}
	return all
}

// ShareCoordinator is the broker that keeps a share group's state of a partition in this broker's view, or -1.
func (b *Broker) ShareCoordinator(groupID string, tp TopicPartition) int32 {
	if view := b.View(); view.Topics[tp.Topic] != nil {
		k := sharestate.Key{Group: groupID, TopicID: view.Topics[tp.Topic].ID, Partition: tp.Partition}
		if coordinator, err := coordinatorOf(view, view.Topics[metadata.ShareStateTopic], k.String()); err == nil {
			return coordinator.ID
		}
	}
	return metadata.NoLeader
}

// ShareStatePartition is the partition of __share_group_state that holds a share group's state of a partition, or -1.
func (b *Broker) ShareStatePartition(groupID string, tp TopicPartition) int32 {
	view := b.View()
	topic, states := view.Topics[tp.Topic], view.Topics[metadata.ShareStateTopic]
	if topic == nil || states == nil {
		return -1
	}
	k := sharestate.Key{Group: groupID, TopicID: topic.ID, Partition: tp.Partition}
	return metadata.PartitionFor(k.String(), int32(len(states.Partitions)))
}
