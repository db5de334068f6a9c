package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/lab/internal/api"
)

type (
	// Group is a consumer group of either protocol.
	Group = broker.Group
	// GroupMember is a member of a Group, with its partitions.
	GroupMember = broker.GroupMember
)

var askGroups = question[struct{}, []broker.Group]{
	"groups", func(ctx context.Context, b *broker.Broker, _ struct{}) ([]broker.Group, error) {
		return b.Groups(ctx), nil
	},
}

// Groups are those of every coordinator that answers, in the order of their ids.
func (in *Inspector) Groups(ctx context.Context) []broker.Group {
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return nil
	}
	answers, _ := askGroups.gather(ctx, in, via, struct{}{})
	groups := slices.Concat(answers...)
	// A coordinator that is cut off does not know that it has been replaced, and has the older epoch.
	slices.SortFunc(groups, func(a, b broker.Group) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(b.Epoch, a.Epoch))
	})
	return slices.CompactFunc(groups, func(a, b broker.Group) bool { return a.ID == b.ID })
}

// Position is where a group stands in a partition that it is assigned or has committed. What is not known is -1.
type Position struct {
	Group string
	broker.TopicPartition
	Offset, HighWatermark, Lag int64
	Member                     *broker.GroupMember
}

// Positions lists where groups stand, against the high watermarks of a status.
func Positions(s *api.Status, groups ...broker.Group) (all []Position) {
	for _, g := range groups {
		offsets, owners := map[broker.TopicPartition]int64{}, map[broker.TopicPartition]*broker.GroupMember{}
		for i, m := range g.Members {
			for _, assigned := range m.Assigned {
				offsets[assigned], owners[assigned] = -1, &g.Members[i]
			}
		}
		for _, o := range g.Offsets {
			offsets[o.TopicPartition] = o.Offset
		}
		for _, tp := range slices.SortedFunc(maps.Keys(offsets), func(a, b broker.TopicPartition) int {
			return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
		}) {
			at := Position{Group: g.ID, TopicPartition: tp, Offset: offsets[tp], HighWatermark: -1, Lag: -1, Member: owners[tp]}
			if partitions := PartitionsOf(s, tp.Topic); tp.Partition >= 0 && int(tp.Partition) < len(partitions) {
				at.HighWatermark = partitions[tp.Partition].HighWatermark
			}
			if at.Offset >= 0 && at.HighWatermark >= 0 {
				at.Lag = max(at.HighWatermark-at.Offset, 0)
			}
			all = append(all, at)
		}
	}
	return all
}
