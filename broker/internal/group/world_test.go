package group

import (
	"context"
	"iter"
	"log/slog"
	"maps"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/broker/internal/shard/shardtest"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
)

type fakeCatalog struct {
	version uint64
	topics  map[string]Topic
}

var defaultGroupConfig = config.Defaults().Group(nil)

func (c *fakeCatalog) Version() uint64                 { return c.version }
func (c *fakeCatalog) TopicNames() iter.Seq[string]    { return maps.Keys(c.topics) }
func (c *fakeCatalog) GroupConfig(string) config.Group { return defaultGroupConfig }

func (c *fakeCatalog) ShareConfig(string) config.ShareGroup { return config.Defaults().ShareGroup(nil) }

func (c *fakeCatalog) StreamsConfig(string) config.StreamsGroup {
	return config.Defaults().StreamsGroup(map[string]string{"streams.num.standby.replicas": "1"})
}

func (c *fakeCatalog) Topic(name string) (Topic, bool) {
	topic, ok := c.topics[name]
	return topic, ok
}

func (c *fakeCatalog) TopicByID(id [16]byte) (Topic, bool) {
	for _, topic := range c.topics {
		if topic.ID == id {
			return topic, true
		}
	}
	return Topic{}, false
}

// with creates or grows a topic, or with no partitions deletes it.
func (c *fakeCatalog) with(name string, partitions int32) *fakeCatalog {
	next := &fakeCatalog{c.version + 1, map[string]Topic{}}
	maps.Copy(next.topics, c.topics)
	topic, exists := c.topics[name]
	if !exists {
		topic = Topic{ID: [16]byte{byte(next.version >> 8), byte(next.version)}, Name: name}
	}
	topic.Partitions = partitions
	next.topics[name] = topic
	if partitions == 0 {
		delete(next.topics, name)
	}
	return next
}

// world is a coordinator of one shard, with fakes around it.
type world struct {
	*Coordinator
	journal shardtest.Journal
	clock   clock.Wall
	states  fakeStates
	catalog atomic.Pointer[fakeCatalog]
}

func newWorld() *world {
	w := &world{}
	w.catalog.Store(&fakeCatalog{version: 1})
	w.Coordinator = New(Options{
		Groups: config.Defaults().Broker().Groups, Catalog: func() Catalog { return w.catalog.Load() },
		ShareStates: &w.states, Clock: &w.clock, Logger: slog.New(slog.DiscardHandler),
	})
	w.failOver()
	return w
}

func (w *world) failOver() { w.Lead(1, w.journal.NextLease()) }

func (w *world) setTopic(name string, partitions int32) {
	w.catalog.Store(w.catalog.Load().with(name, partitions))
}

func clientNamed(name string) Client {
	return Client{ID: name, MayDescribe: func(topic string) bool { return topic != "secret" }}
}

// fakeConsumer is a member of the consumer protocol.
type fakeConsumer struct {
	heartbeatRequest
	granted []kmsg.ConsumerGroupHeartbeatRequestTopic // Topics is what it last reported.
}

func newFakeConsumer(group, id string, topics ...string) *fakeConsumer {
	return &fakeConsumer{heartbeatRequest: heartbeatRequest{
		Version: 1, Group: group, MemberID: id, RebalanceTimeoutMillis: 30_000, SubscribedTopicNames: topics,
	}}
}

// beat sends a heartbeat. Unless it is slow, the member first does as it was last told.
func (c *fakeConsumer) beat(w *world, slow bool) *heartbeatResponse {
	if c.MemberEpoch == joinEpoch {
		c.granted = nil
	}
	if !slow || c.MemberEpoch == joinEpoch {
		c.Topics = append([]kmsg.ConsumerGroupHeartbeatRequestTopic{}, c.granted...)
	}
	resp := w.ConsumerHeartbeat(context.Background(), clientNamed(c.MemberID), &c.heartbeatRequest)
	if resp.ErrorCode == 0 {
		c.MemberEpoch, c.granted = resp.MemberEpoch, nil
	}
	if resp.Assignment != nil {
		for _, t := range resp.Assignment.Topics {
			c.granted = append(c.granted, kmsg.ConsumerGroupHeartbeatRequestTopic(t))
		}
	}
	return resp
}

// stabilize lets the members beat until their group is stable.
func (w *world) stabilize(t rapid.TB, members []*fakeConsumer) {
	for range 10 {
		for _, c := range members {
			if resp := c.beat(w, false); resp.ErrorCode != 0 {
				t.Fatalf("%s got %s", c.MemberID, shardtest.Outcome(resp.ErrorCode))
			}
		}
		if d, _ := w.DescribeConsumer(context.Background(), members[0].Group); d.State == stateStable {
			return
		}
		w.clock.SetSkips([]clock.Skip{{At: w.clock.Now().Add(1), By: assignmentInterval}})
	}
	t.Fatal("the group does not become stable")
}
