package broker

// DescribeQuorum, versions 0 to 2. The offsets are indexes of the Raft log.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// describeQuorumTimeoutMs stands in for the timeout that this request lacks.
const describeQuorumTimeoutMs = 3000

func (b *Broker) describeQuorum(r *request, req *kmsg.DescribeQuorumRequest) kmsg.Response {
	resp, err := b.forward(r, req, describeQuorumTimeoutMs)
	if err != nil {
		return &kmsg.DescribeQuorumResponse{
			Version: req.Version, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		}
	}
	return resp
}

func (c *controllerRole) describeQuorum(r *request, req *kmsg.DescribeQuorumRequest) kmsg.Response {
	if !r.may(clusterResource) {
		return &kmsg.DescribeQuorumResponse{Version: req.Version, ErrorCode: kerr.ClusterAuthorizationFailed.Code}
	}
	return c.voter.DescribeQuorum(r.ctx, req)
}
