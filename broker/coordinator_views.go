package broker

import (
	"context"
	"errors"

	"github.com/minikafka/minikafka/broker/internal/group"
)

type (
	// Group is a consumer group of either protocol.
	Group = group.View
	// GroupMember is a member of a Group, with its partitions.
	GroupMember = group.MemberView
	// GroupOffset is an offset that a Group has committed.
	GroupOffset = group.OffsetView
	// Rebalance is when a rebalance began, and why.
	Rebalance = group.Rebalance
	// TopicPartition names a partition.
	TopicPartition = group.TopicPartition
)

// Groups copies the groups that this broker coordinates, in the order of their ids.
func (b *Broker) Groups(ctx context.Context) []Group { return b.coordinators.groups.Views(ctx) }

// Expire does now what the coordinators' periodic checks would do next: it aborts the transactions that have timed out,
// and deletes the offsets, groups and transactional ids that are past their time.
func (b *Broker) Expire(ctx context.Context) error {
	return errors.Join(b.coordinators.transactions.Expire(ctx), b.coordinators.groups.Expire(ctx))
}
