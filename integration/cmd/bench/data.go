//go:build unix

package main

import (
	"encoding/binary"
	"io"
	"net"
	"os"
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
		if offset++; next != offset {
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

// limit repeats the data workloads against a server that parses and checks nothing.
func limit(b *broker) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go copyToFile(conn)
		}
	}()
	skip := func(p *peer) { p.read() }
	frame := func(size int) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(size)), make([]byte, size)...)
	}
	var produced, fetched []float64
	for range *rounds {
		peers := []*peer{dial(listener.Addr().String()), dial(listener.Addr().String())}
		produced = append(produced, roundBytes/mib/together(streams, func(i int) {
			peers[i].replay(frame(16<<10), roundBytes/streams/(16<<10), 5, skip)
		}))
		fetched = append(fetched, roundBytes/mib/together(streams, func(i int) {
			defer peers[i].Close()
			peers[i].replay(frame(0), roundBytes/streams/mib, 1, skip)
		}))
	}
	b.report(figureProduce, slices.Max(produced))
	b.report(figureFetch, slices.Max(fetched))
	b.report(figureSmall, slices.Max(sample(*rounds, func() float64 {
		return smallPeers * smallCount / together(smallPeers, func(int) {
			p := dial(listener.Addr().String())
			defer p.Close()
			p.replay(frame(220), smallCount, 1, skip)
		})
	})))
	p, record := dial(listener.Addr().String()), frame(220)
	defer p.Close()
	median, tail := bestLatency(func() float64 {
		began := time.Now()
		p.replay(record, 1, 1, skip)
		return float64(time.Since(began).Nanoseconds()) / 1000
	})
	b.report(figureMedian, median)
	b.report(figureTail, tail)
}

// copyToFile appends each frame to a file. An empty frame asks for the file's next MiB back.
func copyToFile(conn net.Conn) {
	defer conn.Close()
	file := must(os.CreateTemp("", "bench-"))
	defer file.Close()
	reader := must(os.Open(file.Name()))
	defer reader.Close()
	check(os.Remove(file.Name()))
	p := newPeer(conn)
	for _, err := p.in.Peek(4); err == nil; _, err = p.in.Peek(4) {
		if frame := p.read(); len(frame) > 4 {
			must(file.Write(frame))
			must(conn.Write(make([]byte, 4)))
			continue
		}
		must(conn.Write(binary.BigEndian.AppendUint32(nil, mib)))
		must(io.CopyN(conn, reader, mib))
	}
}
