package broker

// Heartbeat, versions 0 to 4.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) heartbeat(r *request, req *kmsg.HeartbeatRequest) kmsg.Response {
	err := error(kerr.GroupAuthorizationFailed)
	if r.may(req.Group) {
		err = b.coordinators.groups.Heartbeat(r.ctx, r.groupClient(), req)
	}
	return &kmsg.HeartbeatResponse{Version: req.Version, ErrorCode: protocol.Code(err)}
}
