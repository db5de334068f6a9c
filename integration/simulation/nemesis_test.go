package simulation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/testkit/fake"
)

// nemesis breaks the cluster, but only in ways that it promises to survive.
type nemesis struct {
	*world
	random *rand.Rand
	client *client
	// lossy is set from when a machine loses data until the cluster has recovered. A second loss within that time
	// would be as many as min.insync.replicas.
	lossy        bool
	emptiedBelow int64 // The highest start of the scratch topic that was acknowledged.
}

func (n *nemesis) anyNode() int32 { return 1 + n.random.Int32N(nodeCount) }

// leader is the leader of a partition as some node sees it, or else any node.
func (n *nemesis) leader(p partitionName) int32 {
	for id := range n.machines {
		if b := n.broker(id); b != nil {
			if leader := b.View().Topics[p.topic].Partition(p.index); leader != nil && leader.Leader > 0 {
				return leader.Leader
			}
		}
	}
	return n.anyNode()
}

func (n *nemesis) linger(most time.Duration) { time.Sleep(time.Duration(n.random.Int64N(int64(most)))) }

// strike deals one fault. Faults pile up until one of the strikes is a mending.
func (n *nemesis) strike() {
	id, partition := n.anyNode(), partitionName{topic, n.random.Int32N(partitions)}
	if n.random.IntN(2) == 0 {
		id = n.leader(partition)
	}
	faults := []struct {
		name string
		deal func()
	}{
		{"kill", func() { n.kill(id) }},
		{"kill and restart", func() { n.kill(id); n.start(id) }},
		{"stop", func() { n.stop(id) }},
		{"kill all", func() { n.forAll(n.kill); n.forAll(n.start) }},
		{"pause", func() { n.setLinks(id, fake.Link{Cut: true}, true) }},
		{"isolate", func() { n.setLinks(id, fake.Link{Cut: true}, false) }},
		{"cut one way from", func() { n.network.SetLink(hostOf(id), hostOf(n.anyNode()), fake.Link{Cut: true}) }},
		{"cut the replies of", func() { n.network.SetLink(hostOf(id), clientHost, fake.Link{Cut: true}) }},
		{"hold the requests to", func() { n.network.SetLink(clientHost, hostOf(id), fake.Link{Cut: true}) }},
		{"delay", func() {
			n.setLinks(id, fake.Link{Delay: time.Duration(n.random.Int64N(int64(150 * time.Millisecond)))}, true)
		}},
		{"kill two leaders in a row, not", func() { n.killSuccessiveLeaders(partition) }},
		{"cut the power to", func() { n.loseData(id, n.losePower) }},
		{"wipe", func() { n.loseData(id, n.wipe) }},
		{"wipe the second folder of", func() { n.loseData(id, n.wipeSecondFolder) }},
		{"break the second folder of", func() { n.loseData(id, n.breakSecondFolder) }},
		{"put back an older copy of", func() { n.loseData(id, n.restoreOlderCopy) }},
		{"put back a copy of the running", func() { n.loseData(id, n.restoreCopyOfRunningNode) }},
		{"put back the Raft log of", func() { n.loseData(id, n.restoreRaftLog) }},
		{"move replicas between the folders of", func() { n.moveReplicas(id) }},
		{"stop all, not only", func() { n.forAll(n.stop); n.forAll(n.start) }},
		{"skip time, not only on", n.skipTime},
		{"compact without", func() { n.compactWithout(id) }},
		{"empty a topic, not through", n.emptyScratch},
		{"empty a topic on its leader alone, not on", n.emptyScratchAlone},
		{"cut the power to all, if writes are synced, not only", func() {
			if n.syncs && !n.lossy {
				n.forAll(n.losePower)
			}
		}},
		{"elect preferred leaders through", func() {
			_, _ = ask[*kmsg.ElectLeadersResponse](n.client, id, &kmsg.ElectLeadersRequest{Version: 2, TimeoutMillis: 500})
		}},
	}
	fault := faults[n.random.IntN(len(faults))]
	n.notef("%s node %d", fault.name, id)
	fault.deal()
	n.linger(2 * time.Second)
	if n.random.IntN(3) > 0 {
		n.mend()
		n.linger(2 * time.Second)
	}
}

// killSuccessiveLeaders leaves the third replica no time to fetch from the second leader (KIP-101).
func (n *nemesis) killSuccessiveLeaders(partition partitionName) {
	first := n.leader(partition)
	n.forAll(func(id int32) { n.setLinks(id, fake.Link{Delay: 20 * time.Millisecond}, false) })
	n.linger(time.Second)
	n.kill(first)
	n.start(first)
	for range 1000 {
		if second := n.leader(partition); second != first {
			n.kill(second)
			n.start(second)
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// compactWithout keeps a node down for as long as the cleaner needs to drop a tombstone or a marker.
func (n *nemesis) compactWithout(id int32) {
	n.kill(id)
	for range 4 {
		time.Sleep(time.Second)
		n.skipTime()
	}
}

func (n *nemesis) loseData(id int32, how func(int32)) {
	n.lossy = n.lossy && n.recovered() != nil
	if n.lossy {
		return
	}
	if n.syncs && n.recovered() != nil { // Another machine may be back from a power cut with the only copies.
		return
	}
	n.lossy = true
	how(id)
	if n.random.IntN(2) == 0 { // At once, before anyone has missed it.
		n.setLinks(id, fake.Link{}, true)
		n.start(id)
	}
	n.linger(time.Second)
}

func (n *nemesis) mend() {
	n.notef("mend")
	n.forAll(func(id int32) {
		n.setLinks(id, fake.Link{}, true)
		n.network.SetLink(hostOf(id), hostOf(id), fake.Link{})
		n.repair(id)
		n.start(id)
	})
}

// recovered returns nil if all nodes run, agree on the metadata, and are in every ISR.
func (w *world) recovered() error {
	var index uint64
	for id := range w.machines {
		node := w.node(id)
		if w.broker(id) == nil || w.machines[id].disk.broken.Load() {
			return fmt.Errorf("node %d has not started, or is broken", id)
		}
		view := node.Broker().View()
		if index != 0 && view.Index != index || node.Voter().Image().Index != view.Index {
			return errors.New("the nodes differ on the metadata")
		}
		index = view.Index
		for _, t := range view.Topics {
			for i, p := range t.Partitions {
				if len(p.ISR) < nodeCount {
					return fmt.Errorf("%s-%d has the ISR %v", t.Name, i, p.ISR)
				}
			}
		}
	}
	return nil
}
