package broker

// OffsetFetch, versions 1 to 10.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/group"
	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) offsetFetch(r *request, req *kmsg.OffsetFetchRequest) kmsg.Response {
	if req.Version < 8 {
		return b.offsetFetchOfOneGroup(r, req)
	}
	resp := &kmsg.OffsetFetchResponse{Version: req.Version}
	for _, asked := range req.Groups {
		topics, err := b.fetchOffsets(r, asked, req.RequireStable)
		resp.Groups = append(resp.Groups,
			kmsg.OffsetFetchResponseGroup{Group: asked.Group, Topics: topics, ErrorCode: protocol.Code(err)})
	}
	return resp
}

// offsetFetchOfOneGroup translates the versions from before KIP-709.
func (b *Broker) offsetFetchOfOneGroup(r *request, req *kmsg.OffsetFetchRequest) kmsg.Response {
	asked := kmsg.OffsetFetchRequestGroup{Group: req.Group, MemberEpoch: -1}
	if req.Topics != nil {
		asked.Topics = []kmsg.OffsetFetchRequestGroupTopic{}
	}
	for _, t := range req.Topics {
		asked.Topics = append(asked.Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: t.Topic, Partitions: t.Partitions})
	}
	topics, err := b.fetchOffsets(r, asked, req.RequireStable)
	if err != nil && req.Version < 2 { // It has no place for the error but the partitions.
		for _, t := range asked.Topics {
			topics = append(topics, group.RefuseOffsets(t, err))
		}
	}
	resp := &kmsg.OffsetFetchResponse{Version: req.Version, ErrorCode: protocol.Code(err)}
	for _, t := range topics {
		topic := kmsg.OffsetFetchResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseTopicPartition(p))
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

func (b *Broker) fetchOffsets(
	r *request, asked kmsg.OffsetFetchRequestGroup, stable bool,
) ([]kmsg.OffsetFetchResponseGroupTopic, error) {
	if !r.may(asked.Group) {
		return nil, kerr.GroupAuthorizationFailed
	}
	var refused []kmsg.OffsetFetchResponseGroupTopic
	wanted := asked.Topics
	asked.Topics = wanted[:0] // Nil, which asks for all, stays nil.
	for _, t := range wanted {
		if topic := r.view.TopicByID(t.TopicID); topic != nil {
			t.Topic = topic.Name
		}
		switch {
		case r.Version >= 10 && t.Topic == "":
			refused = append(refused, group.RefuseOffsets(t, kerr.UnknownTopicID))
		case !r.mayDescribeTopic(t.Topic):
			refused = append(refused, group.RefuseOffsets(t, kerr.TopicAuthorizationFailed))
		default:
			asked.Topics = append(asked.Topics, t)
		}
	}
	topics, err := b.coordinators.groups.FetchOffsets(r.ctx, asked, stable)
	if err != nil {
		return nil, err
	}
	hidden := func(t kmsg.OffsetFetchResponseGroupTopic) bool { return wanted == nil && !r.mayDescribeTopic(t.Topic) }
	return append(slices.DeleteFunc(topics, hidden), refused...), nil
}
