package broker

// DeleteTopics, versions 1 to 6. The controller decides.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) deleteTopics(r *request, req *kmsg.DeleteTopicsRequest) kmsg.Response {
	wanted := slices.Clone(req.Topics)
	for _, name := range req.TopicNames { // Before version 6.
		wanted = append(wanted, kmsg.DeleteTopicsRequestTopic{Topic: &name})
	}
	var failed []kmsg.DeleteTopicsResponseTopic
	fail := func(t kmsg.DeleteTopicsRequestTopic, err error) {
		failed = append(failed, kmsg.DeleteTopicsResponseTopic{
			Topic: t.Topic, TopicID: t.TopicID, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		})
	}
	part := &kmsg.DeleteTopicsRequest{Version: 6}
	for _, t := range wanted {
		if err := r.checkDeletion(t); err != nil {
			fail(t, err)
		} else if !r.quotas.allowMutations(r.partitionsOf(t), r.Version >= 5) {
			fail(t, kerr.ThrottlingQuotaExceeded)
		} else {
			part.Topics = append(part.Topics, t)
		}
	}
	resp, err := forwardPart[*kmsg.DeleteTopicsResponse](b, r, part, len(part.Topics), req.TimeoutMillis)
	if err != nil {
		for _, t := range part.Topics {
			fail(t, err)
		}
	}
	for i, t := range resp.Topics {
		if t.ErrorCode == kerr.TopicDeletionDisabled.Code && req.Version < 3 { // Those clients do not know the code.
			resp.Topics[i].ErrorCode = kerr.InvalidRequest.Code
		}
	}
	resp.Version, resp.Topics = req.Version, append(resp.Topics, failed...)
	return resp
}

func (r *request) partitionsOf(t kmsg.DeleteTopicsRequestTopic) int {
	topic := r.view.TopicByID(t.TopicID)
	if t.Topic != nil {
		topic = r.view.Topics[*t.Topic]
	}
	if topic == nil {
		return 0
	}
	return len(topic.Partitions)
}

// checkDeletion says that a topic is unknown only to a client that may describe it.
func (r *request) checkDeletion(t kmsg.DeleteTopicsRequestTopic) error {
	if r.allowed(onCluster(kmsg.ACLOperationDelete), clusterResource) {
		return nil
	}
	if t.Topic == nil {
		_, err := r.topicByID(t.TopicID)
		return err
	}
	switch {
	case r.may(*t.Topic):
		return nil
	case r.view.Topics[*t.Topic] == nil && r.allowed(onTopic(kmsg.ACLOperationDescribe), *t.Topic):
		return kerr.UnknownTopicOrPartition
	default:
		return kerr.TopicAuthorizationFailed
	}
}
