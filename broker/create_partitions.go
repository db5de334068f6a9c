package broker

// CreatePartitions, versions 0 to 3. The controller decides.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) createPartitions(r *request, req *kmsg.CreatePartitionsRequest) kmsg.Response {
	part := *req
	var denied, throttled []kmsg.CreatePartitionsRequestTopic
	part.Topics, denied = divide(req.Topics, func(t kmsg.CreatePartitionsRequestTopic) bool { return r.may(t.Topic) })
	part.Topics, throttled = divide(part.Topics, func(t kmsg.CreatePartitionsRequestTopic) bool {
		topic := r.view.Topics[t.Topic]
		return req.ValidateOnly || topic == nil || r.quotas.allowMutations(int(t.Count)-len(topic.Partitions), r.Version >= 3)
	})

	resp, err := forwardPart[*kmsg.CreatePartitionsResponse](b, r, &part, len(part.Topics), req.TimeoutMillis)
	fail := func(topics []kmsg.CreatePartitionsRequestTopic, err error) {
		for _, t := range topics {
			resp.Topics = append(resp.Topics, kmsg.CreatePartitionsResponseTopic{
				Topic: t.Topic, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
			})
		}
	}
	if err != nil {
		fail(part.Topics, err)
	}
	fail(throttled, kerr.ThrottlingQuotaExceeded)
	fail(denied, kerr.TopicAuthorizationFailed)
	return resp
}
