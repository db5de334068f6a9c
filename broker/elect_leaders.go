package broker

// ElectLeaders, versions 0 to 2. The controller decides.

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) electLeaders(r *request, req *kmsg.ElectLeadersRequest) kmsg.Response {
	decided, err := b.forward(r, req, req.TimeoutMillis)
	if err == nil {
		return decided
	}
	resp := &kmsg.ElectLeadersResponse{Version: req.Version, ErrorCode: protocol.Code(err)}
	for _, t := range req.Topics { // Version 0 has no code for the whole request.
		failed := kmsg.ElectLeadersResponseTopic{Topic: t.Topic}
		for _, index := range t.Partitions {
			failed.Partitions = append(failed.Partitions, kmsg.ElectLeadersResponseTopicPartition{
				Partition: index, ErrorCode: resp.ErrorCode, ErrorMessage: protocol.Message(err),
			})
		}
		resp.Topics = append(resp.Topics, failed)
	}
	return resp
}
