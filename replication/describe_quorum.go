package replication

import (
	"context"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// MetadataTopic is the name under which Kafka's tools know the Raft log.
const MetadataTopic = "__cluster_metadata"

type replicaState = kmsg.DescribeQuorumResponseTopicPartitionReplicaState

// DescribeQuorum reports each Raft index as an offset. A voter that does not answer has the offset -1.
func (v *Voter) DescribeQuorum(ctx context.Context, req *kmsg.DescribeQuorumRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DescribeQuorumResponse)
	if len(req.Topics) != 1 || req.Topics[0].Topic != MetadataTopic ||
		len(req.Topics[0].Partitions) != 1 || req.Topics[0].Partitions[0].Partition != 0 {
		resp.ErrorCode = kerr.UnknownTopicOrPartition.Code
		return resp
	}
	status := v.quorum.Status()
	p := kmsg.DescribeQuorumResponseTopicPartition{
		LeaderID: status.Leader, LeaderEpoch: int32(status.Term), HighWatermark: int64(status.Committed) + 1,
	}
	if status.Leading {
		p.CurrentVoters, p.Observers = v.describeVoters(ctx), v.describeObservers(status.LastIndex)
	} else {
		p.ErrorCode = kerr.NotLeaderForPartition.Code
	}
	resp.Topics = []kmsg.DescribeQuorumResponseTopic{
		{Topic: MetadataTopic, Partitions: []kmsg.DescribeQuorumResponseTopicPartition{p}},
	}
	for _, id := range slices.Sorted(maps.Keys(v.options.Voters)) {
		node := kmsg.DescribeQuorumResponseNode{NodeID: id}
		if host, port, err := net.SplitHostPort(v.options.Voters[id]); err == nil {
			number, _ := strconv.ParseUint(port, 10, 16) // The configuration has checked it.
			node.Listeners = []kmsg.DescribeQuorumResponseNodeListener{
				{Name: v.config.ControllerListener, Host: host, Port: uint16(number)},
			}
		}
		resp.Nodes = append(resp.Nodes, node)
	}
	return resp
}

func (v *Voter) describeVoters(ctx context.Context) []replicaState {
	ctx, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	own, ids := v.quorum.Status(), slices.Sorted(maps.Keys(v.options.Voters))
	states := make([]replicaState, len(ids))
	var asked sync.WaitGroup
	for i, id := range ids {
		asked.Go(func() {
			states[i] = replicaState{ReplicaID: id, LogEndOffset: -1, LastFetchTimestamp: -1, LastCaughtUpTimestamp: -1}
			if id == v.config.NodeID {
				states[i] = describeReplica(id, own.LastIndex, own.LastIndex, time.Now())
			} else if status, err := v.ask(ctx, id); err == nil {
				states[i] = describeReplica(id, status.LastIndex, own.LastIndex, time.Now())
			}
		})
	}
	asked.Wait()
	return states
}

// describeObservers lists the brokers that are not voters.
func (v *Voter) describeObservers(lastIndex uint64) []replicaState {
	var states []replicaState
	image := v.Image()
	for _, b := range image.SortedBrokers() {
		s := v.sessions.get(b)
		if _, isVoter := v.options.Voters[b.ID]; isVoter || s.heardAt.IsZero() {
			continue
		}
		if s.index == image.Index { // The entries after it are Raft's own, which a broker is never sent.
			s.index = lastIndex
		}
		states = append(states, describeReplica(b.ID, s.index, lastIndex, s.heardAt))
	}
	return states
}

func describeReplica(id int32, index, leaderIndex uint64, heardAt time.Time) replicaState {
	s := replicaState{
		ReplicaID: id, LogEndOffset: int64(index) + 1, LastFetchTimestamp: heardAt.UnixMilli(), LastCaughtUpTimestamp: -1,
	}
	if index >= leaderIndex {
		s.LastCaughtUpTimestamp = s.LastFetchTimestamp
	}
	return s
}
