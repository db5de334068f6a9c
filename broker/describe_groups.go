package broker

// DescribeGroups, versions 0 to 6.

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) describeGroups(r *request, req *kmsg.DescribeGroupsRequest) kmsg.Response {
	resp := &kmsg.DescribeGroupsResponse{Version: req.Version}
	for _, id := range req.Groups {
		d, err := kmsg.NewDescribeGroupsResponseGroup(), error(kerr.GroupAuthorizationFailed)
		if r.may(id) {
			d, err = b.coordinators.groups.DescribeClassic(r.ctx, id)
		}
		if req.Version < 6 && errors.Is(err, kerr.GroupIDNotFound) { // Its state, Dead, says so (KIP-1043).
			err = nil
		}
		d.Group, d.ErrorCode, d.ErrorMessage = id, protocol.Code(err), protocol.Message(err)
		if err == nil && req.IncludeAuthorizedOperations {
			d.AuthorizedOperations = r.operations(kmsg.ACLResourceTypeGroup, id)
		}
		resp.Groups = append(resp.Groups, d)
	}
	return resp
}
