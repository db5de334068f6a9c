package broker

// ConsumerGroupHeartbeat, versions 0 and 1. Kafka resolves regular expressions and assigns in the background; here the
// reply to a join already holds the partitions.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (b *Broker) consumerGroupHeartbeat(r *request, req *kmsg.ConsumerGroupHeartbeatRequest) kmsg.Response {
	resp := &kmsg.ConsumerGroupHeartbeatResponse{}
	switch {
	case !r.view.Config.Groups.ConsumerEnabled:
		resp.ErrorCode = kerr.UnsupportedVersion.Code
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
