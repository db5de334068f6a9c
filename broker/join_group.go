package broker

// JoinGroup, versions 0 to 9.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (b *Broker) joinGroup(r *request, req *kmsg.JoinGroupRequest) kmsg.Response {
	resp := &kmsg.JoinGroupResponse{ErrorCode: kerr.GroupAuthorizationFailed.Code, Generation: -1}
	if r.may(req.Group) {
		resp = b.coordinators.groups.Join(r.ctx, r.groupClient(), req)
	}
	resp.Version = req.Version
	return resp
}
