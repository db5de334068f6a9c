package broker

// DeleteGroups, versions 0 to 3.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) deleteGroups(r *request, req *kmsg.DeleteGroupsRequest) kmsg.Response {
	resp := &kmsg.DeleteGroupsResponse{Version: req.Version}
	seen := map[string]bool{}
	for _, id := range req.Groups {
		if seen[id] {
			continue
		}
		seen[id] = true
		err := error(kerr.GroupAuthorizationFailed)
		if r.may(id) {
			err = b.coordinators.groups.Delete(r.ctx, id)
		}
		resp.Groups = append(resp.Groups, kmsg.DeleteGroupsResponseGroup{Group: id, ErrorCode: protocol.Code(err)})
	}
	return resp
}
