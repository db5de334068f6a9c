//go:build unix

package main

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const (
	shareBatchRecords = 100
	sharePollRecords  = 500 // As max.poll.records is by default.
)

func (s *session) servesShareGroups() bool {
	return slices.ContainsFunc(must(kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, s.client)).ApiKeys,
		func(k kmsg.ApiVersionsResponseApiKey) bool { return k.ApiKey == int16(kmsg.ShareFetch) })
}

// queue fills a topic, and has the share group of the same name begin at its start.
func (s *session) queue(partitions int32, recordsEach int) string {
	topic := s.topic(partitions, 1)
	alter := kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: topic,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{
			{Name: "share.auto.offset.reset", Value: new("earliest")},
		},
	}}}
	check(kerr.ErrorForCode(must(alter.RequestWith(ctx, s.client)).Resources[0].ErrorCode))
	batch, _ := batchOf(shareBatchRecords, 100, false)
	p := dial(s.Nodes[0].Addr)
	defer p.Close()
	for i := range partitions {
		p.replay(frameOf(kit.ProduceRequest(topic, i, -1, batch)), recordsEach/shareBatchRecords, 5, (*peer).readAck)
	}
	return topic
}

// worker is a share consumer on the wire.
type worker struct {
	*cluster.Conn
	next kmsg.ShareFetchRequest
}

// newWorker returns once the group has given the worker a partition. It then fetches from all of them.
func (s *session) newWorker(topic string, partitions int32) *worker {
	id := make([]byte, 16)
	must(rand.Read(id))
	beat := kmsg.ShareGroupHeartbeatRequest{
		GroupID: topic, MemberID: base64.RawURLEncoding.EncodeToString(id), SubscribedTopicNames: []string{topic},
	}
	var wanted kmsg.ShareFetchRequestTopic
	until(func() bool {
		resp, err := beat.RequestWith(ctx, s.client)
		if err != nil { // The coordinator's topic is still being created.
			return false
		}
		beat.MemberEpoch = resp.MemberEpoch
		if resp.Assignment == nil || len(resp.Assignment.TopicPartitions) == 0 {
			return false
		}
		wanted.TopicID = resp.Assignment.TopicPartitions[0].TopicID
		return true
	})
	for i := range partitions {
		wanted.Partitions = append(wanted.Partitions, kmsg.ShareFetchRequestTopicPartition{Partition: i})
	}
	return &worker{must(cluster.Dial(s.Nodes[0].Addr)), kmsg.ShareFetchRequest{
		Version: 1, GroupID: &topic, MemberID: &beat.MemberID, MaxWaitMillis: 1, MinBytes: 1, MaxBytes: mib,
		MaxRecords: sharePollRecords, BatchSize: sharePollRecords, Topics: []kmsg.ShareFetchRequestTopic{wanted},
	}}
}

// fetch returns the number of records that it acquired. With accept, the next fetch acknowledges them.
func (w *worker) fetch(accept bool) (records int64) {
	resp := must(w.Do(&w.next)).(*kmsg.ShareFetchResponse)
	check(kerr.ErrorForCode(resp.ErrorCode))
	w.next.ShareSessionEpoch++
	w.next.Topics = nil
	for _, t := range resp.Topics {
		acks := kmsg.ShareFetchRequestTopic{TopicID: t.TopicID}
		for _, p := range t.Partitions {
			check(kerr.ErrorForCode(p.AcknowledgeErrorCode))
			ack := kmsg.ShareFetchRequestTopicPartition{Partition: p.Partition}
			for _, run := range p.AcquiredRecords {
				records += run.LastOffset - run.FirstOffset + 1
				ack.AcknowledgementBatches = append(ack.AcknowledgementBatches,
					kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch{
						FirstOffset: run.FirstOffset, LastOffset: run.LastOffset, AcknowledgeTypes: []int8{1},
					})
			}
			acks.Partitions = append(acks.Partitions, ack)
		}
		if accept {
			w.next.Topics = append(w.next.Topics, acks)
		}
	}
	return records
}

// shareRate has two workers take and accept the records of one partition. It begins once the first records come.
func (s *session) shareRate() float64 {
	const records = 200_000
	topic, workers := s.queue(1, records), make([]*worker, streams)
	defer func() { must(s.admin.DeleteTopic(ctx, topic)) }()
	for i := range workers {
		workers[i] = s.newWorker(topic, 1)
		defer workers[i].Close()
	}
	var taken atomic.Int64
	until(func() bool { return taken.Add(workers[0].fetch(true)) > 0 })
	timed := records - taken.Load()
	seconds := together(len(workers), func(i int) {
		for more := true; more; {
			got := workers[i].fetch(true)
			more = taken.Add(got) < records || got > 0
		}
	})
	if taken.Load() != records {
		panic("a record that was accepted came again")
	}
	return float64(timed) / seconds
}

// manyLocks has one worker acquire as many records as each partition lets it, and acknowledge none.
func manyLocks(b *broker, partitions int32) {
	const locksEach = 2000 // group.share.partition.max.record.locks
	s := open(must(cluster.Start(b.options(1))))
	defer s.close()
	if !s.servesShareGroups() {
		return
	}
	w := s.newWorker(s.queue(partitions, locksEach), partitions)
	defer w.Close()
	var times []float64
	locks := int64(partitions) * locksEach
	for held := int64(0); held < locks; {
		var got int64
		took := millis(func() { got = w.fetch(false) })
		if got > 0 {
			held, times = held+got, append(times, 1000*took*sharePollRecords/float64(got))
		}
	}
	b.report(fmt.Sprintf("%d share locks: acquire 500, p50, us", locks), median(times))
	b.report(fmt.Sprintf("%d share locks: memory, MiB", locks), memoryMiB(s.Cluster, "VmRSS"))
}
