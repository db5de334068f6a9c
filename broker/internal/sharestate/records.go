package sharestate

import (
	"cmp"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// The kinds of record, as Kafka numbers them. Only Kafka writes updates, so we meet them after an import.
const (
	snapshotKey = 0
	updateKey   = 1
)

const (
	finishedTag = 0
	// ExhaustedTag carries State.Exhausted in a record and in a write request. Kafka passes over tags that it lacks.
	ExhaustedTag = 20000

	maxGroupBytes = math.MaxInt16
)

// snapshot is a state as it is stored.
type snapshot struct {
	State
	epoch     int32
	writtenAt int64
	updated   bool // It rests on update records, of which compaction would keep only the last.
}

func (k Key) encode() []byte {
	b := kbin.AppendString(kbin.AppendInt16(nil, snapshotKey), k.Group)
	return kbin.AppendInt32(kbin.AppendUuid(b, k.TopicID), k.Partition)
}

func (s snapshot) encode() []byte {
	b := kbin.AppendInt16(make([]byte, 0, 64), 0)
	for _, epoch := range []int32{s.epoch, s.StateEpoch, s.LeaderEpoch} {
		b = kbin.AppendInt32(b, epoch)
	}
	for _, number := range []int64{s.Start, s.writtenAt, s.writtenAt} {
		b = kbin.AppendInt64(b, number)
	}
	b = AppendRuns(b, s.Runs)
	if len(s.Exhausted) == 0 {
		return kbin.AppendInt32(append(b, 1, finishedTag, 4), s.Finished)
	}
	exhausted := AppendRuns(nil, s.Exhausted)
	b = kbin.AppendUvarint(kbin.AppendInt32(append(b, 2, finishedTag, 4), s.Finished), ExhaustedTag)
	return append(kbin.AppendUvarint(b, uint32(len(exhausted))), exhausted...)
}

// AppendRuns encodes runs as Kafka's state batches.
func AppendRuns(b []byte, runs []Run) []byte {
	b = kbin.AppendCompactArrayLen(b, len(runs))
	for _, r := range runs {
		b = kbin.AppendInt64(kbin.AppendInt64(b, r.First), r.Last)
		b = append(kbin.AppendInt16(kbin.AppendInt8(b, int8(r.Status)), r.Deliveries), 0)
	}
	return b
}

// ReadRuns is the reverse of AppendRuns. It leaves errors in the reader.
func ReadRuns(r *kbin.Reader) (runs []Run) {
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		runs = append(runs, Run{r.Int64(), r.Int64(), Status(r.Int8()), r.Int16()})
		readTags(r, func(uint32, *kbin.Reader) {})
	}
	return runs
}

func readTags(r *kbin.Reader, visit func(tag uint32, content *kbin.Reader)) {
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		visit(r.Uvarint(), &kbin.Reader{Src: r.Span(int(r.Uvarint()))})
	}
}

func decodeValue(kind int16, value []byte) (s snapshot, err error) {
	r := &kbin.Reader{Src: value}
	r.Int16() // Later versions may only add tags.
	s.epoch = r.Int32()
	if kind == snapshotKey {
		s.StateEpoch = r.Int32()
	}
	s.LeaderEpoch, s.Start = r.Int32(), max(r.Int64(), NoOffset)
	if kind == snapshotKey {
		_, s.writtenAt = r.Int64(), r.Int64()
	}
	s.Runs, s.Finished = combine(ReadRuns(r), s.Start), unknownCount
	readTags(r, func(tag uint32, content *kbin.Reader) {
		switch tag {
		case finishedTag:
			s.Finished = content.Int32()
		case ExhaustedTag:
			s.Exhausted = ReadRuns(content)
		}
	})
	return s, r.Complete()
}

// Replay applies a batch of the journal. It skips the kinds of record that this version does not know.
func (m *machine) Replay(batch shard.Batch) error {
	for _, record := range batch.Records {
		r := kbin.Reader{Src: record.Key}
		kind := r.Int16()
		if kind != snapshotKey && kind != updateKey {
			continue
		}
		k := Key{r.String(), r.Uuid(), r.Int32()}
		if err := cmp.Or(r.Complete(), m.replay(kind, k, record.Value)); err != nil {
			return fmt.Errorf("a record of kind %d for share group %q is malformed: %w", kind, k.Group, err)
		}
	}
	return nil
}

func (m *machine) replay(kind int16, k Key, value []byte) error {
	if value == nil {
		if kind == snapshotKey {
			delete(m.states, k)
		}
		return nil
	}
	s, err := decodeValue(kind, value)
	old, exists := m.states[k]
	if kind == snapshotKey {
		m.set(k, s)
	} else if exists {
		old.State, old.updated = old.merge(s.State), true
		m.set(k, old)
	}
	return err
}

// Start follows the last Replay.
func (m *machine) Start() {
	for k, s := range m.states {
		if s.updated {
			m.store(k, s.State)
		}
	}
	m.scheduleSweep()
}
