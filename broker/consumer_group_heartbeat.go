package broker

// ConsumerGroupHeartbeat, versions 0 and 1. Kafka resolves regular expressions and assigns in the background; here the
// reply to a join already holds the partitions.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) consumerGroupHeartbeat(r *request, req *kmsg.ConsumerGroupHeartbeatRequest) kmsg.Response {
	resp := &kmsg.ConsumerGroupHeartbeatResponse{}
	off := r.checkConsumerProtocol()
	switch {
	case off != nil:
		resp.ErrorCode, resp.ErrorMessage = protocol.Code(off), protocol.Message(off)
	case !r.may(req.Group):
		resp.ErrorCode = kerr.GroupAuthorizationFailed.Code
	case !r.mayDescribeTopics(req.SubscribedTopicNames):
		resp.ErrorCode = kerr.TopicAuthorizationFailed.Code
	default:
		resp = b.coordinators.groups.ConsumerHeartbeat(r.ctx, r.groupClient(), req)
	}
	resp.Version = req.Version
	return resp
}

func (r *request) checkConsumerProtocol() error {
	if !r.view.Config.Groups.ConsumerEnabled {
		return kerr.UnsupportedVersion
	}
	return r.checkFeature(consumerFeature)
}
