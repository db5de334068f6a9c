package group

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// This file holds the values that describe a consumer group. Each is version 0 of Kafka's schema, in the flexible
// encoding, where every struct ends with its tagged fields. No struct here has a tag other than 0.

func (g *consumerGroup) storeEpoch() { g.put(groupEpochKey, "", encodeEpoch(g.epoch, g.topicsHash)) }

func (g *consumerGroup) storeTargetEpoch() {
	var assignedAt int64
	if !g.assignedAt.IsZero() {
		assignedAt = g.assignedAt.UnixMilli()
	}
	g.put(targetEpochKey, "", encodeEpoch(g.targetEpoch, assignedAt))
}

func (g *consumerGroup) storeMember(m *consumerMember) {
	g.put(memberProfileKey, m.id, encodeProfile(m.profile))
	g.storeTarget(m)
	g.storeProgress(m)
}

func (g *consumerGroup) storeTarget(m *consumerMember) {
	g.put(memberTargetKey, m.id, appendTag(appendPartitions(newValue(), m.target, false), nil))
}

func (g *consumerGroup) storeProgress(m *consumerMember) {
	b := kbin.AppendInt32(newValue(), m.epoch)
	b = kbin.AppendInt32(b, m.previousEpoch)
	b = kbin.AppendInt8(b, int8(m.phase))
	b = appendPartitions(b, m.assigned, true)
	b = appendPartitions(b, m.revoking, true)
	g.put(memberProgressKey, m.id, appendTag(b, nil))
}

func (g *consumerGroup) storeMatches(regex string, catalogVersion uint64) {
	b := appendStrings(newValue(), g.matches[regex])
	b = kbin.AppendInt64(b, int64(catalogVersion))
	b = kbin.AppendInt64(b, g.Clock.Now().UnixMilli())
	g.put(regexKey, regex, appendTag(b, nil))
}

func (g *consumerGroup) memberTombstones(m *consumerMember) []shard.Record {
	return []shard.Record{
		{Key: g.key(memberProgressKey, m.id)}, {Key: g.key(memberTargetKey, m.id)}, {Key: g.key(memberProfileKey, m.id)},
	}
}

func (g *consumerGroup) tombstones() []shard.Record {
	var records []shard.Record
	for _, m := range sortedValues(g.members) {
		records = append(records, g.memberTombstones(m)...)
	}
	for _, regex := range slices.Sorted(maps.Keys(g.matches)) {
		records = append(records, shard.Record{Key: g.key(regexKey, regex)})
	}
	return append(records, shard.Record{Key: g.key(targetEpochKey, "")}, shard.Record{Key: g.key(groupEpochKey, "")})
}

// replay applies one record, and keeps parts of its value. What is derived from the members is left for later, since
// compaction may have removed the records that made the steps in between consistent.
func (g *consumerGroup) replay(k key, value []byte) error {
	if value == nil {
		switch k.kind {
		case memberProfileKey:
			if m := g.members[k.name]; m != nil {
				g.rememberSubscription(m.topics, m.regex)
			}
			delete(g.members, k.name)
		case regexKey:
			delete(g.matches, k.name)
		default: // The tombstone of the member's profile or of the group's epoch follows in the same batch.
		}
		return nil
	}
	r := newReader(value)
	switch k.kind {
	case groupEpochKey:
		g.epoch, g.topicsHash = r.Int32(), r.tag().Int64()
	case targetEpochKey:
		g.targetEpoch, g.assignedAt = r.Int32(), time.UnixMilli(r.tag().Int64())
	case regexKey:
		g.matches[k.name] = sortedSet(r.strings())
	case memberProfileKey:
		g.replayedMember(k.name).profile = r.profile()
	case memberTargetKey:
		g.replayedMember(k.name).target = r.partitions(0)
	default:
		m := g.replayedMember(k.name)
		m.epoch, m.previousEpoch, m.phase = r.Int32(), r.Int32(), phase(r.Int8())
		m.assigned, m.revoking = r.partitions(m.epoch), r.partitions(m.epoch)
	}
	return r.Complete()
}

func (g *consumerGroup) replayedMember(id string) *consumerMember {
	if g.members[id] == nil {
		g.members[id] = &consumerMember{id: id}
	}
	return g.members[id]
}

func encodeEpoch(epoch int32, tagged int64) []byte {
	return appendTag(kbin.AppendInt32(newValue(), epoch), kbin.AppendInt64(nil, tagged))
}

func encodeProfile(p profile) []byte {
	b := kbin.AppendCompactNullableString(newValue(), nullable(p.instanceID))
	b = kbin.AppendCompactNullableString(b, nullable(p.rackID))
	b = kbin.AppendCompactString(b, p.clientID)
	b = kbin.AppendCompactString(b, p.clientHost)
	b = appendStrings(b, p.topics)
	b = kbin.AppendCompactString(b, p.regex)
	b = kbin.AppendInt32(b, p.rebalanceTimeoutMillis)
	b = kbin.AppendCompactNullableString(b, nullable(p.assignor))
	if p.classic == nil {
		return appendTag(b, nil)
	}
	classic := kbin.AppendInt32([]byte{1}, p.classic.sessionTimeoutMillis) // The 1 says that the struct is not null.
	classic = kbin.AppendCompactArrayLen(classic, len(p.classic.protocols))
	for _, protocol := range p.classic.protocols {
		classic = kbin.AppendCompactString(classic, protocol.Name)
		classic = appendTag(kbin.AppendCompactBytes(classic, protocol.Metadata), nil)
	}
	return appendTag(b, appendTag(classic, nil))
}

func appendPartitions(b []byte, set partitionSet, withEpochs bool) []byte {
	topics := set.byTopic()
	b = kbin.AppendCompactArrayLen(b, len(topics))
	for _, t := range topics {
		b = kbin.AppendCompactArrayLen(kbin.AppendUuid(b, t.topicID), len(t.indexes))
		for _, index := range t.indexes {
			b = kbin.AppendInt32(b, index)
		}
		var epochs []byte
		if withEpochs {
			epochs = kbin.AppendCompactArrayLen(nil, len(t.indexes))
			for _, index := range t.indexes {
				epochs = kbin.AppendInt32(epochs, set[partition{t.topicID, index}])
			}
		}
		b = appendTag(b, epochs)
	}
	return b
}

func (r *reader) profile() profile {
	p := profile{
		instanceID: text(r.CompactNullableString()), rackID: text(r.CompactNullableString()),
		clientID: r.CompactString(), clientHost: r.CompactString(),
		topics: sortedSet(r.strings()), regex: text(r.CompactNullableString()),
		rebalanceTimeoutMillis: r.Int32(), assignor: text(r.CompactNullableString()),
	}
	if classic := r.tag(); classic.Int8() > 0 {
		session := classic.Int32()
		protocols := readList(classic, func() kmsg.JoinGroupRequestProtocol {
			defer classic.tag()
			return kmsg.JoinGroupRequestProtocol{Name: classic.CompactString(), Metadata: classic.CompactBytes()}
		})
		if len(protocols) > 0 {
			p.classic = &classicProtocols{session, protocols}
		}
	}
	return p
}

// partitions reads a set. Those without an epoch of their own get the given one.
func (r *reader) partitions(epoch int32) partitionSet {
	set := partitionSet{}
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		topicID, indexes, tagged := r.Uuid(), readList(r, r.Int32), r.tag()
		set.add(topicID, indexes, epoch)
		if epochs := readList(tagged, tagged.Int32); len(epochs) == len(indexes) {
			for i, index := range indexes {
				set[partition{topicID, index}] = epochs[i]
			}
		}
	}
	return set
}
