package broker

// DescribeTopicPartitions, version 0: Metadata in pages, with the eligible leader replicas (KIP-966).

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
)

func describeTopicPartitions(r *request, req *kmsg.DescribeTopicPartitionsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DescribeTopicPartitionsResponse)
	fail := func(name string, code *kerr.Error) {
		failed := kmsg.NewDescribeTopicPartitionsResponseTopic()
		failed.Topic, failed.ErrorCode = &name, code.Code
		if code == kerr.UnknownTopicOrPartition || code == kerr.InvalidTopicException {
			failed.AuthorizedOperations = r.operations(kmsg.ACLResourceTypeTopic, name)
		}
		resp.Topics = append(resp.Topics, failed)
	}
	var names []string
	for _, t := range req.Topics {
		names = append(names, t.Topic)
	}
	cursor := cmp.Or(req.Cursor, &kmsg.DescribeTopicPartitionsRequestCursor{})
	if cursor.Partition < 0 || req.Cursor != nil && names != nil && !slices.Contains(names, cursor.Topic) {
		for _, name := range names {
			fail(name, kerr.InvalidRequest)
		}
		return resp
	}
	if names == nil {
		names, _ = divide(slices.Collect(maps.Keys(r.view.Topics)), r.may)
	}
	slices.Sort(names)
	start, _ := slices.BinarySearch(names, cursor.Topic)
	names, denied := divide(slices.Compact(names[start:]), r.may)

	room := max(1, min(req.ResponsePartitionLimit, int32(r.view.Config.Network.MaxPartitionsPerResponse)))
	for _, name := range names {
		var first int32
		if name == cursor.Topic {
			first = cursor.Partition
		}
		switch t := r.view.Topics[name]; {
		case room == 0:
			resp.NextCursor = cmp.Or(resp.NextCursor, &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name})
		case t == nil && metadata.CheckTopicName(name) != nil:
			fail(name, kerr.InvalidTopicException)
		case t == nil:
			fail(name, kerr.UnknownTopicOrPartition)
		default:
			page := r.pageOfPartitions(t, first, room)
			resp.Topics, room = append(resp.Topics, page), room-int32(len(page.Partitions))
			if next := first + int32(len(page.Partitions)); t.Partition(next) != nil {
				resp.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name, Partition: next}
			}
		}
	}
	for _, name := range denied {
		fail(name, kerr.TopicAuthorizationFailed)
	}
	return resp
}

func (r *request) pageOfPartitions(t *metadata.Topic, first, most int32) kmsg.DescribeTopicPartitionsResponseTopic {
	page := kmsg.DescribeTopicPartitionsResponseTopic{
		Topic: &t.Name, TopicID: t.ID, IsInternal: metadata.IsInternal(t.Name),
		AuthorizedOperations: r.operations(kmsg.ACLResourceTypeTopic, t.Name),
	}
	for index := first; index-first < most && t.Partition(index) != nil; index++ {
		p := t.Partition(index)
		described := kmsg.DescribeTopicPartitionsResponseTopicPartition{
			Partition: index, LeaderID: p.Leader, LeaderEpoch: p.LeaderEpoch, Replicas: p.Replicas, ISR: p.ISR,
			OfflineReplicas: r.offline(p),
			// Null would mean that the cluster does not keep these sets.
			EligibleLeaderReplicas: append([]int32{}, p.Eligible...), LastKnownELR: []int32{},
		}
		if slices.Contains(described.OfflineReplicas, p.Leader) {
			described.LeaderID = metadata.NoLeader
		}
		page.Partitions = append(page.Partitions, described)
	}
	return page
}
