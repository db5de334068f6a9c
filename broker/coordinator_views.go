package broker

import (
	"context"
	"errors"

	"github.com/minikafka/minikafka/broker/internal/group"
)

// The parts of a group, as Groups shows them.
type (
	Group          = group.View           // Group is a consumer group of either protocol.
	GroupMember    = group.MemberView     // GroupMember is a member, with its partitions.
	GroupOffset    = group.OffsetView     // GroupOffset is a committed offset.
	Rebalance      = group.Rebalance      // Rebalance is when a rebalance began, and why.
	TopicPartition = group.TopicPartition // TopicPartition names a partition.
)

// Groups copies the groups that this broker coordinates, in the order of their ids.
func (b *Broker) Groups(ctx context.Context) []Group { return b.coordinators.groups.Views(ctx) }

// TransactionalIDs names the producers whose transactions this broker coordinates and has yet to complete.
func (b *Broker) TransactionalIDs(ctx context.Context) map[int64]string {
	return b.coordinators.transactions.Unfinished(ctx)
}

// Expire does now what the coordinators' periodic checks would do next: it aborts the transactions that have timed out,
// and deletes the offsets, groups and transactional ids that are past their time.
func (b *Broker) Expire(ctx context.Context) error {
	return errors.Join(b.coordinators.transactions.Expire(ctx), b.coordinators.groups.Expire(ctx))
}
