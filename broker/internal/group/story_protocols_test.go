package group

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard/shardtest"
	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/broker/internal/streams"
	"github.com/minikafka/minikafka/internal/testkit/stories"
)

// fakeStates counts the states that exist.
type fakeStates struct {
	count atomic.Int32
	down  atomic.Bool
}

func (f *fakeStates) change(by int32) error {
	if f.down.Load() {
		return kerr.CoordinatorNotAvailable
	}
	f.count.Add(by)
	return nil
}

func (f *fakeStates) Initialize(context.Context, sharestate.Key, int32, int64) error {
	return f.change(1)
}
func (f *fakeStates) Delete(context.Context, sharestate.Key) error { return f.change(-1) }

// shareBeat is a heartbeat of a share consumer of topic t.
func (s *story) shareBeat(c stories.Command) string {
	name := c.Words[0]
	resp, err := s.ShareHeartbeat(s.t.Context(), clientNamed(name), &kmsg.ShareGroupHeartbeatRequest{
		GroupID: "g", MemberID: name, MemberEpoch: c.Int("epoch", s.epochs[name]), SubscribedTopicNames: []string{"t"},
	})
	if err != nil {
		return shardtest.OutcomeOf(err)
	}
	s.epochs[name] = max(resp.MemberEpoch, 0)
	var partitions []int32
	for i := 0; resp.Assignment != nil && i < len(resp.Assignment.TopicPartitions); i++ {
		partitions = resp.Assignment.TopicPartitions[i].Partitions
	}
	return fmt.Sprintf("epoch %d, partitions %v, %d states", resp.MemberEpoch, partitions, s.states.count.Load())
}

// newStreamsJoin is that of an application which reads topic t into a store.
func newStreamsJoin(group, name, process string) *streamsRequest {
	none := []kmsg.TaskIDs{}
	return &streamsRequest{
		Group: group, MemberID: name, ProcessID: &process, RebalanceTimeoutMillis: 30_000,
		ActiveTasks: none, StandbyTasks: none, WarmupTasks: none,
		UserEndpoint: &kmsg.StreamsGroupHeartbeatRequestUserEndpoint{Host: process},
		Topology: &streams.Topology{Subtopologies: []streams.Subtopology{
			{SubtopologyID: "0", SourceTopics: []string{"t"}, StateChangelogTopics: []kmsg.TopicInfo{{Topic: "store"}}},
		}},
	}
}

// streamsBeat reports the tasks that the member was last told to have.
func (s *story) streamsBeat(c stories.Command) []string {
	name := c.Words[0]
	if s.threads[name] == nil {
		s.threads[name] = newStreamsJoin("g", name, name)
		s.threads[name].InstanceID = nullable(c.Args["instance"])
	}
	req := s.threads[name]
	req.MemberEpoch, req.ShutdownApplication = c.Int("epoch", req.MemberEpoch), len(c.Words) > 1
	resp, missing, err := s.StreamsHeartbeat(s.t.Context(), clientNamed(name), req)
	if err != nil {
		return []string{shardtest.OutcomeOf(err)}
	}
	req.MemberEpoch = resp.MemberEpoch
	req.Topology = nil
	if resp.ActiveTasks != nil {
		req.ActiveTasks, req.StandbyTasks = resp.ActiveTasks, resp.StandbyTasks
	}
	partitions := func(list []kmsg.TaskIDs) (all []int32) {
		for _, ids := range list {
			all = append(all, ids.Partitions...)
		}
		return all
	}
	view, _ := s.View(s.t.Context(), "g")
	lines := []string{fmt.Sprintf("epoch %d, active %v, standby %v; %s", resp.MemberEpoch, partitions(req.ActiveTasks), partitions(req.StandbyTasks), view.State)}
	for _, status := range resp.Status {
		lines = append(lines, strings.TrimSuffix(status.StatusDetail, "."))
	}
	for _, t := range missing {
		lines = append(lines, fmt.Sprintf("create %s with %d partitions", t.Topic, t.NumPartitions))
	}
	return lines
}
