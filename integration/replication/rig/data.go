//go:build unix

package rig

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// Tests name records by their keys, and write a log as its keys with spaces between them.

// Values of acks.
const (
	AcksAll    int16 = -1
	AcksLeader int16 = 1
)

// SmallSegments is the topic config under which each Big record fills a segment of its own.
const SmallSegments = "segment.bytes=1048576"

// Batch is one batch with a record for each key.
func Batch(keys string) []byte {
	var records []kit.Record
	for key := range strings.FieldsSeq(keys) {
		records = append(records, kit.KV(key, "value of "+key))
	}
	return kit.Batch(records...)
}

// Big is a batch with one record of 600 KB.
func Big(key string) []byte { return kit.Batch(kit.KV(key, strings.Repeat("x", 600_000))) }

// Send writes a batch to partition 0 on one node, which may take that long to replicate it.
func (r *Rig) Send(id int32, topic string, acks int16, timeout time.Duration, batch []byte) kmsg.ProduceResponseTopicPartition {
	r.T.Helper()
	req := kit.ProduceRequest(topic, 0, acks, batch)
	req.TimeoutMillis = int32(timeout.Milliseconds())
	return kit.Do[*kmsg.ProduceResponse](r.Env, id, req).Topics[0].Partitions[0]
}

// Write sends batches that must be accepted.
func (r *Rig) Write(id int32, topic string, acks int16, batches ...[]byte) {
	r.T.Helper()
	for _, batch := range batches {
		kit.Code(r.T, fmt.Sprintf("acks=%d write to node %d", acks, id), r.Send(id, topic, acks, 30*time.Second, batch).ErrorCode, nil)
	}
}

// Keys lists the records' keys.
func Keys(records []*kgo.Record) string {
	var keys []string
	for _, record := range records {
		keys = append(keys, string(record.Key))
	}
	return strings.Join(keys, " ")
}

// Read is what a consumer gets from partition 0 on one node.
func (r *Rig) Read(id int32, topic string) string {
	r.T.Helper()
	return Keys(r.ReadAll(id, topic))
}

// AwaitRead waits until Read gives exactly these keys.
func (r *Rig) AwaitRead(id int32, topic, keys string) {
	r.T.Helper()
	kit.Eventually(r.T, func() error { return Want(fmt.Sprint("records served by node ", id), r.Read(id, topic), keys) })
}

// Stored is the content of a replica's segment files, in order.
func (r *Rig) Stored(id int32, topic string, partition int32) []byte {
	var stored []byte
	paths, _ := filepath.Glob(filepath.Join(r.Node(id).DataDir, fmt.Sprint(topic, "-", partition), "*.log"))
	for _, path := range paths {
		raw, _ := os.ReadFile(path) // The broker may have just removed it.
		size := 0
		for _, batch := range kit.Batches(raw) {
			size += 12 + int(batch.Length)
		}
		stored = append(stored, raw[:size]...)
	}
	return stored
}

// StoredKeys lists the records in the segment files of a replica of partition 0, committed or not.
func (r *Rig) StoredKeys(id int32, topic string) string {
	r.T.Helper()
	records, _ := kit.Records(r.T, kmsg.FetchResponseTopicPartition{RecordBatches: r.Stored(id, topic, 0)}, 0, kgo.ReadUncommitted())
	return Keys(records)
}

// AwaitStored waits until each of these replicas of partition 0 stores exactly these keys, in the same bytes.
func (r *Rig) AwaitStored(topic, keys string, ids ...int32) {
	r.T.Helper()
	kit.Eventually(r.T, func() error {
		for _, id := range ids {
			if err := Want(fmt.Sprint("records stored by node ", id), r.StoredKeys(id, topic), keys); err != nil {
				return err
			}
		}
		return r.SameBytes(topic, 0, ids...)
	})
}

// SameBytes is an error unless these replicas store the same bytes, and some.
func (r *Rig) SameBytes(topic string, partition int32, ids ...int32) error {
	first := r.Stored(ids[0], topic, partition)
	for _, id := range ids {
		if other := r.Stored(id, topic, partition); len(other) == 0 || !bytes.Equal(first, other) {
			return fmt.Errorf("partition %d: node %d stores %d bytes and node %d stores %d, which should be the same ones",
				partition, ids[0], len(first), id, len(other))
		}
	}
	return nil
}

// AwaitGone waits until these nodes have no folder for partition 0, not even one renamed for deletion.
// A folder that a node finds unowned at startup may instead be set aside, under a name that ends in -stray.
func (r *Rig) AwaitGone(topic string, ids ...int32) {
	r.T.Helper()
	kit.Eventually(r.T, func() error {
		for _, id := range ids {
			left, _ := filepath.Glob(filepath.Join(r.Node(id).DataDir, topic+"-0*"))
			left = slices.DeleteFunc(left, func(path string) bool { return strings.HasSuffix(path, "-stray") })
			if len(left) > 0 {
				return fmt.Errorf("node %d still has %v", id, left)
			}
		}
		return nil
	})
}

// ProducerID obtains an id for an idempotent producer, at epoch 0.
func (r *Rig) ProducerID() (id int64) {
	r.T.Helper()
	req := kmsg.NewPtrInitProducerIDRequest()
	req.Version = 4
	kit.Eventually(r.T, func() error { // A broker may have to get a block of ids first.
		resp := kit.Do[*kmsg.InitProducerIDResponse](r.Env, r.Up()[0], req)
		id = resp.ProducerID
		return Want("InitProducerId error code", resp.ErrorCode, 0)
	})
	return id
}

// Sequenced is Batch from an idempotent producer.
func Sequenced(producer int64, sequence int32, keys string) []byte {
	batch := kit.Batches(Batch(keys))[0]
	batch.ProducerID, batch.ProducerEpoch, batch.FirstSequence = producer, 0, sequence
	return kit.Encode(batch)
}
