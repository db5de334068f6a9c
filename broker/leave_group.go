package broker

// LeaveGroup, versions 0 to 5.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) leaveGroup(r *request, req *kmsg.LeaveGroupRequest) kmsg.Response {
	resp := &kmsg.LeaveGroupResponse{Version: req.Version}
	single := req.Version < 3
	if single {
		req.Members = []kmsg.LeaveGroupRequestMember{{MemberID: req.MemberID}}
	}
	err := error(kerr.GroupAuthorizationFailed)
	if r.may(req.Group) {
		resp.Members, err = b.coordinators.groups.Leave(r.ctx, req.Group, req.Members)
	}
	resp.ErrorCode = protocol.Code(err)
	if err == nil && single {
		resp.ErrorCode = resp.Members[0].ErrorCode
	}
	return resp
}
