//go:build unix

package main

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// growth repeats three jobs at ten times the size. It needs 11 GiB of disk.
func growth(b *broker) {
	largePartition(b)
	for _, keys := range []int{distinctKeys, 10 * distinctKeys} {
		b.report(fmt.Sprintf("%d keys: compaction, MiB/s", keys), compactionRate(b, keys, keys*(roundBytes/distinctKeys)/2, 1))
	}
	for _, count := range []int{100, 1000} {
		manyConnections(b, b.options(1), count, "connections")
	}
}

// state repeats at ten times the size the jobs that fill share groups, the trace and the registry.
func state(b *broker) {
	for _, partitions := range []int32{10, 100} {
		manyLocks(b, partitions)
	}
	if b.name != ours {
		return
	}
	traced := b.options(1)
	traced.Command += " --trace"
	for _, count := range []int{100, 1000} {
		manyConnections(b, traced, count, "traced clients")
	}
	manySchemas(b)
}

// manySchemas gives each schema a subject of its own.
func manySchemas(b *broker) {
	o, addr := b.options(1), cluster.FreeAddr()
	o.Props["minikafka.schema.registry.enable"], o.Props["minikafka.schema.registry.listener"] = "true", addr
	s := open(must(cluster.Start(o)))
	defer s.close()
	registry, stored := must(sr.NewClient(sr.URLs("http://"+addr))), 0
	answers := func() bool {
		_, err := registry.SchemaByID(ctx, stored)
		return err == nil
	}
	until(func() bool {
		_, err := registry.Subjects(ctx)
		return err == nil
	})
	for _, count := range []int{1000, 10_000} {
		b.report(fmt.Sprintf("%d schemas: register, p50, us", count), quantile(sample(count-stored, func() float64 {
			stored++
			text := fmt.Sprintf(`{"type":"record","name":"Order%d","fields":[{"name":"cents","type":"long"}]}`, stored)
			return 1000 * millis(func() {
				must(registry.RegisterSchema(ctx, fmt.Sprint("orders-", stored), sr.Schema{Schema: text}, -1, -1))
			})
		}), 0.5))
		check(s.Nodes[0].Stop())
		b.report(fmt.Sprintf("%d schemas: restart until served, ms", count), millis(func() {
			check(s.Nodes[0].Launch())
			until(answers)
		}))
		b.report(fmt.Sprintf("%d schemas: memory, MiB", count), memoryMiB(s.Cluster, "VmRSS"))
	}
}

func largePartition(b *broker) {
	s := open(must(cluster.Start(b.options(1))))
	defer s.close()
	topic, node, stored := s.topic(1, 1), s.Nodes[0], 0
	for _, gib := range []int{1, 10} {
		var middle int64
		p := dial(node.Addr)
		for ; stored < gib<<30; stored += 16 * mib { // Each run has a later timestamp.
			batch, size := batchOf(150, 100, false)
			p.replay(frameOf(kit.ProduceRequest(topic, 0, -1, batch)), 16*mib/size, 5, (*peer).readAck)
			check(p.SetDeadline(time.Now().Add(cluster.Patience)))
			if stored <= gib<<29 {
				middle = time.Now().UnixMilli()
			}
		}
		check(p.Close())
		check(node.Stop())
		b.report(fmt.Sprintf("%d GiB: clean restart, ms", gib), millis(func() {
			check(node.Launch())
			check(s.WaitReady())
		}))
		conn := must(cluster.Dial(node.Addr))
		b.report(fmt.Sprintf("%d GiB: lookup by time, p50, us", gib), quantile(sample(200, func() float64 {
			return 1000 * millis(func() {
				found := must(conn.Do(kit.ListOffsetsRequest(topic, 0, middle))).(*kmsg.ListOffsetsResponse)
				if found.Topics[0].Partitions[0].Offset <= 0 {
					panic("the lookup by time found nothing")
				}
			})
		}), 0.5))
		check(conn.Close())
		b.report(fmt.Sprintf("%d GiB: memory, MiB", gib), memoryMiB(s.Cluster, "VmRSS"))
	}
}

// manyConnections gives each connection a client id of its own.
func manyConnections(b *broker, o cluster.Options, count int, what string) {
	const requests = 100_000
	s := open(must(cluster.Start(o)))
	defer s.close()
	batch, _ := batchOf(1, 100, false)
	topic, peers := s.topic(smallPeers, 1), make([]*peer, count)
	for i := range peers {
		peers[i] = dial(s.Nodes[0].Addr)
		defer peers[i].Close()
	}
	seconds := together(count, func(i int) {
		format := kmsg.NewRequestFormatter(kmsg.FormatterClientID(fmt.Sprint("client-", i)))
		frame := format.AppendRequest(nil, kit.ProduceRequest(topic, int32(i%smallPeers), -1, batch), 0)
		peers[i].replay(frame, requests/count, 1, (*peer).readAck)
	})
	b.report(fmt.Sprintf("%d %s: one record a request, requests/s", count, what), requests/seconds)
	b.report(fmt.Sprintf("%d %s: memory, MiB", count, what), memoryMiB(s.Cluster, "VmRSS"))
}
