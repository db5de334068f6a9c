package group

import (
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// keyKind opens each key in __consumer_offsets, and says what the record is. The numbers are Kafka's.
type keyKind int16

const (
	legacyOffsetKey   keyKind = 0
	offsetKey         keyKind = 1
	classicGroupKey   keyKind = 2
	groupEpochKey     keyKind = 3
	memberProfileKey  keyKind = 5
	targetEpochKey    keyKind = 6
	memberTargetKey   keyKind = 7
	memberProgressKey keyKind = 8
	regexKey          keyKind = 16

	shareProfileKey     keyKind = 10
	shareEpochKey       keyKind = 11
	shareTargetEpochKey keyKind = 12
	shareTargetKey      keyKind = 13
	shareProgressKey    keyKind = 14
	shareStatesKey      keyKind = 15

	streamsEpochKey       keyKind = 17
	streamsProfileKey     keyKind = 19
	streamsTargetEpochKey keyKind = 20
	streamsTargetKey      keyKind = 21
	streamsProgressKey    keyKind = 22
	streamsTopologyKey    keyKind = 23
)

// key is a kind, a group id and, for some kinds, a name and a partition.
type key struct {
	kind      keyKind
	group     string
	name      string // A topic, a member id or a regular expression.
	partition int32
}

func (k keyKind) isOffset() bool { return k == legacyOffsetKey || k == offsetKey }

func (k keyKind) isShare() bool { return k >= shareProfileKey && k <= shareStatesKey }

func (k keyKind) isStreams() bool {
	return k == streamsEpochKey || k >= streamsProfileKey && k <= streamsTopologyKey
}

func (k keyKind) hasName() bool {
	return k.isOffset() || slices.Contains([]keyKind{
		memberProfileKey, memberTargetKey, memberProgressKey, regexKey, shareProfileKey, shareTargetKey, shareProgressKey,
		streamsProfileKey, streamsTargetKey, streamsProgressKey,
	}, k)
}

func (k keyKind) isKnown() bool {
	return k.hasName() || k == classicGroupKey || k == groupEpochKey || k == targetEpochKey || k.isShare() || k.isStreams()
}

// tooLong reports whether a name cannot be stored. Requests have room for longer strings than records do.
func tooLong(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(name) > math.MaxInt16 })
}

func (k key) encode() []byte {
	b := kbin.AppendInt16(make([]byte, 0, 10+len(k.group)+len(k.name)), int16(k.kind))
	b = kbin.AppendString(b, k.group)
	if k.kind.hasName() {
		b = kbin.AppendString(b, k.name)
	}
	if k.kind.isOffset() {
		b = kbin.AppendInt32(b, k.partition)
	}
	return b
}

func decodeKey(encoded []byte) (key, error) {
	r := kbin.Reader{Src: encoded}
	k := key{kind: keyKind(r.Int16())}
	if k.kind.isKnown() {
		k.group = r.String()
	}
	if k.kind.hasName() {
		k.name = r.String()
	}
	if k.kind.isOffset() {
		k.partition = r.Int32()
	}
	return k, r.Complete()
}

// Replay applies a batch of the journal. It skips the kinds of record that this version does not know.
func (m *machine) Replay(batch shard.Batch) error {
	if batch.Marker != nil {
		m.endTransaction(batch.Producer.ID, batch.Marker.Commit)
	}
	for _, r := range batch.Records {
		k, err := decodeKey(r.Key)
		if err == nil && k.kind.isKnown() {
			err = m.replay(k, slices.Clone(r.Value), batch.Producer)
		}
		if err != nil {
			return fmt.Errorf("a record of kind %d for group %q is malformed: %w", k.kind, k.group, err)
		}
	}
	return nil
}

func (m *machine) replay(k key, value []byte, producer *shard.Producer) (err error) {
	g := m.groups[k.group]
	if g == nil {
		g = &group{machine: m, id: k.group, offsets: offsets{}}
		g.register()
	}
	switch {
	case k.kind.isOffset():
		err = g.replayOffset(TopicPartition{k.name, k.partition}, value, producer)
	case k.kind == classicGroupKey:
		err = g.replayClassic(value)
	case k.kind.isStreams():
		err = replayAs(g, newStreamsGroup, streamsEpochKey, k, value)
	case k.kind.isShare():
		err = replayAs(g, newShareGroup, shareEpochKey, k, value)
	default:
		err = replayAs(g, newConsumerGroup, groupEpochKey, k, value)
	}
	if g.membership == nil && !g.hasOffsets() {
		delete(m.groups, g.id)
	}
	return err
}

func (g *group) replayClassic(value []byte) error {
	if value == nil {
		if _, ok := g.membership.(*classicGroup); ok {
			g.membership = nil
		}
		return nil
	}
	classic, err := decodeClassicGroup(g, value)
	if err != nil {
		return err
	}
	if before, ok := g.membership.(*classicGroup); ok {
		for id, m := range before.members {
			if classic.members[id] == nil {
				g.rememberSubscription(before.topicsOf(m), "")
			}
		}
	}
	g.membership = classic
	return nil
}

// replayer is a membership that is stored in many records.
type replayer interface {
	membership
	replay(k key, value []byte) error
}

// replayAs applies a record of a membership of type T, which ends with the tombstone of its epoch.
func replayAs[T replayer](g *group, begin func(*group) T, epochKey keyKind, k key, value []byte) error {
	ms, ok := g.membership.(T)
	switch {
	case !ok && value == nil: // Compaction has removed what this tombstone erases.
		return nil
	case !ok:
		ms = begin(g)
		g.membership = ms
	case k.kind == epochKey && value == nil:
		g.membership = nil
		return nil
	}
	return ms.replay(k, value)
}

// Start follows the last Replay.
func (m *machine) Start() {
	for _, g := range m.groups {
		switch {
		case g.membership != nil:
			g.membership.start()
		case g.hasOffsets():
			g.membership = newClassicGroup(g)
		default:
			delete(m.groups, g.id)
		}
	}
	m.groupsChanged()
}
