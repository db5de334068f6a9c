package broker

// OffsetDelete, version 0.

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/group"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) offsetDelete(r *request, req *kmsg.OffsetDeleteRequest) kmsg.Response {
	if !r.may(req.Group) {
		return &kmsg.OffsetDeleteResponse{ErrorCode: kerr.GroupAuthorizationFailed.Code}
	}
	resp := &kmsg.OffsetDeleteResponse{}
	var partitions []group.TopicPartition
	var codes []*int16
	for _, asked := range req.Topics {
		topic, err := r.readableTopic(asked.Topic, metadata.UUID{}, false)
		outcomes := make([]kmsg.OffsetDeleteResponseTopicPartition, len(asked.Partitions))
		for i, p := range asked.Partitions {
			outcomes[i].Partition = p.Partition
			if topic.Partition(p.Partition) == nil {
				outcomes[i].ErrorCode = protocol.Code(cmp.Or[error](err, kerr.UnknownTopicOrPartition))
				continue
			}
			partitions = append(partitions, group.TopicPartition{Topic: topic.Name, Partition: p.Partition})
			codes = append(codes, &outcomes[i].ErrorCode)
		}
		resp.Topics = append(resp.Topics, kmsg.OffsetDeleteResponseTopic{Topic: asked.Topic, Partitions: outcomes})
	}
	outcomes, err := b.coordinators.groups.DeleteOffsets(r.ctx, req.Group, partitions)
	if err != nil {
		return &kmsg.OffsetDeleteResponse{ErrorCode: protocol.Code(err)}
	}
	for i, err := range outcomes {
		*codes[i] = protocol.Code(err)
	}
	return resp
}
