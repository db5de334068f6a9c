package broker

// ConsumerGroupDescribe, versions 0 and 1.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) consumerGroupDescribe(r *request, req *kmsg.ConsumerGroupDescribeRequest) kmsg.Response {
	resp := &kmsg.ConsumerGroupDescribeResponse{Version: req.Version}
	for _, id := range req.Groups {
		d, err := b.describeConsumerGroup(r, id)
		if err != nil {
			d = kmsg.NewConsumerGroupDescribeResponseGroup()
			d.Group, d.ErrorCode, d.ErrorMessage = id, protocol.Code(err), protocol.Message(err)
		} else if req.IncludeAuthorizedOperations {
			d.AuthorizedOperations = r.operations(kmsg.ACLResourceTypeGroup, id)
		}
		resp.Groups = append(resp.Groups, d)
	}
	return resp
}

func (b *Broker) describeConsumerGroup(r *request, id string) (d kmsg.ConsumerGroupDescribeResponseGroup, err error) {
	if err := r.checkConsumerProtocol(); err != nil {
		return d, err
	}
	if !r.may(id) {
		return d, kerr.GroupAuthorizationFailed
	}
	d, err = b.coordinators.groups.DescribeConsumer(r.ctx, id)
	for _, m := range d.Members {
		for _, t := range slices.Concat(m.Assignment.TopicPartitions, m.TargetAssignment.TopicPartitions) {
			if !r.mayDescribeTopic(t.Topic) {
				return d, errHiddenTopic()
			}
		}
	}
	return d, err
}
