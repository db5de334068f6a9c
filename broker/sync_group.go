package broker

// SyncGroup, versions 0 to 5.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (b *Broker) syncGroup(r *request, req *kmsg.SyncGroupRequest) kmsg.Response {
	resp := &kmsg.SyncGroupResponse{ErrorCode: kerr.GroupAuthorizationFailed.Code}
	if req.Version >= 5 && (req.ProtocolType == nil || req.Protocol == nil) { // KIP-559. It comes before the ACLs.
		resp.ErrorCode = kerr.InconsistentGroupProtocol.Code
	} else if r.may(req.Group) {
		resp = b.coordinators.groups.Sync(r.ctx, req)
	}
	resp.Version = req.Version
	return resp
}
