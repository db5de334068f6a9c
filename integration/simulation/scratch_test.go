package simulation

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// scratch is emptied now and then, as reset --keep-topics and DeleteRecords do. Its records must not come back.
var scratch = partitionName{"scratch", 0}

func (c *client) writeScratch() {
	p := producer{client: c, id: -1, epoch: -1, sequences: [partitions]int32{-1}}
	for c.pause(5 * thinkTime) {
		_, _ = askLeader(c, scratch, p.produceRequest(scratch, nil, []byte("scratch")), produceCode)
	}
}

func deleteRecordsRequest(p partitionName) *kmsg.DeleteRecordsRequest {
	return &kmsg.DeleteRecordsRequest{Version: 2, TimeoutMillis: 1000, Topics: []kmsg.DeleteRecordsRequestTopic{{
		Topic: p.topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: p.index, Offset: -1}},
	}}}
}

func deleteRecordsCode(r *kmsg.DeleteRecordsResponse) int16 {
	return r.Topics[0].Partitions[0].ErrorCode
}

func (n *nemesis) emptyScratch() {
	delete(n.client.leaders, scratch)
	if resp, err := askLeader(n.client, scratch, deleteRecordsRequest(scratch), deleteRecordsCode); err == nil {
		n.emptiedBelow = max(n.emptiedBelow, resp.Topics[0].Partitions[0].LowWatermark)
		n.notef("emptied below offset %d", n.emptiedBelow)
	}
}

// emptyScratchAlone empties the topic while only its leader's broker runs, and then lets the others take over.
func (n *nemesis) emptyScratchAlone() {
	leader := n.leader(scratch)
	n.forAll(func(id int32) {
		if id != leader {
			n.killBroker(id)
		}
	})
	time.Sleep(backoff)
	n.emptyScratch()
	n.forAll(n.kill)
	n.forAll(func(id int32) {
		if id != leader {
			n.start(id)
		}
	})
	time.Sleep(2 * time.Second)
}

func (n *nemesis) checkScratch() error {
	for id := range n.machines {
		start := n.node(id).Broker().Store().Find(scratch.topic, scratch.index).Offsets().Start
		if int64(start) < n.emptiedBelow {
			return fmt.Errorf("deleted records are back: node %d starts at offset %d, not %d", id, start, n.emptiedBelow)
		}
	}
	return nil
}
