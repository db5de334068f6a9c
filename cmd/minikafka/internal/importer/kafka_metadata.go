package importer

// Apache Kafka keeps its metadata as records in the partition __cluster_metadata-0: a snapshot, and the log from there
// on (KIP-631, KIP-630). Only the records about topics, replicas, settings and producer ids are read here.

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// The types of record.
const (
	topicRecord           = 2
	partitionRecord       = 3
	configRecord          = 4
	partitionChangeRecord = 5
	removeTopicRecord     = 9
	producerIDsRecord     = 15
)

// The tagged fields of a partition's change.
const (
	isrTag      = 0
	leaderTag   = 1
	replicasTag = 2
	recoveryTag = 5 // It is 1 after an unclean election.
	eligibleTag = 6
)

// firstEligibleTag is where a new partition has its eligible replicas.
const firstEligibleTag = 1

type kafkaMetadata struct {
	*cluster
	byID map[metadata.UUID]*metadata.Topic
}

// readKafkaMetadata fails if any record is missing, as the rest would then speak against folders that are sound.
func readKafkaMetadata(dataDir, clusterID string) (*cluster, error) {
	dir := filepath.Join(dataDir, "__cluster_metadata-0")
	m := kafkaMetadata{newCluster(clusterID), map[metadata.UUID]*metadata.Topic{}}
	m.forgets = true // A snapshot lists no deletions.
	snapshots, _ := fs.Glob(os.DirFS(dir), "[0-9]*.checkpoint")
	if len(snapshots) > 0 {
		if err := m.readSnapshot(filepath.Join(dir, slices.Max(snapshots))); err != nil {
			return nil, err
		}
	}
	segments, _ := fs.Glob(os.DirFS(dir), "[0-9]*.log")
	for _, name := range segments {
		if err := m.readSegment(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	if m.position == 0 {
		return newCluster(""), nil
	}
	return m.cluster, nil
}

// offsetInName is where a segment begins, or where a snapshot ends.
func offsetInName(path string) (int64, error) {
	const digits = 20
	return strconv.ParseInt(fmt.Sprintf("%.*s", digits, filepath.Base(path)), 10, 64)
}

func (m kafkaMetadata) readSnapshot(path string) (err error) {
	if m.position, err = offsetInName(path); err != nil {
		return err
	}
	var damage error
	err = log.ReadBatches(path, 0, math.MaxInt64, m.applyBatch, func() { damage = fmt.Errorf("%s is damaged", path) })
	return cmp.Or(err, damage)
}

func (m kafkaMetadata) readSegment(path string) error {
	base, err := offsetInName(path)
	if err != nil {
		return err
	}
	return log.ReadBatches(path, record.Offset(base), math.MaxInt64, func(b record.Batch) error {
		switch {
		case int64(b.NextOffset()) <= m.position: // The snapshot has it.
			return nil
		case int64(b.BaseOffset()) != m.position:
			return fmt.Errorf("%s lacks offset %d", path, m.position)
		}
		m.position = int64(b.NextOffset())
		return m.applyBatch(b)
	}, func() {}) // Damage shows as a gap, unless it is a write that a crash tore.
}

func (m kafkaMetadata) applyBatch(b record.Batch) error {
	if b.IsControl() {
		return nil
	}
	records := b.Scan()
	defer records.Close()
	for records.Next() {
		value := &kbin.Reader{Src: records.Record.Value}
		m.apply(value)
		if !value.Ok() {
			return fmt.Errorf("the metadata record at offset %d is cut short", records.Record.Offset)
		}
	}
	return records.Err()
}

func (m kafkaMetadata) apply(r *kbin.Reader) {
	_, kind, version := r.Uvarint(), r.Uvarint(), r.Uvarint() // The first is the version of this frame.
	switch kind {
	case topicRecord:
		t := &metadata.Topic{Name: r.CompactString(), ID: r.Uuid(), Configs: map[string]string{}}
		m.topics[t.Name], m.byID[t.ID] = t, t
	case removeTopicRecord:
		if t := m.byID[r.Uuid()]; t != nil {
			delete(m.topics, t.Name)
			m.deletedIDs[t.ID], m.deletedNames[t.Name] = true, true
		}
	case partitionRecord:
		readPartition(r, m.partition(r), version)
	case partitionChangeRecord:
		changePartition(r, m.partition(r))
	case configRecord:
		m.configure(r)
	case producerIDsRecord:
		_, _ = r.Int32(), r.Int64() // The broker that got the block, and its epoch.
		m.nextProducerID = r.Int64()
	}
}

// configure sets or removes one setting. A topic's record comes before those of its settings.
func (m kafkaMetadata) configure(r *kbin.Reader) {
	kind, name := kmsg.ConfigResourceType(r.Int8()), r.CompactString()
	key, value := r.CompactString(), r.CompactNullableString()
	var configs map[string]string
	switch {
	case kind == kmsg.ConfigResourceTypeTopic && m.topics[name] != nil:
		configs = m.topics[name].Configs
	case kind == kmsg.ConfigResourceTypeBroker:
		if m.brokerConfigs[name] == nil {
			m.brokerConfigs[name] = map[string]string{}
		}
		configs = m.brokerConfigs[name]
	default:
		return
	}
	if value == nil {
		delete(configs, key)
	} else {
		configs[key] = *value
	}
}

// partition reads which one a record is about, and makes room for it. One of an unknown topic is read and dropped.
func (m kafkaMetadata) partition(r *kbin.Reader) *metadata.Partition {
	index, t := r.Int32(), m.byID[r.Uuid()]
	if t == nil || index < 0 || index >= maxPartitions {
		return &metadata.Partition{}
	}
	for len(t.Partitions) <= int(index) {
		t.Partitions = append(t.Partitions, metadata.Partition{})
	}
	return &t.Partitions[index]
}

func readPartition(r *kbin.Reader, p *metadata.Partition, version uint32) {
	p.Replicas, p.ISR, p.Removing, p.Adding = readNodes(r), readNodes(r), readNodes(r), readNodes(r)
	p.Leader, p.LeaderEpoch, p.Epoch = r.Int32(), r.Int32(), r.Int32()
	if version >= 1 {
		r.Span(int(r.CompactArrayLen()) * len(metadata.UUID{})) // The replicas' folders.
	}
	tags := kmsg.ReadTags(r)
	tags.Each(func(tag uint32, value []byte) {
		if tag == firstEligibleTag {
			p.Eligible = readNodes(&kbin.Reader{Src: value})
		}
	})
}

func changePartition(r *kbin.Reader, p *metadata.Partition) {
	tags := kmsg.ReadTags(r)
	tags.Each(func(tag uint32, value []byte) { // In the order of the tags.
		field := &kbin.Reader{Src: value}
		switch tag {
		case isrTag:
			p.ISR = readNodes(field)
		case leaderTag:
			p.Leader, p.LeaderEpoch = field.Int32(), p.LeaderEpoch+1
		case replicasTag:
			p.Replicas = readNodes(field)
		case recoveryTag:
			if field.Int8() == 1 {
				p.UncleanEpoch = p.LeaderEpoch
			}
		case eligibleTag:
			p.Eligible = readNodes(field)
		}
	})
}

func readNodes(r *kbin.Reader) (ids []int32) {
	for range r.CompactArrayLen() {
		ids = append(ids, r.Int32())
	}
	return ids
}
