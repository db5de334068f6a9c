package broker

// The five APIs with which brokers reach a share coordinator: InitializeShareGroupState, ReadShareGroupState and
// DeleteShareGroupState, version 0, and WriteShareGroupState and ReadShareGroupStateSummary, versions 0 and 1.

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// asNode does what only a node may ask for, and gives the outcome.
func (r *request) asNode(action func() error) (code int16, message *string) {
	var err error
	switch {
	case !r.may(clusterResource):
		err = kerr.ClusterAuthorizationFailed
	case r.view.Topics[metadata.ShareStateTopic] == nil: // The coordinator would wait for it, once for each entry.
		err = kerr.NotCoordinator
	default:
		err = action()
	}
	return protocol.Code(err), protocol.Message(err)
}

func (b *Broker) initializeShareGroupState(r *request, req *kmsg.InitializeShareGroupStateRequest) kmsg.Response {
	resp := &kmsg.InitializeShareGroupStateResponse{Version: req.Version}
	for _, t := range req.Topics {
		topic := kmsg.InitializeShareGroupStateResponseTopic{TopicID: t.TopicID}
		for _, p := range t.Partitions {
			answer := kmsg.InitializeShareGroupStateResponseTopicPartition{Partition: p.Partition}
			answer.ErrorCode, answer.ErrorMessage = r.asNode(func() error {
				k := sharestate.Key{Group: req.GroupID, TopicID: t.TopicID, Partition: p.Partition}
				return b.coordinators.shareStates.Initialize(r.ctx, k, p.StateEpoch, p.StartOffset)
			})
			topic.Partitions = append(topic.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

func (b *Broker) readShareGroupState(r *request, req *kmsg.ReadShareGroupStateRequest) kmsg.Response {
	resp := &kmsg.ReadShareGroupStateResponse{Version: req.Version}
	for _, t := range req.Topics {
		topic := kmsg.ReadShareGroupStateResponseTopic{TopicID: t.TopicID}
		for _, p := range t.Partitions {
			answer := kmsg.ReadShareGroupStateResponseTopicPartition{Partition: p.Partition}
			answer.ErrorCode, answer.ErrorMessage = r.asNode(func() error {
				k := sharestate.Key{Group: req.GroupID, TopicID: t.TopicID, Partition: p.Partition}
				s, err := b.coordinators.shareStates.Read(r.ctx, k, p.LeaderEpoch)
				answer.StateEpoch, answer.StartOffset = s.StateEpoch, s.Start
				for _, run := range s.Runs {
					answer.StateBatches = append(answer.StateBatches, stateBatch(run))
				}
				return err
			})
			topic.Partitions = append(topic.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

func (b *Broker) writeShareGroupState(r *request, req *kmsg.WriteShareGroupStateRequest) kmsg.Response {
	resp := &kmsg.WriteShareGroupStateResponse{Version: req.Version}
	for _, t := range req.Topics {
		topic := kmsg.WriteShareGroupStateResponseTopic{TopicID: t.TopicID}
		for _, p := range t.Partitions {
			answer := kmsg.WriteShareGroupStateResponseTopicPartition{Partition: p.Partition}
			answer.ErrorCode, answer.ErrorMessage = r.asNode(func() error {
				k := sharestate.Key{Group: req.GroupID, TopicID: t.TopicID, Partition: p.Partition}
				return b.coordinators.shareStates.Write(r.ctx, k, writtenState(p))
			})
			topic.Partitions = append(topic.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

func (b *Broker) deleteShareGroupState(r *request, req *kmsg.DeleteShareGroupStateRequest) kmsg.Response {
	resp := &kmsg.DeleteShareGroupStateResponse{Version: req.Version}
	for _, t := range req.Topics {
		topic := kmsg.DeleteShareGroupStateResponseTopic{TopicID: t.TopicID}
		for _, p := range t.Partitions {
			answer := kmsg.DeleteShareGroupStateResponseTopicPartition{Partition: p.Partition}
			answer.ErrorCode, answer.ErrorMessage = r.asNode(func() error {
				k := sharestate.Key{Group: req.GroupID, TopicID: t.TopicID, Partition: p.Partition}
				return b.coordinators.shareStates.Delete(r.ctx, k)
			})
			topic.Partitions = append(topic.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

func (b *Broker) readShareGroupStateSummary(r *request, req *kmsg.ReadShareGroupStateSummaryRequest) kmsg.Response {
	resp := &kmsg.ReadShareGroupStateSummaryResponse{Version: req.Version}
	for _, t := range req.Topics {
		topic := kmsg.ReadShareGroupStateSummaryResponseTopic{TopicID: t.TopicID}
		for _, p := range t.Partitions {
			answer := kmsg.ReadShareGroupStateSummaryResponseTopicPartition{Partition: p.Partition}
			answer.ErrorCode, answer.ErrorMessage = r.asNode(func() error {
				k := sharestate.Key{Group: req.GroupID, TopicID: t.TopicID, Partition: p.Partition}
				s, err := b.coordinators.shareStates.Summary(r.ctx, k)
				answer.StateEpoch, answer.LeaderEpoch = s.StateEpoch, s.LeaderEpoch
				answer.StartOffset, answer.DeliveryCompleteCount = s.Start, s.Finished
				return err
			})
			topic.Partitions = append(topic.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, topic)
	}
	return resp
}

type storedBatch = kmsg.ReadShareGroupStateResponseTopicPartitionStateBatch

func stateBatch(r sharestate.Run) storedBatch {
	return storedBatch{
		FirstOffset: r.First, LastOffset: r.Last, DeliveryState: int8(r.Status), DeliveryCount: r.Deliveries,
	}
}

func stateRun(b storedBatch) sharestate.Run {
	return sharestate.Run{
		First: b.FirstOffset, Last: b.LastOffset, Status: sharestate.Status(b.DeliveryState), Deliveries: b.DeliveryCount,
	}
}

func writtenState(p kmsg.WriteShareGroupStateRequestTopicPartition) sharestate.State {
	s := sharestate.State{
		StateEpoch: p.StateEpoch, LeaderEpoch: p.LeaderEpoch, Start: p.StartOffset, Finished: p.DeliveryCompleteCount,
	}
	for _, batch := range p.StateBatches {
		s.Runs = append(s.Runs, stateRun(storedBatch(batch)))
	}
	p.UnknownTags.Each(func(tag uint32, content []byte) {
		if tag == sharestate.ExhaustedTag {
			s.Exhausted = sharestate.ReadRuns(&kbin.Reader{Src: content})
		}
	})
	return s
}
