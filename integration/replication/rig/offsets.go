//go:build unix

package rig

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// askCoordinator looks the coordinator up anew, where a client might go on using the dead one that it remembers.
func askCoordinator[Resp kmsg.Response](r *Rig, group string, req kmsg.Request) (id int32, resp Resp, err error) {
	found, err := Ask[*kmsg.FindCoordinatorResponse](r, r.Up()[0], &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: group})
	if err == nil {
		err = kerr.ErrorForCode(found.ErrorCode)
	}
	if err != nil {
		return -1, resp, err
	}
	resp, err = Ask[Resp](r, found.NodeID, req)
	return found.NodeID, resp, err
}

// Commit stores an offset for partition 0 and returns the node that took it.
func (r *Rig) Commit(group, topic string, offset int64) (coordinator int32) {
	r.T.Helper()
	req := &kmsg.OffsetCommitRequest{Version: 8, Group: group, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{
		Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset, LeaderEpoch: -1}},
	}}}
	kit.Eventually(r.T, func() error {
		id, resp, err := askCoordinator[*kmsg.OffsetCommitResponse](r, group, req)
		if err != nil {
			return err
		}
		coordinator = id
		return kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
	})
	return coordinator
}

// Committed takes the first answer that has no error.
func (r *Rig) Committed(group, topic string) (offset int64) {
	r.T.Helper()
	req := &kmsg.OffsetFetchRequest{Version: 7, Group: group, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: []int32{0}}}}
	kit.Eventually(r.T, func() error {
		_, resp, err := askCoordinator[*kmsg.OffsetFetchResponse](r, group, req)
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if err != nil {
			return err
		}
		offset = resp.Topics[0].Partitions[0].Offset
		return kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
	})
	return offset
}

// AwaitCommitted waits for an offset. Just after a failover, Kafka may answer with the one before.
func (r *Rig) AwaitCommitted(group, topic string, want int64) {
	r.T.Helper()
	kit.Eventually(r.T, func() error { return Want("committed offset", r.Committed(group, topic), want) })
}
