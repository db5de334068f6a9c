package broker

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/internal/traffic/chaos"
	"github.com/minikafka/minikafka/protocol"
)

// idleMember sends heartbeats of the consumer protocol when it is told to.
type idleMember struct {
	conn *protocol.Client
	next kmsg.ConsumerGroupHeartbeatRequest
	sent int
}

func (f *fixture) joinIdly() *idleMember {
	do[*kmsg.FindCoordinatorResponse](f.dial(1), &kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})
	time.Sleep(time.Second)
	return &idleMember{conn: f.dial(1), next: kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: "g", MemberID: "m", RebalanceTimeoutMillis: 1000, SubscribedTopicNames: []string{"t"},
		Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}}
}

// beatFor returns how many were refused.
func (m *idleMember) beatFor(d time.Duration) (refused int) {
	for end := time.Now().Add(d); time.Now().Before(end); m.sent++ {
		resp := do[*kmsg.ConsumerGroupHeartbeatResponse](m.conn, &m.next)
		if resp.ErrorCode == kerr.NotCoordinator.Code {
			refused++
		} else {
			m.next.MemberEpoch, m.next.Topics, m.next.SubscribedTopicNames = resp.MemberEpoch, nil, nil
		}
		time.Sleep(max(millis(resp.HeartbeatIntervalMillis), 10*time.Millisecond))
	}
	return refused
}

func TestExtraHeartbeatsAreTracedOnlyIfTheyBringNews(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		recorder := f.nodes[1].options.Activity
		defer recorder.Follow()()
		traced := func() int { return len(recorder.Entries(activity.Query{API: "ConsumerGroupHeartbeat"}).Entries) }
		m := f.joinIdly()
		m.beatFor(12 * time.Second)
		if m.sent < 30 || traced() != 3 {
			f.Errorf("%d of %d heartbeats were traced, want 3 of at least 30", traced(), m.sent)
		}
		f.create([]int32{1})
		m.beatFor(time.Second)
		if traced() != 4 {
			f.Errorf("%d were traced, want the one with the new topic too", traced())
		}
	})
}

func TestChaosDrawsOnlyOnTheHeartbeatsThatKafkaWouldGet(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		m := f.joinIdly()
		m.beatFor(time.Second)
		f.nodes[1].Broker().server.chaos.Store(
			chaos.New(chaos.Options{Kinds: []chaos.Kind{chaos.Error}, Intensity: chaos.High}))
		if refused := m.beatFor(20 * time.Second); refused != 2 {
			f.Errorf("%d heartbeats were refused, want every other one of four", refused)
		}
	})
}
