package broker

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// shareStateBackoff is the pause before a share coordinator that is moving or loading is asked again.
const shareStateBackoff = 25 * time.Millisecond

// shareStates reaches the share coordinator of a key, on whichever broker that is.
type shareStates struct {
	broker *Broker
}

// stateTopic is __share_group_state as it was at one time. A reset or the load of a snapshot replaces it, and what was
// meant for the old one must not reach the new one.
type stateTopic struct {
	states   shareStates
	id       metadata.UUID // Zero if there was none.
	restored uint64
}

func (s shareStates) topic() stateTopic {
	t := s.broker.View().Topics[metadata.ShareStateTopic]
	if t == nil {
		return stateTopic{states: s}
	}
	return stateTopic{states: s, id: t.ID, restored: t.Restored}
}

func (t stateTopic) isReplaced() bool { return t != t.states.topic() }

// call sends a request about one partition until the coordinator answers or the time is up. All five can be repeated.
func (s shareStates) call(ctx context.Context, k sharestate.Key, req kmsg.Request, read func(kmsg.Response) int16,
) error {
	b, topic := s.broker, s.topic()
	ctx, cancel := context.WithTimeout(ctx, b.node.Config().Groups.Share.WriteTimeout)
	defer cancel()
	for {
		var resp kmsg.Response
		coordinator, err := coordinatorOf(b.View(), b.View().Topics[metadata.ShareStateTopic], k.String())
		if err == nil {
			resp, err = b.Send(ctx, coordinator.ID, req)
		}
		if err == nil {
			err = kerr.ErrorForCode(read(resp))
			// A coordinator may hear of a new topic later than we do.
			unheardOf := protocol.Code(err) == kerr.UnknownTopicOrPartition.Code && b.View().TopicByID(k.TopicID) != nil
			if !unheardOf && !isCoordinatorAway(err) {
				return err
			}
		}
		if !clock.Sleep(ctx, shareStateBackoff) {
			return protocol.Errorf(kerr.CoordinatorNotAvailable, "no leader of %s answers: %v", metadata.ShareStateTopic, err)
		}
		if topic.isReplaced() {
			return protocol.Errorf(kerr.CoordinatorNotAvailable, "%s has been replaced", metadata.ShareStateTopic)
		}
	}
}

func isCoordinatorAway(err error) bool {
	code := kerr.TypedErrorForCode(protocol.Code(err))
	return code == kerr.NotCoordinator || code == kerr.CoordinatorNotAvailable || code == kerr.CoordinatorLoadInProgress
}

func (s shareStates) Initialize(ctx context.Context, k sharestate.Key, stateEpoch int32, start int64) error {
	if _, err := s.broker.internalTopic(ctx, metadata.ShareStateTopic); err != nil {
		return err
	}
	return s.call(ctx, k, &kmsg.InitializeShareGroupStateRequest{
		GroupID: k.Group, Topics: []kmsg.InitializeShareGroupStateRequestTopic{{
			TopicID: k.TopicID, Partitions: []kmsg.InitializeShareGroupStateRequestTopicPartition{
				{Partition: k.Partition, StateEpoch: stateEpoch, StartOffset: start},
			},
		}},
	}, func(resp kmsg.Response) int16 {
		return resp.(*kmsg.InitializeShareGroupStateResponse).Topics[0].Partitions[0].ErrorCode
	})
}

func (s shareStates) Read(ctx context.Context, k sharestate.Key, leaderEpoch int32,
) (state sharestate.State, err error) {
	if s.broker.View().Topics[metadata.ShareStateTopic] == nil {
		return state, kerr.UnknownTopicOrPartition
	}
	err = s.call(ctx, k, &kmsg.ReadShareGroupStateRequest{
		GroupID: k.Group, Topics: []kmsg.ReadShareGroupStateRequestTopic{{
			TopicID: k.TopicID, Partitions: []kmsg.ReadShareGroupStateRequestTopicPartition{
				{Partition: k.Partition, LeaderEpoch: leaderEpoch},
			},
		}},
	}, func(resp kmsg.Response) int16 {
		p := resp.(*kmsg.ReadShareGroupStateResponse).Topics[0].Partitions[0]
		state = sharestate.State{StateEpoch: p.StateEpoch, Start: p.StartOffset}
		for _, batch := range p.StateBatches {
			state.Runs = append(state.Runs, stateRun(batch))
		}
		return p.ErrorCode
	})
	return state, err
}

func (s shareStates) Write(ctx context.Context, k sharestate.Key, change sharestate.State) error {
	p := kmsg.WriteShareGroupStateRequestTopicPartition{
		Partition: k.Partition, StateEpoch: change.StateEpoch, LeaderEpoch: change.LeaderEpoch,
		StartOffset: change.Start, DeliveryCompleteCount: change.Finished,
	}
	for _, run := range change.Runs {
		p.StateBatches = append(p.StateBatches, kmsg.WriteShareGroupStateRequestTopicPartitionStateBatch(stateBatch(run)))
	}
	if len(change.Exhausted) > 0 {
		p.UnknownTags.Set(sharestate.ExhaustedTag, sharestate.AppendRuns(nil, change.Exhausted))
	}
	return s.call(ctx, k, &kmsg.WriteShareGroupStateRequest{
		Version: 1, GroupID: k.Group, Topics: []kmsg.WriteShareGroupStateRequestTopic{{
			TopicID: k.TopicID, Partitions: []kmsg.WriteShareGroupStateRequestTopicPartition{p},
		}},
	}, func(resp kmsg.Response) int16 {
		return resp.(*kmsg.WriteShareGroupStateResponse).Topics[0].Partitions[0].ErrorCode
	})
}

func (s shareStates) Delete(ctx context.Context, k sharestate.Key) error {
	if s.broker.View().Topics[metadata.ShareStateTopic] == nil {
		return nil
	}
	return s.call(ctx, k, &kmsg.DeleteShareGroupStateRequest{
		GroupID: k.Group, Topics: []kmsg.DeleteShareGroupStateRequestTopic{{
			TopicID: k.TopicID, Partitions: []kmsg.DeleteShareGroupStateRequestTopicPartition{{Partition: k.Partition}},
		}},
	}, func(resp kmsg.Response) int16 {
		return resp.(*kmsg.DeleteShareGroupStateResponse).Topics[0].Partitions[0].ErrorCode
	})
}

func (s shareStates) Summary(ctx context.Context, k sharestate.Key) (state sharestate.State, err error) {
	err = s.call(ctx, k, &kmsg.ReadShareGroupStateSummaryRequest{
		Version: 1, GroupID: k.Group, Topics: []kmsg.ReadShareGroupStateSummaryRequestTopic{{
			TopicID: k.TopicID, Partitions: []kmsg.ReadShareGroupStateSummaryRequestTopicPartition{{Partition: k.Partition}},
		}},
	}, func(resp kmsg.Response) int16 {
		p := resp.(*kmsg.ReadShareGroupStateSummaryResponse).Topics[0].Partitions[0]
		state = sharestate.State{LeaderEpoch: p.LeaderEpoch, Start: p.StartOffset, Finished: p.DeliveryCompleteCount}
		return p.ErrorCode
	})
	return state, err
}
