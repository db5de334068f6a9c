//go:build unix

package main

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// launch returns a new cluster and the milliseconds from exec until it served Metadata.
func launch(o cluster.Options) (*cluster.Cluster, float64) {
	c := must(cluster.Prepare(o))
	return c, millis(func() {
		for _, n := range c.Nodes {
			check(n.Launch())
		}
		check(c.WaitReady())
	})
}

// roundTrip does what the smallest integration test does: create a topic, produce, and consume in a new group.
func (s *session) roundTrip() {
	topic := s.topic(1, 1)
	c := client(s.Cluster, kgo.ConsumeTopics(topic), kgo.ConsumerGroup(topic), kgo.FetchMaxWait(50*time.Millisecond))
	defer c.Close()
	check(c.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: []byte("hello")}).FirstErr())
	until(func() bool { return c.PollFetches(ctx).NumRecords() > 0 })
}

func start(b *broker) {
	var ready, first, restart, memory, own, stop []float64
	for range *starts {
		func() {
			c, took := launch(b.options(1))
			s := open(c)
			defer s.close()
			ready, first = append(ready, took), append(first, took+millis(s.roundTrip))
			memory, own = append(memory, memoryMiB(c, "VmRSS")), append(own, memoryMiB(c, "RssAnon"))
			stop = append(stop, millis(func() { check(c.Nodes[0].Stop()) }))
			restart = append(restart, millis(func() { check(c.Nodes[0].Launch()); check(c.WaitReady()) }))
		}()
	}
	b.report("start on an empty folder, ms", quantile(ready, 0.5))
	b.report("start to first record read in a group, ms", quantile(first, 0.5))
	b.report("memory after that record, MiB", quantile(memory, 0.5))
	b.report("of that, not shared with other processes, MiB", quantile(own, 0.5))
	b.report("stop, ms", quantile(stop, 0.5))
	b.report("restart, ms", quantile(restart, 0.5))
}

func admin(b *broker) {
	s := open(must(cluster.Start(b.options(1))))
	defer s.close()
	b.report("create a topic until served, ms", quantile(sample(100, func() float64 { return millis(func() { s.topic(3, 1) }) }), 0.5))
	b.report("topic, produce, consume in a new group, ms", quantile(sample(40, func() float64 { return millis(s.roundTrip) }), 0.5))
	b.report("idle CPU with 340 partitions, % of a core", idleCPU(s.Cluster))
}

func idleCPU(c *cluster.Cluster) float64 {
	time.Sleep(3 * time.Second)
	before := cpuSeconds(c)
	time.Sleep(*idle)
	return 100 * (cpuSeconds(c) - before) / idle.Seconds()
}

// scale repeats one job at ten times the size, to show how cost grows.
func scale(b *broker) {
	for _, partitions := range []int32{300, 3000} {
		func() {
			s := open(must(cluster.Start(b.options(1))))
			defer s.close()
			var topic string
			b.report(fmt.Sprintf("%d partitions: create, ms", partitions), millis(func() { topic = s.topic(partitions, 1) }))
			batch, _ := batchOf(150, 100, false)
			p := dial(s.Nodes[0].Addr)
			defer p.Close()
			for i := range partitions {
				p.replay(frameOf(kit.ProduceRequest(topic, i, -1, batch)), 10, 5, (*peer).readAck)
			}
			b.report(fmt.Sprintf("%d partitions: memory, MiB", partitions), memoryMiB(s.Cluster, "VmRSS"))
			s.Nodes[0].Kill()
			b.report(fmt.Sprintf("%d partitions: served after kill -9, ms", partitions), millis(func() {
				check(s.Nodes[0].Launch())
				check(s.WaitReady())
				s.waitServed(topic, partitions)
			}))
		}()
	}
}

func threeNodes(b *broker) {
	c, took := launch(b.options(3))
	s := open(c)
	defer s.close()
	b.report("3 nodes: start, ms", took)
	s.roundTrip()
	b.report("3 nodes: memory after one record, MiB", memoryMiB(c, "VmRSS"))
	b.report("3 nodes: idle CPU, % of a core", idleCPU(c))
}

func replicated(b *broker) {
	s := open(must(cluster.Start(b.options(3))))
	defer s.close()
	b.report("3 nodes: produce, RF 3, MiB/s", s.produce(3, 150, 100, false, nil))
	median, tail := s.latency(3)
	b.report("3 nodes: produce to fetch, p50, us", median)
	b.report("3 nodes: produce to fetch, p99, us", tail)
}

func failover(b *broker) {
	s := open(must(cluster.Start(b.options(3))))
	defer s.close()
	s.roundTrip()
	b.report("3 nodes: kill -9 a leader to next ack, worst of 3, ms", quantile(sample(3, s.failover), 1))
}

// failover kills each node in turn while it leads a partition, so one of the three is also the active controller.
func (s *session) failover() float64 {
	victim := s.Nodes[s.kills%len(s.Nodes)]
	s.kills++
	topic, led := s.topic(3, 3), int32(0)
	for s.leader(topic, led) != victim {
		led++
	}
	producer := client(s.Cluster, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	defer producer.Close()
	write := func() { check(producer.ProduceSync(ctx, &kgo.Record{Topic: topic, Partition: led}).FirstErr()) }
	write()
	took := millis(func() { victim.Kill(); write() })
	check(victim.Launch())
	check(s.WaitReady())
	until(func() bool { return len(s.partition(topic, led).ISR) == 3 })
	return took
}
