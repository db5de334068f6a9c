package broker

// DescribeShareGroupOffsets, versions 0 and 1, and AlterShareGroupOffsets and DeleteShareGroupOffsets, version 0.

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/group"
	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) describeShareGroupOffsets(r *request, req *kmsg.DescribeShareGroupOffsetsRequest) kmsg.Response {
	resp := &kmsg.DescribeShareGroupOffsetsResponse{Version: req.Version}
	ctx, cancel := r.within(0)
	defer cancel()
	for _, asked := range req.Groups {
		topics, err := b.sharedTopics(r, asked)
		answer := kmsg.DescribeShareGroupOffsetsResponseGroup{
			GroupID: asked.GroupID, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		}
		for _, t := range topics {
			answer.Topics = append(answer.Topics, b.describeSharedTopic(ctx, r, asked.GroupID, t))
		}
		resp.Groups = append(resp.Groups, answer)
	}
	return resp
}

// sharedTopics lists what is asked about. Nil asks for all that the group has and the client may see.
func (b *Broker) sharedTopics(r *request, asked kmsg.DescribeShareGroupOffsetsRequestGroup,
) (topics []kmsg.DescribeShareGroupOffsetsRequestGroupTopic, err error) {
	if err := r.checkShareGroup(asked.GroupID); err != nil {
		return nil, err
	}
	if asked.Topics != nil {
		return asked.Topics, nil
	}
	shared, err := b.coordinators.groups.SharedPartitions(r.ctx, asked.GroupID)
	for _, tp := range shared {
		if !r.mayDescribeTopic(tp.Topic) {
			continue
		}
		if len(topics) == 0 || topics[len(topics)-1].Topic != tp.Topic {
			topics = append(topics, kmsg.DescribeShareGroupOffsetsRequestGroupTopic{Topic: tp.Topic})
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, tp.Partition)
	}
	return topics, err
}

func (b *Broker) describeSharedTopic(
	ctx context.Context, r *request, groupID string, asked kmsg.DescribeShareGroupOffsetsRequestGroupTopic,
) kmsg.DescribeShareGroupOffsetsResponseGroupTopic {
	answer := kmsg.DescribeShareGroupOffsetsResponseGroupTopic{Topic: asked.Topic}
	topic, denied := r.view.Topics[asked.Topic], error(nil)
	if !r.mayDescribeTopic(asked.Topic) {
		topic, denied = nil, kerr.TopicAuthorizationFailed
	} else if topic != nil {
		answer.TopicID = topic.ID
	}
	for _, index := range asked.Partitions {
		p := kmsg.DescribeShareGroupOffsetsResponseGroupTopicPartition{Partition: index, StartOffset: -1, Lag: -1}
		err := denied
		if topic.Partition(index) != nil && r.view.Topics[metadata.ShareStateTopic] != nil {
			err = b.measureShared(ctx, groupID, topic, &p)
		}
		p.ErrorCode, p.ErrorMessage = protocol.Code(err), protocol.Message(err)
		answer.Partitions = append(answer.Partitions, p)
	}
	return answer
}

// measureShared fills in the start and the lag of KIP-1226: the offsets from the start on that are not finished.
func (b *Broker) measureShared(ctx context.Context, groupID string, topic *metadata.Topic,
	p *kmsg.DescribeShareGroupOffsetsResponseGroupTopicPartition,
) error {
	state, err := shareStates{b}.Summary(ctx, sharestate.Key{Group: groupID, TopicID: topic.ID, Partition: p.Partition})
	if err != nil || state.Start == sharestate.NoOffset {
		return err
	}
	p.StartOffset, p.LeaderEpoch = state.Start, state.LeaderEpoch
	latest := []kmsg.ListOffsetsRequestTopicPartition{
		{Partition: p.Partition, CurrentLeaderEpoch: -1, Timestamp: latestOffset},
	}
	resp, err := b.Send(ctx, topic.Partition(p.Partition).Leader, &kmsg.ListOffsetsRequest{
		Version: 7, ReplicaID: consumerReplica,
		Topics: []kmsg.ListOffsetsRequestTopic{{Topic: topic.Name, Partitions: latest}},
	})
	if err != nil {
		return kerr.LeaderNotAvailable
	}
	end := resp.(*kmsg.ListOffsetsResponse).Topics[0].Partitions[0]
	if end.ErrorCode == 0 && state.Finished >= 0 {
		p.Lag = max(end.Offset-state.Start-int64(state.Finished), 0)
	}
	return kerr.ErrorForCode(end.ErrorCode)
}

func (b *Broker) alterShareGroupOffsets(r *request, req *kmsg.AlterShareGroupOffsetsRequest) kmsg.Response {
	resp := &kmsg.AlterShareGroupOffsetsResponse{Version: req.Version}
	var offsets []group.Offset
	var answers []*kmsg.AlterShareGroupOffsetsResponseTopicPartition
	for _, asked := range req.Topics {
		topic, denied := r.readableTopic(asked.Topic, metadata.UUID{}, false)
		answer := kmsg.AlterShareGroupOffsetsResponseTopic{
			Topic: asked.Topic, Partitions: make([]kmsg.AlterShareGroupOffsetsResponseTopicPartition, len(asked.Partitions)),
		}
		if topic != nil {
			answer.TopicID = topic.ID
		}
		for i, p := range asked.Partitions {
			answer.Partitions[i].Partition = p.Partition
			if topic.Partition(p.Partition) == nil {
				answer.Partitions[i].ErrorCode = protocol.Code(cmp.Or[error](denied, kerr.UnknownTopicOrPartition))
				continue
			}
			answers = append(answers, &answer.Partitions[i])
			offsets = append(offsets, group.Offset{
				TopicPartition: group.TopicPartition{Topic: topic.Name, Partition: p.Partition},
				TopicID:        topic.ID, Offset: p.StartOffset,
			})
		}
		resp.Topics = append(resp.Topics, answer)
	}
	var outcomes []error
	err := r.checkShareGroup(req.GroupID)
	if err == nil {
		outcomes, err = b.coordinators.groups.ResetShare(r.ctx, req.GroupID, offsets)
	}
	if err != nil {
		resp.ErrorCode, resp.ErrorMessage, resp.Topics = protocol.Code(err), protocol.Message(err), nil
	}
	for i, err := range outcomes {
		answers[i].ErrorCode, answers[i].ErrorMessage = protocol.Code(err), protocol.Message(err)
	}
	return resp
}

func (b *Broker) deleteShareGroupOffsets(r *request, req *kmsg.DeleteShareGroupOffsetsRequest) kmsg.Response {
	resp := &kmsg.DeleteShareGroupOffsetsResponse{Version: req.Version}
	var topicIDs [][16]byte
	for _, asked := range req.Topics {
		answer := kmsg.DeleteShareGroupOffsetsResponseTopic{Topic: asked.Topic}
		if topic, denied := r.readableTopic(asked.Topic, metadata.UUID{}, false); topic == nil {
			answer.ErrorCode = protocol.Code(cmp.Or[error](denied, kerr.UnknownTopicOrPartition))
		} else {
			answer.TopicID, topicIDs = topic.ID, append(topicIDs, topic.ID)
		}
		resp.Topics = append(resp.Topics, answer)
	}
	var outcomes map[[16]byte]error
	err := r.checkShareGroup(req.GroupID)
	if err == nil {
		outcomes, err = b.coordinators.groups.DeleteShareOffsets(r.ctx, req.GroupID, topicIDs)
	}
	if err != nil {
		resp.ErrorCode, resp.ErrorMessage, resp.Topics = protocol.Code(err), protocol.Message(err), nil
	}
	for i, t := range resp.Topics {
		if err := outcomes[t.TopicID]; err != nil {
			resp.Topics[i].ErrorCode, resp.Topics[i].ErrorMessage = protocol.Code(err), protocol.Message(err)
		}
	}
	return resp
}
