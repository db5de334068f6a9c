package simulation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/testkit/fake"
	"github.com/minikafka/minikafka/replication"
)

// These histories do one thing, at any min.insync.replicas: they copy something from a running cluster, let it run on,
// end the nodes in any order, put the copy back, and start the nodes in any order. Producers write all the while.

const putBackRounds = 3

func TestPutBackHistories(t *testing.T) { forEachSeed(t, simulatePutBacks) }

func simulatePutBacks(t *testing.T, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	w := newWorld(t, false)
	h := w.history
	reading, stopReading := context.WithCancel(t.Context())
	writing, stopWriting := context.WithCancel(reading)
	n := &nemesis{world: w, random: random, client: w.newClient(reading, random)}
	var readers, writers sync.WaitGroup
	defer func() {
		stopWriting()
		stopReading()
		writers.Wait()
		readers.Wait()
		n.client.close()
		w.close(seed)
	}()
	eventually(t, "the cluster starts", w.recovered)
	if err := n.client.create(topic, partitions, map[string]string{"min.insync.replicas": fmt.Sprint(1 + seed%3)}); err != nil {
		t.Fatal(err)
	}
	for partition := range int32(partitions) {
		w.work(writing, random, &writers, func(c *client) { (&producer{client: c, history: h}).writeRecords(partition) })
		w.work(reading, random, &readers, func(c *client) { c.consume(h, partition, false) })
		w.work(reading, random, &readers, func(c *client) { c.consume(h, partition, true) })
	}

	for range putBackRounds {
		time.Sleep(time.Second)
		eventually(t, "the cluster recovers", w.recovered)
		rounds := []func(int32){n.putBackNode, n.putBackDisk, n.putBackPartition, n.putBackRaftLog, n.putBackAllRaftLogs}
		rounds[random.IntN(len(rounds))](n.anyNode())
		for _, id := range n.anyOrder() {
			n.notef("start node %d", id)
			n.start(id)
			n.linger(4 * time.Second)
		}
	}
	stopWriting()
	writers.Wait()
	var stored []sighting
	eventually(t, "the cluster recovers", func() (err error) {
		if err = w.recovered(); err == nil {
			stored, err = w.agreedRecords(h)
		}
		return err
	})
	stopReading()
	readers.Wait()
	if err := h.check(stored, h.lastCommit); err != nil {
		t.Error(err)
	}
	if len(h.acknowledged) == 0 {
		t.Error("the clients got nothing done, so the history shows nothing")
	}
}

func (n *nemesis) anyOrder() (ids []int32) {
	for _, i := range n.random.Perm(nodeCount) {
		ids = append(ids, int32(i+1))
	}
	return ids
}

// endAll ends the nodes one by one, with time between them for the rest to go on. The last two end together, since
// nothing could save what a node had acknowledged alone before its files were replaced.
func (n *nemesis) endAll() {
	n.linger(3 * time.Second)
	ids := n.anyOrder()
	if n.random.IntN(2) == 0 {
		n.notef("kill node %d", ids[0])
		n.kill(ids[0])
	} else {
		n.notef("stop node %d", ids[0])
		n.stop(ids[0])
	}
	n.linger(2 * time.Second)
	n.killAtOnce()
}

// killAtOnce first cuts the nodes off from each other, since a kill takes time, in which the others would go on.
// The voters end before the brokers for the same reason.
func (w *world) killAtOnce() {
	w.notef("kill all that run")
	w.forAll(func(id int32) { w.setLinks(id, fake.Link{Cut: true}, true) })
	w.forAll(func(id int32) {
		if node := w.node(id); node != nil {
			node.StopVoter()
		}
	})
	w.forAll(w.kill)
	w.forAll(func(id int32) { w.setLinks(id, fake.Link{}, true) })
}

func (w *world) copyOfRaft(id int32) *replication.RaftStorage {
	synctest.Wait()
	backup, err := w.machines[id].raft.Copy()
	if err != nil {
		w.t.Fatal(err)
	}
	return backup
}

// putBackNode kills all nodes at once. Had one ended earlier, it and the copy would be a majority of the voters that
// cannot tell that it has missed anything.
func (n *nemesis) putBackNode(id int32) {
	files, raft := n.copyOf(id), n.copyOfRaft(id)
	n.linger(3 * time.Second)
	n.killAtOnce()
	n.notef("put back all the files of node %d", id)
	n.machines[id].disk, n.machines[id].raft = files, raft
}

func (n *nemesis) putBackDisk(id int32) {
	backup := n.copyOf(id)
	n.endAll()
	n.notef("put back the data folders of node %d", id)
	n.machines[id].disk = backup
}

func (n *nemesis) putBackPartition(id int32) {
	backup, name := n.copyOf(id), fmt.Sprint(topic, "-", n.random.IntN(partitions))
	n.endAll()
	n.notef("put back %s on node %d", name, id)
	for _, folder := range []string{firstFolder, secondFolder} {
		path, to := filepath.Join(folder, name), n.machines[id].disk.Disk
		err := to.RemoveAll(path)
		if err == nil {
			if _, err = backup.Stat(path); err == nil {
				err = copyFolder(backup.Disk, to, path)
			}
		}
		if err := errors.Join(disk.IgnoreMissing(err), to.SyncDir(folder)); err != nil {
			n.t.Fatal(err)
		}
	}
}

func (n *nemesis) putBackRaftLog(id int32) {
	backup := n.copyOfRaft(id)
	n.endAll()
	n.notef("put back the Raft log of node %d", id)
	n.machines[id].raft = backup
}

func (n *nemesis) putBackAllRaftLogs(int32) {
	backups := map[int32]*replication.RaftStorage{}
	n.forAll(func(id int32) { backups[id] = n.copyOfRaft(id) })
	n.endAll()
	n.notef("put back every Raft log")
	n.forAll(func(id int32) { n.machines[id].raft = backups[id] })
}

func TestTwoNodesComeBackAloneAfterAllWereKilled(t *testing.T) {
	t.Parallel()
	for _, order := range [][2]int32{{1, 2}, {2, 1}, {1, 3}, {3, 1}, {2, 3}, {3, 2}} {
		for _, gap := range []time.Duration{0, 300 * time.Millisecond, 3 * time.Second} {
			t.Run(fmt.Sprint(order, gap), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { comeBack(t, order, gap) })
			})
		}
	}
}

func comeBack(t *testing.T, order [2]int32, gap time.Duration) {
	w := newWorld(t, false)
	c := w.newClient(t.Context(), rand.New(rand.NewPCG(1, 1)))
	defer w.close(0)
	defer c.close()
	eventually(t, "the cluster starts", w.recovered)
	if err := c.create(topic, partitions, map[string]string{"min.insync.replicas": "1"}); err != nil {
		t.Fatal(err)
	}
	p := producer{client: c, id: -1, epoch: -1, sequences: [partitions]int32{-1, -1, -1}}
	writeToAll := func() (err error) {
		for index := range int32(partitions) {
			to := partitionName{topic, index}
			_, refusal := askLeader(c, to, p.produceRequest(to, nil, nil), produceCode)
			err = errors.Join(err, refusal)
		}
		return err
	}
	eventually(t, "the partitions take writes", writeToAll)
	w.killAtOnce()
	w.start(order[0])
	time.Sleep(gap)
	w.start(order[1])
	eventually(t, "the partitions take writes again", writeToAll)
}

// Node 1 finds nothing wrong with its own Raft log, and it wins the election.
func TestAVoterThatStoppedBeforeTheOthersLearnsThatAllRaftLogsAreOlder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, false)
		c := w.newClient(t.Context(), rand.New(rand.NewPCG(1, 1)))
		defer w.close(0)
		defer c.close()
		eventually(t, "the cluster starts", w.recovered)
		if err := c.create(topic, 1, nil); err != nil {
			t.Fatal(err)
		}
		time.Sleep(5 * time.Second)
		backups := map[int32]*replication.RaftStorage{}
		w.forAll(func(id int32) { backups[id] = w.copyOfRaft(id) })
		w.node(1).StopVoter()
		w.kill(1)
		time.Sleep(5 * time.Second)
		w.killAtOnce()
		w.forAll(func(id int32) {
			w.machines[id].raft = backups[id]
			w.start(id)
		})
		eventually(t, "the cluster recovers", w.recovered)
		if got := w.broker(1).View().Topics[topic].Configs["retention.ms"]; got != "-1" {
			t.Errorf("retention.ms is %q, so the controller has trusted the older metadata", got)
		}
	})
}
