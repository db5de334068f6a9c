package broker

// CreateTopics, versions 2 to 7. The controller decides. The topic is served here before the response leaves.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) createTopics(r *request, req *kmsg.CreateTopicsRequest) kmsg.Response {
	anyTopic := r.allowed(onCluster(kmsg.ACLOperationCreate), clusterResource)
	part := *req
	var denied []kmsg.CreateTopicsRequestTopic
	part.Topics, denied = divide(req.Topics, func(t kmsg.CreateTopicsRequestTopic) bool {
		return anyTopic || r.may(t.Topic)
	})

	resp, err := forwardPart[*kmsg.CreateTopicsResponse](b, r, &part, len(part.Topics), req.TimeoutMillis)
	for i := range resp.Topics {
		if t := &resp.Topics[i]; t.ErrorCode == 0 && !r.allowed(onTopic(kmsg.ACLOperationDescribeConfigs), t.Topic) {
			t.ConfigErrorCode, t.Configs = kerr.TopicAuthorizationFailed.Code, nil
			t.NumPartitions, t.ReplicationFactor = -1, -1
		}
	}
	fail := func(topics []kmsg.CreateTopicsRequestTopic, err error) {
		for _, t := range topics {
			failed := kmsg.NewCreateTopicsResponseTopic()
			failed.Topic, failed.ErrorCode, failed.ErrorMessage = t.Topic, protocol.Code(err), protocol.Message(err)
			resp.Topics = append(resp.Topics, failed)
		}
	}
	if err != nil {
		fail(part.Topics, err)
	}
	fail(denied, kerr.TopicAuthorizationFailed)
	return resp
}
