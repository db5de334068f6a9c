package broker

import (
	"context"
	"errors"

	"github.com/minikafka/minikafka/broker/internal/group"
	"github.com/minikafka/minikafka/internal/metadata"
)

type (
	// Group is a consumer group of either protocol.
	Group = group.View
	// GroupMember is a member of a Group, with its partitions.
	GroupMember = group.MemberView
	// Rebalance is when a rebalance began, and why.
	Rebalance = group.Rebalance
	// TopicPartition names a partition.
	TopicPartition = group.TopicPartition
)

// Groups copies the groups that this broker coordinates, in the order of their ids.
func (b *Broker) Groups(ctx context.Context) []Group { return b.coordinators.groups.Views(ctx) }

// GroupCoordinator is the broker that coordinates a group in this broker's view, or -1 if there is none now.
func (b *Broker) GroupCoordinator(groupID string) int32 {
	view := b.View()
	if coordinator, err := coordinatorOf(view, view.Topics[metadata.OffsetsTopic], groupID); err == nil {
		return coordinator.ID
	}
	return metadata.NoLeader
}

// Group copies one group that this broker coordinates. Its error carries a Kafka error code.
func (b *Broker) Group(ctx context.Context, id string) (Group, error) {
	return b.coordinators.groups.View(ctx, id)
}

// EvictMembers removes members from a group that this broker coordinates, as if their sessions had just expired.
func (b *Broker) EvictMembers(ctx context.Context, groupID string, memberIDs []string) error {
	return b.coordinators.groups.Evict(ctx, groupID, memberIDs)
}

// RebalanceGroup starts a rebalance of a group that this broker coordinates.
func (b *Broker) RebalanceGroup(ctx context.Context, groupID string) error {
	return b.coordinators.groups.Rebalance(ctx, groupID)
}

// Expire does now what the coordinators' periodic checks would do next: it aborts the transactions that have timed out,
// ends the locks of share consumers, and deletes the offsets, groups and transactional ids that are past their time.
func (b *Broker) Expire(ctx context.Context) error {
	b.coordinators.shareSessions.Expire()
	return errors.Join(b.coordinators.transactions.Expire(ctx), b.coordinators.groups.Expire(ctx))
}
