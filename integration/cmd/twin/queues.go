//go:build unix

package main

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// queueOperations make up the histories of share and streams groups. They have no transactions, whose markers Kafka
// hands out and minikafka does not.
var queueOperations = []operation{
	{key: kmsg.Produce, weight: 5, changes: true, queue: true},
	{key: kmsg.ShareFetch, weight: 8, changes: true, queue: true},
	{key: kmsg.ShareAcknowledge, weight: 10, changes: true, queue: true},
	{key: kmsg.ShareGroupHeartbeat, weight: 2, changes: true, queue: true},
	{key: kmsg.ShareGroupDescribe, weight: 1, queue: true},
	{key: kmsg.DescribeShareGroupOffsets, weight: 3, queue: true},
	{key: kmsg.StreamsGroupHeartbeat, weight: 2, changes: true, queue: true},
	{key: kmsg.StreamsGroupDescribe, weight: 1, queue: true},
}

func isQueueHistory(seed uint64) bool { return seed%8 == 1 }

// unlikeInQueues are the fields that differ on purpose, most of them as a join gets its assignment at once; see
// docs/reference/differences.md.
var unlikeInQueues = []string{
	"Assignment", "TargetAssignment", "MemberEpoch", "GroupEpoch", "Epoch", "AssignmentEpoch", "ActiveTasks",
	"StandbyTasks", "WarmupTasks", "State", "Status", "EndpointInformationEpoch", "PartitionsByUserEndpoint",
	"StartOffset", // Kafka reports that of its last snapshot.
}

func (g *generator) queueRequest(key kmsg.Key, version int16) kmsg.Request {
	topic, group := g.prefix+"a", g.prefix+"q"
	id, member := g.topicIDs[topic], oneOf(g, "AAAAAAAAAAAAAAAAAAAAAg", "AAAAAAAAAAAAAAAAAAAAAw")
	session := g.sessions[member]
	switch key {
	case kmsg.Produce:
		req := kit.ProduceRequest(topic, 0, -1, kit.Batch(make([]kit.Record, oneOf(g, 1, 2, 3))...))
		req.Topics[0].TopicID = id
		return req
	case kmsg.AlterShareGroupOffsets:
		return &kmsg.AlterShareGroupOffsetsRequest{GroupID: group, Topics: []kmsg.AlterShareGroupOffsetsRequestTopic{{
			Topic: topic, Partitions: []kmsg.AlterShareGroupOffsetsRequestTopicPartition{{}},
		}}}
	case kmsg.ShareFetch:
		return &kmsg.ShareFetchRequest{
			GroupID: &group, MemberID: &member, ShareSessionEpoch: mostly(g, session, session+1), MaxWaitMillis: 100,
			MinBytes: 1, MaxBytes: 1 << 20, MaxRecords: oneOf[int32](g, 1, 2, 100), BatchSize: 100,
			ShareAcquireMode: oneOf[int8](g, 0, 1),
			Topics:           []kmsg.ShareFetchRequestTopic{{TopicID: id, Partitions: []kmsg.ShareFetchRequestTopicPartition{{}}}},
		}
	case kmsg.ShareAcknowledge:
		first, kind := g.acquired[member]+mostly[int64](g, 0, 1, -1), mostly(g, oneOf[int8](g, 1, 1, 2, 2, 3), 0, 4, 9)
		return &kmsg.ShareAcknowledgeRequest{
			GroupID: &group, MemberID: &member, ShareSessionEpoch: mostly(g, session, session+1),
			IsRenewAck: kind == 4 && version >= 2,
			Topics: []kmsg.ShareAcknowledgeRequestTopic{{TopicID: id, Partitions: []kmsg.ShareAcknowledgeRequestTopicPartition{{
				AcknowledgementBatches: []kmsg.ShareAcknowledgeRequestTopicPartitionAcknowledgementBatch{{
					FirstOffset: max(first, 0), LastOffset: max(first, 0) + mostly[int64](g, 0, 1), AcknowledgeTypes: []int8{kind},
				}},
			}}}},
		}
	case kmsg.DescribeShareGroupOffsets:
		return &kmsg.DescribeShareGroupOffsetsRequest{Groups: []kmsg.DescribeShareGroupOffsetsRequestGroup{{
			GroupID: mostly(g, group, g.prefix+"none"),
			Topics:  []kmsg.DescribeShareGroupOffsetsRequestGroupTopic{{Topic: mostly(g, topic, "none"), Partitions: []int32{0}}},
		}}}
	}
	return g.membershipRequest(key, topic)
}

// membershipRequest keeps to groups that do not fetch, since Kafka begins their partitions in the background.
func (g *generator) membershipRequest(key kmsg.Key, topic string) kmsg.Request {
	sharers, streamers := g.prefix+"sharers", g.prefix+"streamers"
	epoch := func(group string) int32 { return mostly(g, g.members[group].epoch, -1, 1000) }
	switch key {
	case kmsg.ShareGroupHeartbeat:
		return &kmsg.ShareGroupHeartbeatRequest{
			GroupID: sharers, MemberID: mostly(g, ownMemberID, ""), MemberEpoch: epoch(sharers),
			SubscribedTopicNames: mostly(g, []string{topic}, nil),
		}
	case kmsg.ShareGroupDescribe:
		return &kmsg.ShareGroupDescribeRequest{GroupIDs: []string{mostly(g, sharers, streamers, "")}}
	case kmsg.StreamsGroupDescribe:
		return &kmsg.StreamsGroupDescribeRequest{Groups: []string{mostly(g, streamers, sharers, "")}}
	}
	req := &kmsg.StreamsGroupHeartbeatRequest{
		Group: streamers, MemberID: mostly(g, ownMemberID, ""), MemberEpoch: epoch(streamers), RebalanceTimeoutMillis: -1,
	}
	source := mostly(g, topic, "none", "no/good")
	if req.MemberEpoch == 0 {
		none := []kmsg.TaskIDs{}
		req.ActiveTasks, req.StandbyTasks, req.WarmupTasks = none, none, none
		req.RebalanceTimeoutMillis, req.ProcessID = 600_000, new("process")
		req.Topology = &kmsg.StreamsGroupHeartbeatRequestTopology{
			Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SubtopologyID: "0", SourceTopics: []string{source}}},
		}
	}
	return req
}

func (g *generator) learnInQueue(req kmsg.Request, resp kmsg.Response) {
	switch resp := resp.(type) {
	case *kmsg.ShareFetchResponse:
		id := *req.(*kmsg.ShareFetchRequest).MemberID
		if resp.ErrorCode == 0 {
			g.sessions[id]++
			for _, t := range resp.Topics {
				if runs := t.Partitions[0].AcquiredRecords; len(runs) > 0 {
					g.acquired[id] = runs[0].FirstOffset
				}
			}
		}
	case *kmsg.ShareAcknowledgeResponse:
		id := *req.(*kmsg.ShareAcknowledgeRequest).MemberID
		if resp.ErrorCode == 0 {
			g.sessions[id]++
			if len(resp.Topics) > 0 && resp.Topics[0].Partitions[0].ErrorCode == 0 {
				g.acquired[id]++
			}
		}
	case *kmsg.ShareGroupHeartbeatResponse:
		if resp.ErrorCode == 0 {
			g.members[g.prefix+"sharers"] = member{epoch: max(resp.MemberEpoch, 0)}
		}
	case *kmsg.StreamsGroupHeartbeatResponse:
		if resp.ErrorCode == 0 {
			g.members[g.prefix+"streamers"] = member{epoch: max(resp.MemberEpoch, 0)}
		}
	}
}

// deliveries lists each acquired offset with its count, however a broker has cut them into runs.
func deliveries(runs []kmsg.ShareFetchResponseTopicPartitionAcquiredRecord) (text string) {
	for _, run := range runs {
		for offset := run.FirstOffset; offset <= run.LastOffset; offset++ {
			text += fmt.Sprintf("%d#%d,", offset, run.DeliveryCount)
		}
	}
	return text
}
