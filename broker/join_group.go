package broker

// JoinGroup, versions 0 to 9.

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
)

func (b *Broker) joinGroup(r *request, req *kmsg.JoinGroupRequest) kmsg.Response {
	resp := &kmsg.JoinGroupResponse{ErrorCode: kerr.GroupAuthorizationFailed.Code, Generation: -1}
	if r.may(req.Group) {
		resp = b.coordinators.groups.Join(r.ctx, r.groupClient(), req)
	}
	r.notes.why = whyJoinFailed(resp.ErrorCode, req, &r.view.Config.Groups)
	resp.Version = req.Version
	return resp
}

// whyJoinFailed gives the evidence for a refusal, since JoinGroup has no error message.
func whyJoinFailed(code int16, req *kmsg.JoinGroupRequest, settings *config.Groups) string {
	switch code {
	case kerr.InvalidSessionTimeout.Code:
		return fmt.Sprintf("session.timeout.ms=%d is not within group.min.session.timeout.ms=%d and "+
			"group.max.session.timeout.ms=%d", req.SessionTimeoutMillis, settings.MinSessionTimeout.Milliseconds(),
			settings.MaxSessionTimeout.Milliseconds())
	case kerr.InconsistentGroupProtocol.Code:
		const maxListed = 10
		var names []string
		for _, p := range req.Protocols[:min(len(req.Protocols), maxListed)] {
			names = append(names, p.Name)
		}
		return fmt.Sprintf("it offers the assignors %.100q for the protocol type %.100q, and not all members share one",
			names, req.ProtocolType)
	case kerr.GroupMaxSizeReached.Code:
		return "the group is full"
	}
	return ""
}
