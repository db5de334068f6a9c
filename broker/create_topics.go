package broker

// CreateTopics, versions 2 to 7. The controller decides. The topic is served here before the response leaves.

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) createTopics(r *request, req *kmsg.CreateTopicsRequest) kmsg.Response {
	anyTopic := r.allowed(onCluster(kmsg.ACLOperationCreate), clusterResource)
	part := *req
	var denied, throttled []kmsg.CreateTopicsRequestTopic
	part.Topics, denied = divide(req.Topics, func(t kmsg.CreateTopicsRequestTopic) bool {
		return anyTopic || r.may(t.Topic)
	})
	part.Topics, throttled = divide(part.Topics, func(t kmsg.CreateTopicsRequestTopic) bool {
		count := cmp.Or(int32(len(t.ReplicaAssignment)), max(t.NumPartitions, 0), r.view.Config.NumPartitions)
		return req.ValidateOnly || r.view.Topics[t.Topic] != nil || r.quotas.allowMutations(int(count), r.Version >= 6)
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
	fail(throttled, kerr.ThrottlingQuotaExceeded)
	fail(denied, kerr.TopicAuthorizationFailed)
	return resp
}
