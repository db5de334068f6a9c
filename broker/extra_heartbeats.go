package broker

// While a group's heartbeat interval has its default, its members are asked for about a dozen heartbeats where Kafka
// asks for one. The extra ones would bury the other requests in the trace, and draw a dozen times the chaos.

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
)

// isExtraHeartbeat reports one that says nothing new, and that Kafka would not have asked for yet.
func (r *request) isExtraHeartbeat() bool {
	var setting config.Heartbeat
	var idle bool
	switch req := r.body.(type) {
	case *kmsg.ConsumerGroupHeartbeatRequest:
		setting = catalog{r.view}.GroupConfig(req.Group).Heartbeat
		idle = req.MemberEpoch > 0 && req.Topics == nil && req.SubscribedTopicNames == nil && req.SubscribedTopicRegex == nil
	case *kmsg.ShareGroupHeartbeatRequest:
		setting = catalog{r.view}.ShareConfig(req.GroupID).Heartbeat
		idle = req.MemberEpoch > 0 && req.SubscribedTopicNames == nil
	case *kmsg.StreamsGroupHeartbeatRequest:
		setting = catalog{r.view}.StreamsConfig(req.Group).Heartbeat
		idle = req.MemberEpoch > 0 && req.ActiveTasks == nil && !req.ShutdownApplication
	default:
		return false
	}
	if idle && setting.IsDefault && r.arrived < r.caller.heartbeatDue {
		return true
	}
	r.caller.heartbeatDue = r.arrived + setting.Interval
	return false
}

// bringsNews reports whether the reply to a heartbeat moves its member on.
func (r *request) bringsNews(reply kmsg.Response) bool {
	switch resp := reply.(type) {
	case *kmsg.ConsumerGroupHeartbeatResponse:
		return resp.Assignment != nil || resp.MemberEpoch != r.body.(*kmsg.ConsumerGroupHeartbeatRequest).MemberEpoch
	case *kmsg.ShareGroupHeartbeatResponse:
		return resp.Assignment != nil || resp.MemberEpoch != r.body.(*kmsg.ShareGroupHeartbeatRequest).MemberEpoch
	case *kmsg.StreamsGroupHeartbeatResponse:
		return resp.ActiveTasks != nil || resp.MemberEpoch != r.body.(*kmsg.StreamsGroupHeartbeatRequest).MemberEpoch
	}
	return true
}
