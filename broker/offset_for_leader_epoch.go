package broker

// OffsetForLeaderEpoch, versions 2 to 4. A consumer asks it after a change of leader, to learn whether it has read
// records that were since cut off (KIP-320).

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
)

func (b *Broker) offsetForLeaderEpoch(r *request, req *kmsg.OffsetForLeaderEpochRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
	anyTopic := r.allowed(onCluster(kmsg.ACLOperationClusterAction), clusterResource) // As a follower may.
	for _, t := range req.Topics {
		answer := kmsg.OffsetForLeaderEpochResponseTopic{Topic: t.Topic}
		for _, asked := range t.Partitions {
			epoch, end := record.NoLeaderEpoch, record.NoOffset
			p, err := r.view.Local(r.view.Topics[t.Topic], asked.Partition)
			if !anyTopic && !r.may(t.Topic) {
				err = kerr.TopicAuthorizationFailed
			}
			if err == nil {
				err = p.Leads(record.LeaderEpoch(asked.CurrentLeaderEpoch))
			}
			if err == nil {
				epoch, end = p.Log().EndOfEpoch(record.LeaderEpoch(asked.LeaderEpoch))
			}
			answer.Partitions = append(answer.Partitions, kmsg.OffsetForLeaderEpochResponseTopicPartition{
				Partition: asked.Partition, ErrorCode: protocol.Code(err), LeaderEpoch: int32(epoch), EndOffset: int64(end),
			})
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}
