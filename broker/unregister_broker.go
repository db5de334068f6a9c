package broker

// UnregisterBroker, version 0. It forgets a broker that is gone for good.

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) unregisterBroker(r *request, req *kmsg.UnregisterBrokerRequest) kmsg.Response {
	resp, err := b.forward(r, req, 0)
	if err != nil {
		return &kmsg.UnregisterBrokerResponse{ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err)}
	}
	return resp
}
