package group

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

const (
	offsetValueVersion = 4
	// expiringValueVersion is the only one with room for the retention that old clients may ask for.
	expiringValueVersion = 1
	leaderEpochVersion   = 3
	noLeaderEpoch        = -1
	noOffset             = -1
)

// committedOffset is a group's position in one partition.
type committedOffset struct {
	offset      int64
	leaderEpoch int32
	metadata    string
	topicID     [16]byte // Zero in old records.
	// The times are in milliseconds since 1970. Few offsets have an expiry of their own.
	committedAt, expiresAt int64
	// sequence is the record's place in the journal. Of two offsets the later record wins, whichever is committed
	// last, because that is the one that compaction keeps.
	sequence int64
	// These two are for people, and are not stored.
	movedAt int64 // When the offset last changed, or 0 if that was before this coordinator's time.
	isFirst bool  // A member committed it as the partition's first, and it has not changed since.
}

type offsets map[TopicPartition]committedOffset

func (o offsets) sortedKeys() []TopicPartition {
	return slices.SortedFunc(maps.Keys(o), compareTopicPartitions)
}

func (g *group) offsetKey(tp TopicPartition) []byte {
	return key{kind: offsetKey, group: g.id, name: tp.Topic, partition: tp.Partition}.encode()
}

func (o committedOffset) encode() []byte {
	value := kmsg.OffsetCommitValue{
		Version: offsetValueVersion, Offset: o.offset, LeaderEpoch: o.leaderEpoch, Metadata: o.metadata,
		CommitTimestamp: o.committedAt, ExpireTimestamp: o.expiresAt, TopicID: o.topicID,
	}
	if o.expiresAt != noTimestamp {
		value.Version = expiringValueVersion
	}
	return value.AppendTo(make([]byte, 0, 48+len(o.metadata)))
}

func (g *group) replayOffset(tp TopicPartition, encoded []byte, producer *shard.Producer) error {
	if encoded == nil {
		g.forgetOffset(tp)
		return nil
	}
	var value kmsg.OffsetCommitValue
	if err := value.ReadFrom(encoded); err != nil {
		return err
	}
	if value.Version < leaderEpochVersion {
		value.LeaderEpoch = noLeaderEpoch
	}
	if value.Version != expiringValueVersion {
		value.ExpireTimestamp = noTimestamp
	}
	g.setOffset(tp, committedOffset{
		offset: value.Offset, leaderEpoch: value.LeaderEpoch, metadata: value.Metadata, topicID: value.TopicID,
		committedAt: value.CommitTimestamp, expiresAt: value.ExpireTimestamp,
	}, producer)
	return nil
}

// setOffset applies an offset record. That of a producer stays pending until its marker.
func (g *group) setOffset(tp TopicPartition, o committedOffset, producer *shard.Producer) {
	g.offsetsSeen++
	o.sequence = g.offsetsSeen
	if producer == nil {
		g.offsets[tp] = o
		return
	}
	put(&g.inTransaction, producer.ID, g.id, g)
	put(&g.pendingOffsets, producer.ID, tp, o)
}

// put sets a value in a map of maps, and makes either as needed.
func put[Inner ~map[K]V, K comparable, V any](outer *map[int64]Inner, producerID int64, k K, v V) {
	if *outer == nil {
		*outer = map[int64]Inner{}
	}
	if (*outer)[producerID] == nil {
		(*outer)[producerID] = Inner{}
	}
	(*outer)[producerID][k] = v
}

// forgetOffset applies a tombstone, which also covers the offsets that are pending.
func (g *group) forgetOffset(tp TopicPartition) {
	delete(g.offsets, tp)
	for producerID, pending := range g.pendingOffsets {
		delete(pending, tp)
		if len(pending) == 0 {
			delete(g.pendingOffsets, producerID)
		}
	}
}

func (g *group) deleteOffset(tp TopicPartition) {
	g.forgetOffset(tp)
	g.env.Record(shard.Record{Key: g.offsetKey(tp)})
}

func (g *group) hasOffsets() bool { return len(g.offsets) > 0 || len(g.pendingOffsets) > 0 }

func (g *group) isPending(tp TopicPartition) bool {
	for _, pending := range g.pendingOffsets {
		if _, ok := pending[tp]; ok {
			return true
		}
	}
	return false
}

// allOffsets holds the committed offsets, and the pending ones of other partitions.
func (g *group) allOffsets() offsets {
	all := offsets{}
	for _, pending := range g.pendingOffsets {
		maps.Copy(all, pending)
	}
	maps.Copy(all, g.offsets)
	return all
}

// endTransaction applies a producer's marker.
func (m *machine) endTransaction(producerID int64, commit bool) {
	for _, g := range m.inTransaction[producerID] {
		for tp, o := range g.pendingOffsets[producerID] {
			if commit && o.sequence > g.offsets[tp].sequence {
				g.offsets[tp] = o
			}
		}
		delete(g.pendingOffsets, producerID)
		if commit {
			g.committers = addBounded(g.committers, producerID, maxCommitters)
		}
	}
	delete(m.inTransaction, producerID)
}

// dropOffsetsOfDeletedTopics runs before anyone sees the group. A topic that has been created anew has another id,
// so this holds even if the deletion happened while no coordinator was watching.
func (g *group) dropOffsetsOfDeletedTopics() {
	catalog := g.Catalog()
	if g.offsetsChecked == catalog.Version() {
		return
	}
	g.offsetsChecked = catalog.Version()
	gone := offsets{}
	for tp, o := range g.allOffsets() {
		if topic, ok := catalog.Topic(tp.Topic); !ok || o.topicID != topic.ID && o.topicID != [16]byte{} {
			gone[tp] = o
		}
	}
	for _, tp := range gone.sortedKeys() {
		g.deleteOffset(tp)
	}
}

func (o committedOffset) commitTime() time.Time { return time.UnixMilli(o.committedAt) }
