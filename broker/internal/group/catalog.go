package group

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/minikafka/minikafka/config"
)

// Topic is what groups need to know of a topic.
type Topic struct {
	ID         [16]byte
	Name       string
	Partitions int32
}

// Catalog is one unchanging view of the cluster's metadata.
type Catalog interface {
	// Version differs between views that differ.
	Version() uint64
	Topic(name string) (Topic, bool)
	TopicByID(id [16]byte) (Topic, bool)
	TopicNames() iter.Seq[string]
	// GroupConfig is the broker's settings with the group's own overrides.
	GroupConfig(groupID string) config.Group
	ShareConfig(groupID string) config.ShareGroup
	StreamsConfig(groupID string) config.StreamsGroup
}

// TopicPartition names a partition as offsets do.
type TopicPartition struct {
	Topic     string
	Partition int32
}

func compareTopicPartitions(a, b TopicPartition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}

// partition names a partition as assignments do: by topic id, so a topic that is created anew is another topic.
type partition struct {
	topicID [16]byte
	index   int32
}

// partitionSet maps each partition of a member to the epoch in which the member got it (KIP-1251).
// In a target assignment the epochs are unused. A set is never changed once a member holds it.
type partitionSet map[partition]int32

func (s partitionSet) has(p partition) bool { return has(s, p) }

func (s partitionSet) equal(other partitionSet) bool {
	return maps.EqualFunc(s, other, func(_, _ int32) bool { return true })
}

// topicIndexes is the part of a partitionSet that lies in one topic.
type topicIndexes struct {
	topicID [16]byte
	indexes []int32
}

// byTopic lists the set in order.
func (s partitionSet) byTopic() []topicIndexes {
	var topics []topicIndexes
	for _, p := range slices.SortedFunc(maps.Keys(s), comparePartitions) {
		if len(topics) == 0 || topics[len(topics)-1].topicID != p.topicID {
			topics = append(topics, topicIndexes{topicID: p.topicID})
		}
		last := &topics[len(topics)-1]
		last.indexes = append(last.indexes, p.index)
	}
	return topics
}

func comparePartitions(a, b partition) int {
	return cmp.Or(bytes.Compare(a.topicID[:], b.topicID[:]), cmp.Compare(a.index, b.index))
}

// named is byTopic with the topics' names. It skips topics that are gone.
func (s partitionSet) named(catalog Catalog) iter.Seq2[Topic, []int32] {
	return func(yield func(Topic, []int32) bool) {
		for _, t := range s.byTopic() {
			if topic, ok := catalog.TopicByID(t.topicID); ok && !yield(topic, t.indexes) {
				return
			}
		}
	}
}

func (s partitionSet) add(topicID [16]byte, indexes []int32, epoch int32) {
	for _, index := range indexes {
		s[partition{topicID, index}] = epoch
	}
}

// tally counts the members that use each name. It holds no zeros.
type tally map[string]int

func (t tally) add(name string, delta int) {
	t[name] += delta
	if t[name] == 0 {
		delete(t, name)
	}
}

// sortedValues visits a map in the order of its keys, so that the same events always give the same records.
func sortedValues[V any](m map[string]V) []V {
	values := make([]V, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

func millis(ms int32) time.Duration { return time.Duration(ms) * time.Millisecond }

// text reads a nullable string.
func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

// nullable is the reverse of text.
func nullable(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
