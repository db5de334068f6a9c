//go:build unix

package main

import (
	"slices"
	"time"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const (
	roundBytes  = 256 * mib
	streams     = 2 // Connections, each with a partition of its own.
	smallCount  = 5000
	smallPeers  = 8
	latencyRuns = 5000

	figureProduce = "produce, 16 KiB batches, MiB/s"
	figureSmall   = "produce, one record a request, requests/s"
	figureFetch   = "fetch, MiB/s"
	figureMedian  = "produce to fetch, p50, us"
	figureTail    = "produce to fetch, p99, us"
)

func data(b *broker) {
	s := open(must(cluster.Start(b.options(1))))
	defer s.close()
	var fetched []float64
	b.report(figureProduce, s.produce(1, 150, 100, false, func(topic string) { fetched = append(fetched, s.fetch(topic)) }))
	b.report("produce, 512 KiB batches, MiB/s", s.produce(1, 500, 1024, false, nil))
	b.report("produce, zstd, uncompressed MiB/s", s.produce(1, 600, 100, true, nil))
	b.report(figureSmall, s.small())
	b.report(figureFetch, slices.Max(fetched))
	median, tail := s.latency(1)
	b.report(figureMedian, median)
	b.report(figureTail, tail)
	b.report("peak memory under load, MiB", memoryMiB(s.Cluster, "VmHWM"))
}

// produce writes roundBytes with acks=all, each round to a new topic, and returns the best MiB/s.
func (s *session) produce(replicas int16, records, valueBytes int, compressed bool, after func(topic string)) float64 {
	batch, size := batchOf(records, valueBytes, compressed)
	count := roundBytes / streams / size
	return slices.Max(sample(*rounds, func() float64 {
		topic := s.topic(streams, replicas)
		defer func() { must(s.admin.DeleteTopic(ctx, topic)) }()
		seconds := together(streams, func(i int) {
			p := dial(s.leader(topic, int32(i)).Addr)
			defer p.Close()
			p.replay(frameOf(kit.ProduceRequest(topic, int32(i), -1, batch)), count, 5, (*peer).readAck)
		})
		for _, end := range must(s.admin.ListEndOffsets(ctx, topic))[topic] {
			if end.Offset != int64(count*records) {
				panic("the broker acknowledged records that it does not hold")
			}
		}
		if after != nil {
			after(topic)
		}
		return float64(streams*count*size) / mib / seconds
	}))
}

func (s *session) fetch(topic string) float64 {
	ends := must(s.admin.ListEndOffsets(ctx, topic))[topic]
	var read [streams]int
	seconds := together(streams, func(i int) {
		p := dial(s.Nodes[0].Addr)
		defer p.Close()
		for offset := int64(0); offset < ends[int32(i)].Offset; {
			must(p.Write(waitingFetch(topic, int32(i), offset)))
			next, size := p.readFetch(offset)
			offset, read[i] = next, read[i]+size
		}
	})
	return float64(read[0]+read[1]) / mib / seconds
}

func (s *session) small() float64 {
	batch, _ := batchOf(1, 100, false)
	topic := s.topic(smallPeers, 1)
	return slices.Max(sample(*rounds, func() float64 {
		return smallPeers * smallCount / together(smallPeers, func(i int) {
			p := dial(s.Nodes[0].Addr)
			defer p.Close()
			p.replay(frameOf(kit.ProduceRequest(topic, int32(i), -1, batch)), smallCount, 1, (*peer).readAck)
		})
	}))
}

// latency times one record from an acks=all produce to a consumer that is waiting for it.
func (s *session) latency(replicas int16) (median, tail float64) {
	topic := s.topic(1, replicas)
	batch, _ := batchOf(1, 100, false)
	frame, addr := frameOf(kit.ProduceRequest(topic, 0, -1, batch)), s.leader(topic, 0).Addr
	producer, consumer := dial(addr), dial(addr)
	defer producer.Close()
	defer consumer.Close()
	var offset int64
	return bestLatency(func() float64 {
		must(consumer.Write(waitingFetch(topic, 0, offset)))
		began := time.Now()
		must(producer.Write(frame))
		next, _ := consumer.readFetch(offset)
		took := time.Since(began)
		producer.readAck()
		offset++
		if next != offset {
			panic("a waiting fetch came back without the new record")
		}
		return float64(took.Nanoseconds()) / 1000
	})
}

func bestLatency(once func() float64) (median, tail float64) {
	var medians, tails []float64
	for range *rounds {
		values := sample(latencyRuns, once)
		medians, tails = append(medians, quantile(values, 0.5)), append(tails, quantile(values, 0.99))
	}
	return slices.Min(medians), slices.Min(tails)
}
