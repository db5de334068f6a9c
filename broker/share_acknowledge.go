package broker

// ShareAcknowledge, versions 1 and 2. It is a ShareFetch that fetches nothing.

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/share"
	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) shareAcknowledge(r *request, req *kmsg.ShareAcknowledgeRequest) kmsg.Response {
	resp := &kmsg.ShareAcknowledgeResponse{Version: req.Version}
	s, err := b.beginSharing(r, asShareFetch(req))
	if err != nil {
		resp.ErrorCode, resp.ErrorMessage = protocol.Code(err), protocol.Message(err)
		return resp
	}
	s.acknowledge()
	if req.ShareSessionEpoch == share.FinalEpoch {
		s.session.End()
	}
	fetched := s.response()
	resp.AcquisitionLockTimeoutMillis = fetched.AcquisitionLockTimeoutMillis
	for _, t := range fetched.Topics {
		topic := kmsg.ShareAcknowledgeResponseTopic{TopicID: t.TopicID}
		for _, p := range t.Partitions {
			topic.Partitions = append(topic.Partitions, kmsg.ShareAcknowledgeResponseTopicPartition{
				Partition: p.Partition, ErrorCode: p.AcknowledgeErrorCode, ErrorMessage: p.AcknowledgeErrorMessage,
				CurrentLeader: kmsg.ShareAcknowledgeResponseTopicPartitionCurrentLeader(p.CurrentLeader),
			})
		}
		resp.Topics = append(resp.Topics, topic)
	}
	for _, node := range fetched.NodeEndpoints {
		resp.NodeEndpoints = append(resp.NodeEndpoints, kmsg.ShareAcknowledgeResponseNodeEndpoint(node))
	}
	return resp
}

func asShareFetch(req *kmsg.ShareAcknowledgeRequest) *kmsg.ShareFetchRequest {
	fetch := &kmsg.ShareFetchRequest{
		Version: req.Version, GroupID: req.GroupID, MemberID: req.MemberID, ShareSessionEpoch: req.ShareSessionEpoch,
		IsRenewAck: req.IsRenewAck,
	}
	for _, t := range req.Topics {
		topic := kmsg.ShareFetchRequestTopic{TopicID: t.TopicID}
		for _, p := range t.Partitions {
			partition := kmsg.ShareFetchRequestTopicPartition{Partition: p.Partition}
			for _, batch := range p.AcknowledgementBatches {
				partition.AcknowledgementBatches = append(partition.AcknowledgementBatches,
					kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch(batch))
			}
			topic.Partitions = append(topic.Partitions, partition)
		}
		fetch.Topics = append(fetch.Topics, topic)
	}
	return fetch
}

// acknowledge applies the request's verdicts, and answers for each partition that has any.
func (s *sharing) acknowledge() {
	for _, t := range s.req.Topics {
		for _, p := range t.Partitions {
			if len(p.AcknowledgementBatches) > 0 || s.Key == kmsg.ShareAcknowledge {
				answer, err := s.answer(s.key(t.TopicID, p.Partition)), s.acknowledgeIn(t.TopicID, p)
				answer.AcknowledgeErrorCode, answer.AcknowledgeErrorMessage = protocol.Code(err), protocol.Message(err)
			}
		}
	}
}

func (s *sharing) acknowledgeIn(topicID [16]byte, p kmsg.ShareFetchRequestTopicPartition) (err error) {
	var acks []share.Ack
	for _, batch := range p.AcknowledgementBatches {
		acks, err = share.AppendAcks(acks, batch.FirstOffset, batch.LastOffset, batch.AcknowledgeTypes, s.req.IsRenewAck)
		if err != nil {
			return err
		}
	}
	k := s.key(topicID, p.Partition)
	l, err := s.ledLog(k)
	if err != nil {
		return err
	}
	return s.session.Acknowledge(s.ctx, k, l, s.settings, acks)
}
