//go:build unix

package main

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// sessions times a record from produce to a consumer whose fetch session holds that partition alone, and then among
// thousands of idle ones.
func sessions(b *broker) {
	s := open(must(cluster.Start(b.options(1))))
	defer s.close()
	for _, partitions := range []int32{1, 3000} {
		b.report(fmt.Sprintf("produce to fetch in a session of %d partitions, p50, us", partitions), s.sessionLatency(partitions))
	}
}

func (s *session) sessionLatency(partitions int32) float64 {
	topic := s.topic(partitions, 1)
	batch, _ := batchOf(1, 100, false)
	produce := frameOf(kit.ProduceRequest(topic, 0, -1, batch))
	producer, consumer := dial(s.Nodes[0].Addr), dial(s.Nodes[0].Addr)
	defer producer.Close()
	defer consumer.Close()

	req := kit.FetchRequest(topic, 0, 0)
	busy := req.Topics[0].Partitions[0]
	for idle := busy; idle.Partition < partitions-1; {
		idle.Partition++
		req.Topics[0].Partitions = append(req.Topics[0].Partitions, idle)
	}
	req.SessionEpoch = 0
	must(consumer.Write(frameOf(req)))
	opened := kmsg.FetchResponse{Version: req.Version}
	check(opened.ReadFrom(consumer.body()))
	check(kerr.ErrorForCode(opened.ErrorCode))
	req.SessionID, req.MinBytes, req.MaxWaitMillis = opened.SessionID, 1, 5000

	return quantile(sample(500**rounds, func() float64 {
		req.SessionEpoch, req.Topics[0].Partitions = req.SessionEpoch+1, []kmsg.FetchRequestTopicPartition{busy}
		must(consumer.Write(frameOf(req)))
		began := time.Now()
		must(producer.Write(produce))
		next, _ := consumer.readFetch(busy.FetchOffset)
		took := time.Since(began)
		producer.readAck()
		busy.FetchOffset++
		if next != busy.FetchOffset {
			panic("a waiting fetch came back without the new record")
		}
		return float64(took.Nanoseconds()) / 1000
	}), 0.5)
}
