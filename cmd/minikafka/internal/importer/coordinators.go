package importer

import (
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// placement is the partition of an internal topic in which each group, or each transactional id, was found.
type placement map[string]int32

// partitions works out how many the topic had, since a coordinator finds a key by that number. The folders do not
// say: a broker has only some of them.
func (p placement) partitions(atLeast int32) int32 {
	const usual, most = 50, 10_000
	fits := func(count int32) bool {
		for key, index := range p {
			if metadata.PartitionFor(key, count) != index {
				return false
			}
		}
		return count >= atLeast
	}
	for count := atLeast; count <= most && !fits(usual); count++ {
		if fits(count) {
			return count
		}
	}
	return max(atLeast, usual)
}

// noteCoordinated reads a batch of an internal topic. What it cannot read is left for the coordinator to report.
func (r *run) noteCoordinated(topic string, index int32, b record.Batch) {
	if b.IsControl() {
		if marker, err := b.Marker(); err == nil && topic == metadata.OffsetsTopic {
			r.offsets.end(index, marker)
		}
		return
	}
	if r.coordinated[topic] == nil {
		r.coordinated[topic] = placement{}
	}
	records := b.Scan()
	defer records.Close()
	for records.Next() {
		key := kbin.Reader{Src: records.Record.Key}
		kind, name := key.Int16(), key.String()
		if key.Ok() && kind > lastOffsetKind && topic == metadata.OffsetsTopic { // A share group has no offsets.
			r.coordinated[topic][name] = index
		}
		if !key.Ok() || kind > lastOffsetKind {
			continue
		}
		if topic == metadata.ShareStateTopic {
			shared := sharedPartition{key.Uuid(), key.Int32()}
			r.coordinated[topic][fmt.Sprintf("%s:%s:%d", name, shared.topicID, shared.index)] = index
			r.noteShareEpoch(shared, kind, records.Record.Value)
			continue
		}
		r.coordinated[topic][name] = index
		var transaction kmsg.TxnMetadataValue
		if topic == metadata.OffsetsTopic {
			r.offsets.add(commitKey{index, name, key.String(), key.Int32()}, b, &records.Record)
		} else if transaction.ReadFrom(records.Record.Value) == nil {
			r.usedProducerID(transaction.ProducerID)
		}
	}
}

type sharedPartition struct {
	topicID metadata.UUID
	index   int32
}

// noteShareEpoch keeps the highest leader epoch in a partition's share states. A leader with a lower one is refused.
func (r *run) noteShareEpoch(p sharedPartition, kind int16, encoded []byte) {
	value := kbin.Reader{Src: encoded}
	value.Span(2 + 4)
	if kind == 0 { // After its version and its own epoch, a snapshot has the state's epoch.
		value.Int32()
	}
	if r.shareEpochs == nil {
		r.shareEpochs = map[sharedPartition]int32{}
	}
	r.shareEpochs[p] = max(r.shareEpochs[p], value.Int32())
}

// lastOffsetKind is the highest first field of a key that holds a committed offset.
const lastOffsetKind = 1

type commitKey struct {
	index        int32 // Of the offsets topic.
	group, topic string
	partition    int32
}

type commit struct {
	kmsg.OffsetCommitValue
	at record.Offset // Of two records the later wins, whichever is committed last.
}

type transactionKey struct {
	index      int32
	producerID int64
}

// offsets follows the offsets topic to learn where each group stands.
type offsets struct {
	committed map[commitKey]commit
	pending   map[transactionKey]map[commitKey]commit
}

func newOffsets() *offsets {
	return &offsets{map[commitKey]commit{}, map[transactionKey]map[commitKey]commit{}}
}

func (o *offsets) add(key commitKey, b record.Batch, r *record.Record) {
	c := commit{at: r.Offset}
	switch transaction := (transactionKey{key.index, b.ProducerID()}); {
	case r.Value == nil || c.ReadFrom(r.Value) != nil:
		delete(o.committed, key)
		for _, pending := range o.pending {
			delete(pending, key)
		}
	case !b.IsTransactional():
		o.committed[key] = c
	case o.pending[transaction] == nil:
		o.pending[transaction] = map[commitKey]commit{key: c}
	default:
		o.pending[transaction][key] = c
	}
}

func (o *offsets) end(index int32, marker record.Marker) {
	transaction := transactionKey{index, marker.ProducerID}
	for key, c := range o.pending[transaction] {
		if marker.Commit && c.at >= o.committed[key].at {
			o.committed[key] = c
		}
	}
	delete(o.pending, transaction)
}

// keep commits each offset again in the one form that can say "never expires", and counts the groups. Otherwise those
// of a disk that has lain for a week would go at the first check. A group's next commit ages as usual.
func (o *offsets) keep(store *log.Store, p *plan) (groups int, _ error) {
	for _, pending := range o.pending { // A later record would win over a transaction that is yet to commit.
		for key := range pending {
			delete(o.committed, key)
		}
	}
	names := map[string]bool{}
	for key, c := range o.committed {
		t := p.find(key.topic)
		if t == nil || c.TopicID != t.id && c.TopicID != [16]byte{} {
			continue
		}
		names[key.group] = true
		if !t.counted && key.partition < maxPartitions {
			t.partitions = max(t.partitions, key.partition+1)
		}
		if err := commitForEver(store.Find(metadata.OffsetsTopic, key.index), key, c.OffsetCommitValue); err != nil {
			return 0, err
		}
	}
	return len(names), nil
}

func commitForEver(l *log.Log, key commitKey, value kmsg.OffsetCommitValue) error {
	value.Version, value.ExpireTimestamp = 1, math.MaxInt64/2
	encoded := kmsg.OffsetCommitKey{Version: 1, Group: key.group, Topic: key.topic, Partition: key.partition}
	var b record.Builder
	b.Add(time.Now().UnixMilli(), encoded.AppendTo(nil), value.AppendTo(nil))
	_, err := l.Append(b.Build(), log.AppendOptions{Origin: log.FromCoordinator, LeaderEpoch: max(l.LatestEpoch(), 0)})
	return err
}
