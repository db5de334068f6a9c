//go:build unix

package main

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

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
		manyConnections(b, count)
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

func manyConnections(b *broker, count int) {
	const requests = 100_000
	s := open(must(cluster.Start(b.options(1))))
	defer s.close()
	batch, _ := batchOf(1, 100, false)
	topic, peers := s.topic(smallPeers, 1), make([]*peer, count)
	for i := range peers {
		peers[i] = dial(s.Nodes[0].Addr)
		defer peers[i].Close()
	}
	b.report(fmt.Sprintf("%d connections: one record a request, requests/s", count), requests/together(count, func(i int) {
		peers[i].replay(frameOf(kit.ProduceRequest(topic, int32(i%smallPeers), -1, batch)), requests/count, 1, (*peer).readAck)
	}))
	b.report(fmt.Sprintf("%d connections: memory, MiB", count), memoryMiB(s.Cluster, "VmRSS"))
}
