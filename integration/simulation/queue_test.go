package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The share group reads one partition of the topic.
const queueGroup = "workers"

var queued = partitionName{topic, 0}

// hold is records that a worker has had from one fetch until it acknowledged them.
type hold struct {
	node                     int32
	offsets                  []int64
	askedAt, gotAt, judgedAt time.Time
	// sure says that nothing can have ended the lock early: the session, the leader epoch and the clock lasted.
	sure, accepted bool
}

// startQueue has the group begin at the first record.
func (c *client) startQueue() error {
	_, err := insist(c, groupCoordinator, &kmsg.AlterShareGroupOffsetsRequest{
		GroupID: queueGroup, Topics: []kmsg.AlterShareGroupOffsetsRequestTopic{
			{Topic: topic, Partitions: []kmsg.AlterShareGroupOffsetsRequestTopicPartition{{}}},
		},
	}, func(r *kmsg.AlterShareGroupOffsetsResponse) int16 {
		if r.ErrorCode != 0 {
			return r.ErrorCode
		}
		return r.Topics[0].Partitions[0].ErrorCode
	})
	return err
}

// workQueue begins a new session, as a new member, after any failure.
func (c *client) workQueue(h *history, topicID [16]byte) {
	for c.pause(backoff) {
		node, member := c.findLeader(queued), fmt.Sprint(c.random.Uint64())
		for epoch, healthy := int32(0), node > 0; healthy; {
			healthy = c.workOnce(h, node, topicID, member, &epoch)
		}
		if conn := c.conns[node]; conn != nil {
			conn.Close()
			delete(c.conns, node)
		}
	}
}

// reign changes whenever a node may have dropped its locks, short of losing the connection.
func (w *world) reign(node int32) string {
	if b := w.broker(node); b != nil && b.View().Topics[topic] != nil {
		return fmt.Sprint(b.View().Topics[topic].Partitions[queued.index].LeaderEpoch, len(w.clock.Skips()))
	}
	return time.Now().String()
}

func (c *client) workOnce(h *history, node int32, topicID [16]byte, member string, epoch *int32) bool {
	send := func(records int32, acks []kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch) (p kmsg.ShareFetchResponseTopicPartition, ok bool) {
		resp, err := ask[*kmsg.ShareFetchResponse](c, node, &kmsg.ShareFetchRequest{
			Version: 2, GroupID: new(queueGroup), MemberID: &member, ShareSessionEpoch: *epoch, MaxBytes: 1 << 20, MaxRecords: records,
			Topics: []kmsg.ShareFetchRequestTopic{{TopicID: topicID, Partitions: []kmsg.ShareFetchRequestTopicPartition{
				{Partition: queued.index, AcknowledgementBatches: acks},
			}}},
		})
		*epoch++
		if err == nil && len(resp.Topics) > 0 {
			p = resp.Topics[0].Partitions[0]
		}
		return p, err == nil && resp.ErrorCode == 0 && p.ErrorCode == 0 && p.AcknowledgeErrorCode == 0
	}
	held, reign := hold{node: node, askedAt: time.Now(), accepted: c.random.IntN(8) > 0}, c.world.reign(node)
	p, ok := send(10, nil)
	held.gotAt = time.Now()
	if !ok || !c.pause(2*thinkTime) || len(p.AcquiredRecords) == 0 {
		return ok && c.ctx.Err() == nil
	}
	verdict := int8(2)
	if held.accepted {
		verdict = 1
	}
	var acks []kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch
	for _, run := range p.AcquiredRecords {
		acks = append(acks, kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch{
			FirstOffset: run.FirstOffset, LastOffset: run.LastOffset, AcknowledgeTypes: []int8{verdict},
		})
		for offset := run.FirstOffset; offset <= run.LastOffset; offset++ {
			held.offsets = append(held.offsets, offset)
		}
	}
	held.judgedAt = time.Now()
	_, ok = send(0, acks)
	held.sure = ok && reign == c.world.reign(node)
	h.locked(func() { h.holds = append(h.holds, held) })
	return ok
}

// checkQueue wants each record accepted, surely so only once, and by one node never handed out while it is held.
func (h *history) checkQueue(stored []sighting) (err error) {
	holds := map[int64][]hold{}
	h.locked(func() {
		for _, held := range h.holds {
			for _, offset := range held.offsets {
				holds[offset] = append(holds[offset], held)
			}
		}
	})
	for _, s := range stored {
		if s.partition != queued.index {
			continue
		}
		all := holds[s.offset]
		if !slices.ContainsFunc(all, func(held hold) bool { return held.accepted }) {
			return fmt.Errorf("the share group has lost offset %d: %+v", s.offset, all)
		}
		for i, a := range all {
			for j, b := range all {
				during := a.node == b.node && !b.askedAt.Before(a.gotAt) && b.gotAt.Before(a.judgedAt)
				if i != j && a.sure && (during || a.accepted && b.sure && b.accepted) {
					return fmt.Errorf("offset %d was held or accepted twice: %+v and %+v", s.offset, a, b)
				}
			}
		}
	}
	return nil
}
