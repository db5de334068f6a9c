//go:build unix

package main

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const (
	distinctKeys = 100_000
	batchRecords = 125
)

// cleaner fills a topic that rewrites each key about twenty times, turns compaction on and waits for it to shrink.
func cleaner(b *broker) {
	b.report("compaction, MiB/s", compactionRate(b, distinctKeys, roundBytes, min(*rounds, 4)))
}

func compactionRate(b *broker, keys, bytes, rounds int) float64 {
	o := b.options(1)
	o.Props["log.cleaner.backoff.ms"] = "10"
	s := open(must(cluster.Start(o)))
	defer s.close()
	var batches [][]byte
	for first := 0; first < keys; first += batchRecords {
		records := make([]kit.Record, batchRecords)
		for i := range records {
			records[i] = kit.Record{Key: fmt.Append(nil, "user-", first+i), Value: make([]byte, 100)}
		}
		batches = append(batches, kit.Batch(records...))
	}
	return slices.Max(sample(rounds, func() float64 {
		topic := s.topic(1, 1)
		defer func() { must(s.admin.DeleteTopic(ctx, topic)) }()
		s.set(topic, "segment.bytes", fmt.Sprint(8*mib))
		p := dial(s.Nodes[0].Addr)
		defer p.Close()
		for i := 0; i*len(batches[0]) < bytes; i++ {
			p.replay(frameOf(kit.ProduceRequest(topic, 0, -1, batches[i%len(batches)])), 1, 1, (*peer).readAck)
		}
		before := s.size(topic)
		return float64(before) / mib * 1000 / millis(func() {
			s.set(topic, "cleanup.policy", "compact")
			until(func() bool { return s.size(topic) < before/8 })
		})
	}))
}

func (s *session) set(topic, key, value string) {
	check(must(s.admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: key, Value: &value}}, topic))[0].Err)
}

func (s *session) size(topic string) int64 {
	found, ok := must(s.admin.DescribeBrokerLogDirs(ctx, 1, nil)).LookupPartition(topic, 0)
	if !ok {
		panic("the broker does not list the partition")
	}
	return found.Size
}
