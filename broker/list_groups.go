package broker

// ListGroups, versions 0 to 5.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) listGroups(r *request, req *kmsg.ListGroupsRequest) kmsg.Response {
	groups, err := b.coordinators.groups.List(r.ctx, req.StatesFilter, req.TypesFilter)
	if !r.allowed(onCluster(kmsg.ACLOperationDescribe), clusterResource) {
		groups = slices.DeleteFunc(groups, func(g kmsg.ListGroupsResponseGroup) bool { return !r.may(g.Group) })
	}
	return &kmsg.ListGroupsResponse{Version: req.Version, ErrorCode: protocol.Code(err), Groups: groups}
}
