package broker

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/internal/traffic/fault"
)

// nameSessionPartitions adds those that a ShareFetch reads without naming them, so that a fault's rule can match them.
func (r *request) nameSessionPartitions(req *kmsg.ShareFetchRequest) {
	if req.GroupID == nil || req.MemberID == nil || req.ShareSessionEpoch <= 0 {
		return
	}
	named := map[partitionKey]bool{}
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			named[partitionKey{topicID: t.TopicID, index: p.Partition}] = true
		}
	}
	for _, k := range r.door.sharedBy(*req.GroupID, *req.MemberID) {
		if !named[partitionKey{topicID: k.TopicID, index: k.Partition}] {
			req.Topics = append(req.Topics, kmsg.ShareFetchRequestTopic{
				TopicID: k.TopicID, Partitions: []kmsg.ShareFetchRequestTopicPartition{{Partition: k.Partition}},
			})
		}
	}
}

// refuseSharing reports an error for each partition, as a broker does, unless it is about the session or the group.
// The session must go on to its next epoch, so the handler runs even if nothing is left of the request.
func (r *request) refuseSharing(refusal kmsg.Response) outcome {
	var code *int16
	switch refusal := refusal.(type) {
	case *kmsg.ShareAcknowledgeResponse:
		code = &refusal.ErrorCode
	case *kmsg.ShareFetchResponse:
		code = &refusal.ErrorCode
		for _, t := range refusal.Topics {
			for i := range t.Partitions {
				p := &t.Partitions[i]
				p.AcknowledgeErrorCode, p.Records = p.ErrorCode, []byte{}
				p.CurrentLeader.LeaderID, p.CurrentLeader.LeaderEpoch = -1, -1
				r.refusedShares = append(r.refusedShares, partitionKey{topicID: t.TopicID, index: p.Partition})
			}
		}
		r.body.(*kmsg.ShareFetchRequest).MaxWaitMillis = 0
	}
	if slices.Contains([]*kerr.Error{
		kerr.ShareSessionNotFound, kerr.InvalidShareSessionEpoch, kerr.ShareSessionLimitReached,
		kerr.GroupAuthorizationFailed,
	}, kerr.TypedErrorForCode(*code)) {
		return replyWith(refusal)
	}
	return replyWith(fault.Merge(r.api.handle(r).reply, refusal))
}

// unrefused drops the partitions that a fault has answered for.
func (s *sharing) unrefused(partitions []sharestate.Key) []sharestate.Key {
	refused := map[sharestate.Key]bool{}
	for _, p := range s.refusedShares {
		refused[s.key(p.topicID, p.index)] = true
	}
	return slices.DeleteFunc(partitions, func(k sharestate.Key) bool { return refused[k] })
}
