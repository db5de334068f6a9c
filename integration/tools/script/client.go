//go:build unix

package script

import (
	"context"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// A tool takes a second or more to start, so tests set up, wait and cross-check with the Go client.

// Send writes records, each to the partition it names, and waits for acks=all.
func Send(e *kit.Env, topic string, records ...*kgo.Record) {
	e.T.Helper()
	client := e.Client(kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(128<<10), kgo.UnknownTopicRetries(-1))
	defer client.Close()
	kit.Must(e.T, client.ProduceSync(e.Ctx, records...).FirstErr())
}

// Fill writes one record for each value.
func Fill(e *kit.Env, topic string, partition int32, values ...string) {
	e.T.Helper()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Partition: partition, Value: []byte(value)})
	}
	Send(e, topic, records...)
}

// Numbers counts from one number up to, but without, another.
func Numbers(from, to int) []string {
	var numbers []string
	for i := from; i < to; i++ {
		numbers = append(numbers, strconv.Itoa(i))
	}
	return numbers
}

// Values returns the records' values.
func Values(records []*kgo.Record) []string {
	var values []string
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	return values
}

// Committed returns what a read_committed consumer can see of a topic now, in order within each partition.
func Committed(e *kit.Env, topic string) []*kgo.Record {
	e.T.Helper()
	var starts, ends kadm.ListedOffsets
	kit.Eventually(e.T, func() (err error) {
		if starts, err = listed(e.Admin.ListStartOffsets(e.Ctx, topic)); err == nil {
			ends, err = listed(e.Admin.ListCommittedOffsets(e.Ctx, topic))
		}
		return err
	})
	left := map[int32]int64{}
	for p, end := range ends[topic] {
		if end.Offset > starts[topic][p].Offset {
			left[p] = end.Offset
		}
	}
	client := e.Client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer client.Close()
	ctx, cancel := context.WithTimeout(e.Ctx, cluster.Patience/2)
	defer cancel()
	var records []*kgo.Record
	for len(left) > 0 {
		fetches := client.PollFetches(ctx)
		kit.Must(e.T, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) {
			if r.Offset < left[r.Partition] && !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if r.Offset >= left[r.Partition]-1 {
				delete(left, r.Partition)
			}
		})
	}
	return records
}

func listed(offsets kadm.ListedOffsets, err error) (kadm.ListedOffsets, error) {
	if err == nil {
		err = offsets.Error()
	}
	return offsets, err
}

// Commit stores a group's offsets for partitions 0, 1 and so on.
func Commit(e *kit.Env, group, topic string, at ...int64) {
	e.T.Helper()
	var offsets kadm.Offsets
	for p, offset := range at {
		offsets.AddOffset(topic, int32(p), offset, -1)
	}
	kit.Eventually(e.T, func() error { return e.Admin.CommitAllOffsets(e.Ctx, group, offsets) })
}

// Offsets returns a group's committed offsets for a topic, as sorted "partition offset" lines.
func Offsets(e *kit.Env, group, topic string) []string {
	e.T.Helper()
	offsets, err := e.Admin.FetchOffsets(e.Ctx, group)
	kit.Must(e.T, err)
	var lines []string
	for p, o := range offsets[topic] {
		lines = append(lines, fmt.Sprint(p, o.At))
	}
	return Sorted(lines)
}

// Everywhere waits until check passes on every node. A change may be acknowledged before all of them know of it.
func Everywhere(e *kit.Env, check func(node int32) error) {
	e.T.Helper()
	for _, n := range e.Nodes {
		kit.Eventually(e.T, func() error { return check(n.ID) })
	}
}
