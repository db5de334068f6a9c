package group

import (
	"maps"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// This file holds the values that describe a share group, each in version 0 of Kafka's schema.

func (g *shareGroup) bumpEpoch() {
	g.epoch++
	g.storeEpoch()
}

func (g *shareGroup) storeEpoch() {
	g.put(shareEpochKey, "", encodeHashedEpoch(g.epoch, g.topicsHash))
}

func (m *shareMember) encodeProfile() []byte {
	b := kbin.AppendCompactNullableString(newValue(), nullable(m.rackID))
	b = kbin.AppendCompactString(kbin.AppendCompactString(b, m.clientID), m.clientHost)
	return appendTag(appendStrings(b, m.topics), nil)
}

func (g *shareGroup) storeProgress(m *shareMember) {
	b := kbin.AppendInt32(kbin.AppendInt32(newValue(), m.epoch), m.previousEpoch)
	b = appendPartitions(kbin.AppendInt8(b, int8(phaseStable)), m.assigned, false)
	g.put(shareProgressKey, m.id, appendTag(b, nil))
}

// storeStates also forgets the topics that have been deleted. Their share coordinators do the same.
func (g *shareGroup) storeStates() {
	catalog, b := g.Catalog(), newValue()
	for _, set := range []partitionSet{g.initializing, g.initialized} {
		maps.DeleteFunc(set, func(p partition, _ int32) bool {
			_, exists := catalog.TopicByID(p.topicID)
			return !exists
		})
		b = appendList(b, set.byTopic(), func(b []byte, t topicIndexes) []byte {
			topic, _ := catalog.TopicByID(t.topicID)
			b = kbin.AppendCompactString(kbin.AppendUuid(b, t.topicID), topic.Name)
			return appendTag(appendList(b, t.indexes, kbin.AppendInt32), nil)
		})
	}
	g.put(shareStatesKey, "", appendTag(kbin.AppendCompactArrayLen(b, 0), nil)) // No topic is being deleted.
}

func (g *shareGroup) tombstones() (records []shard.Record) {
	for _, m := range sortedValues(g.members) {
		records = append(records, g.erasures(m.id, shareProgressKey, shareTargetKey, shareProfileKey)...)
	}
	return append(records, g.erasures("", shareStatesKey, shareTargetEpochKey, shareEpochKey)...)
}

func (g *shareGroup) replay(k key, value []byte) error {
	if value == nil {
		if k.kind == shareProfileKey {
			delete(g.members, k.name)
		}
		return nil
	}
	m := g.members[k.name]
	if m == nil && k.kind.hasName() {
		m = &shareMember{id: k.name}
		g.members[m.id] = m
	}
	r := newReader(value)
	switch k.kind {
	case shareEpochKey:
		g.epoch, g.topicsHash = r.Int32(), r.Int64()
	case shareTargetEpochKey:
		g.targetEpoch = r.Int32()
	case shareStatesKey:
		g.initializing, g.initialized = r.namedPartitions(), r.namedPartitions()
	case shareProfileKey:
		m.rackID, m.clientID, m.clientHost = text(r.CompactNullableString()), r.CompactString(), r.CompactString()
		m.topics = sortedSet(r.strings())
	case shareTargetKey:
		m.target = r.partitions(0)
	default:
		m.epoch, m.previousEpoch, _, m.assigned = r.Int32(), r.Int32(), r.Int8(), r.partitions(0)
	}
	return r.Complete()
}

func (r *reader) namedPartitions() partitionSet {
	set := partitionSet{}
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		topicID, _, indexes, _ := r.Uuid(), r.CompactString(), readList(r, r.Int32), r.tag()
		set.add(topicID, indexes, 0)
	}
	return set
}
