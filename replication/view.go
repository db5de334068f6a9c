package replication

import (
	"iter"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

// View is an image of the cluster together with what one broker has made of it. It never changes.
type View struct {
	*metadata.Image
	Layers *config.Layers // This broker's settings, dynamic ones included.
	Config *config.Broker // The same, resolved.

	local map[metadata.UUID][]*Partition // By index; nil where this broker has no replica.
}

// Local returns this broker's replica of a partition, whether it leads or follows. The topic may be nil.
func (v *View) Local(topic *metadata.Topic, index int32) (*Partition, error) {
	state := topic.Partition(index)
	if state == nil {
		return nil, kerr.UnknownTopicOrPartition
	}
	if replicas := v.local[topic.ID]; int(index) < len(replicas) && replicas[index] != nil {
		return replicas[index], nil
	}
	if slices.Contains(state.Replicas, v.Config.NodeID) {
		return nil, kerr.KafkaStorageError // Its log could not be opened.
	}
	return nil, kerr.NotLeaderForPartition
}

// Partitions yields this broker's replicas, in no order.
func (v *View) Partitions() iter.Seq[*Partition] {
	return func(yield func(*Partition) bool) {
		for _, replicas := range v.local {
			for _, p := range replicas {
				if p != nil && !yield(p) {
					return
				}
			}
		}
	}
}
