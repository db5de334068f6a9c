package group

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/broker/internal/streams"
)

// This file holds the values that describe a streams group, each in version 0 of Kafka's schema.

type copartitionGroup = kmsg.StreamsGroupHeartbeatRequestTopologySubtopologyCopartitionGroup

func (g *streamsGroup) storeEpoch() {
	g.put(streamsEpochKey, "", encodeHashedEpoch(g.epoch, g.topicsHash))
}

func (g *streamsGroup) storeTarget(m *streamsMember) {
	g.put(streamsTargetKey, m.id, appendTag(appendTasks(newValue(), m.target, false), nil))
}

func (g *streamsGroup) storeProgress(m *streamsMember) {
	b := kbin.AppendInt32(kbin.AppendInt32(newValue(), m.epoch), m.previousEpoch)
	b = kbin.AppendInt8(b, int8(m.phase)+1) // These records count the phases from 1.
	g.put(streamsProgressKey, m.id, appendTag(appendTasks(appendTasks(b, m.assigned, true), m.revoking, true), nil))
}

func (g *streamsGroup) tombstones() (records []shard.Record) {
	for _, m := range sortedValues(g.members) {
		records = append(records, g.erasures(m.id, streamsProgressKey, streamsTargetKey, streamsProfileKey)...)
	}
	return append(records, g.erasures("", streamsTargetEpochKey, streamsTopologyKey, streamsEpochKey)...)
}

func appendTasks(b []byte, tasks streams.Tasks, withEpochs bool) []byte {
	for role := range streams.Warmup + 1 {
		b = appendList(b, tasks.List(role), func(b []byte, ids kmsg.TaskIDs) []byte {
			var epochs []byte
			if withEpochs && role == streams.Active {
				epochs = appendList(nil, ids.Partitions, func(b []byte, index int32) []byte {
					return kbin.AppendInt32(b, tasks[streams.Task{Subtopology: ids.SubtopologyID, Partition: index}])
				})
			}
			b = kbin.AppendCompactString(b, ids.SubtopologyID)
			return appendTag(appendList(b, ids.Partitions, kbin.AppendInt32), epochs)
		})
	}
	return b
}

// tasks reads the lists of the three roles. Tasks without an epoch of their own get the given one.
func (r *reader) tasks(epoch int32) streams.Tasks {
	tasks := streams.Tasks{}
	for role := range streams.Warmup + 1 {
		for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
			id, indexes, tagged := r.CompactString(), readList(r, r.Int32), r.tag()
			epochs := readList(tagged, tagged.Int32)
			for i, index := range indexes {
				t := streams.Task{Subtopology: id, Partition: index, Role: role}
				tasks[t] = epoch
				if len(epochs) == len(indexes) {
					tasks[t] = epochs[i]
				}
			}
		}
	}
	return tasks
}

func appendPair(b []byte, key, value string) []byte {
	return appendTag(kbin.AppendCompactString(kbin.AppendCompactString(b, key), value), nil)
}

func (p streamsProfile) encode() []byte {
	b := kbin.AppendCompactNullableString(newValue(), nullable(p.instanceID))
	b = kbin.AppendCompactNullableString(b, nullable(p.rackID))
	b = kbin.AppendCompactString(kbin.AppendCompactString(b, p.clientID), p.clientHost)
	b = kbin.AppendInt32(kbin.AppendInt32(b, p.rebalanceTimeoutMillis), p.topologyEpoch)
	b = kbin.AppendCompactString(b, p.processID)
	if p.endpoint == nil {
		b = kbin.AppendInt8(b, -1)
	} else {
		b = appendTag(kbin.AppendUint16(kbin.AppendCompactString(append(b, 1), p.endpoint.Host), p.endpoint.Port), nil)
	}
	return appendTag(appendList(b, p.tags, func(b []byte, tag kmsg.StreamsGroupHeartbeatRequestClientTag) []byte {
		return appendPair(b, tag.Key, tag.Value)
	}), nil)
}

func (r *reader) streamsProfile() streamsProfile {
	p := streamsProfile{
		instanceID: text(r.CompactNullableString()), rackID: text(r.CompactNullableString()),
		clientID: r.CompactString(), clientHost: r.CompactString(),
		rebalanceTimeoutMillis: r.Int32(), topologyEpoch: r.Int32(), processID: r.CompactString(),
	}
	if r.Int8() > 0 {
		p.endpoint = &kmsg.StreamsGroupHeartbeatRequestUserEndpoint{Host: r.CompactString(), Port: r.Uint16()}
		r.tag()
	}
	p.tags = readList(r, func() kmsg.StreamsGroupHeartbeatRequestClientTag {
		defer r.tag()
		return kmsg.StreamsGroupHeartbeatRequestClientTag{Key: r.CompactString(), Value: r.CompactString()}
	})
	return p
}

func encodeTopology(t *streams.Topology) []byte {
	b := kbin.AppendInt32(newValue(), t.Epoch)
	return appendTag(appendList(b, t.Subtopologies, func(b []byte, s streams.Subtopology) []byte {
		b = appendStrings(appendStrings(kbin.AppendCompactString(b, s.SubtopologyID), s.SourceTopics), s.SourceTopicRegex)
		b = appendStrings(appendList(b, s.StateChangelogTopics, appendTopicInfo), s.RepartitionSinkTopics)
		b = appendList(b, s.RepartitionSourceTopics, appendTopicInfo)
		return appendTag(appendList(b, s.CopartitionGroups, func(b []byte, group copartitionGroup) []byte {
			for _, indexes := range [][]int16{group.SourceTopics, group.SourceTopicRegex, group.RepartitionSourceTopics} {
				b = appendList(b, indexes, kbin.AppendInt16)
			}
			return appendTag(b, nil)
		}), nil)
	}), nil)
}

func appendTopicInfo(b []byte, t kmsg.TopicInfo) []byte {
	b = kbin.AppendInt16(kbin.AppendInt32(kbin.AppendCompactString(b, t.Topic), t.NumPartitions), t.ReplicationFactor)
	return appendTag(appendList(b, t.Configs, func(b []byte, c kmsg.TopicInfoConfig) []byte {
		return appendPair(b, c.Key, c.Value)
	}), nil)
}

func (r *reader) subtopology() streams.Subtopology {
	defer r.tag()
	return streams.Subtopology{
		SubtopologyID: r.CompactString(), SourceTopics: r.strings(), SourceTopicRegex: r.strings(),
		StateChangelogTopics: readList(r, r.topicInfo), RepartitionSinkTopics: r.strings(),
		RepartitionSourceTopics: readList(r, r.topicInfo),
		CopartitionGroups: readList(r, func() copartitionGroup {
			defer r.tag()
			return copartitionGroup{
				SourceTopics: readList(r, r.Int16), SourceTopicRegex: readList(r, r.Int16),
				RepartitionSourceTopics: readList(r, r.Int16),
			}
		}),
	}
}

func (r *reader) topicInfo() kmsg.TopicInfo {
	defer r.tag()
	return kmsg.TopicInfo{
		Topic: r.CompactString(), NumPartitions: r.Int32(), ReplicationFactor: r.Int16(),
		Configs: readList(r, func() kmsg.TopicInfoConfig {
			defer r.tag()
			return kmsg.TopicInfoConfig{Key: r.CompactString(), Value: r.CompactString()}
		}),
	}
}

func (g *streamsGroup) replay(k key, value []byte) error {
	if value == nil {
		if k.kind == streamsProfileKey {
			delete(g.members, k.name)
		}
		return nil
	}
	m := g.members[k.name]
	if m == nil && k.kind.hasName() {
		m = &streamsMember{id: k.name}
		g.members[m.id] = m
	}
	r := newReader(value)
	switch k.kind {
	case streamsEpochKey:
		g.epoch, g.topicsHash = r.Int32(), r.Int64()
	case streamsTargetEpochKey:
		g.targetEpoch = r.Int32()
	case streamsTopologyKey:
		// One that we would have refused can only be Kafka's. Its group has no tasks until it is deleted.
		if t := (&streams.Topology{Epoch: r.Int32(), Subtopologies: readList(r, r.subtopology)}); streams.Check(t) == nil {
			g.topology = t
		}
	case streamsProfileKey:
		m.streamsProfile = r.streamsProfile()
	case streamsTargetKey:
		m.target = r.tasks(0)
	default:
		m.epoch, m.previousEpoch, m.phase = r.Int32(), r.Int32(), phase(r.Int8()-1)
		m.assigned, m.revoking = r.tasks(m.epoch), r.tasks(m.epoch)
	}
	return r.Complete()
}
