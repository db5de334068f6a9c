package txn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/broker/internal/shard/shardtest"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/testkit/stories"
)

// fakeCluster has topics of one partition, all led by broker 1 unless they are down or deleted.
type fakeCluster struct {
	mu      sync.Mutex
	lastID  int64
	status  map[string]string
	markers []kmsg.WriteTxnMarkersRequestMarker
}

func (*fakeCluster) PredatesLoad(int64) bool { return false }

func (c *fakeCluster) NewProducerID(context.Context) (int64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	return c.lastID, nil
}

func (c *fakeCluster) Leader(topic string, _ int32) (int32, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status[topic] == "down" {
		return -1, true
	}
	return 1, c.status[topic] != "deleted"
}

func (c *fakeCluster) WriteMarkers(
	_ context.Context, _ int32, req *kmsg.WriteTxnMarkersRequest,
) (*kmsg.WriteTxnMarkersResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.markers = append(c.markers, req.Markers...)
	var written kmsg.WriteTxnMarkersResponseMarker
	for _, t := range req.Markers[0].Topics {
		written.Topics = append(written.Topics, kmsg.WriteTxnMarkersResponseMarkerTopic{
			Topic: t.Topic, Partitions: []kmsg.WriteTxnMarkersResponseMarkerTopicPartition{{}},
		})
	}
	return &kmsg.WriteTxnMarkersResponse{Markers: []kmsg.WriteTxnMarkersResponseMarker{written}}, nil
}

// story plays the producers of the transactional id "x".
type story struct {
	t *testing.T
	*Coordinator
	cluster   fakeCluster
	journal   shardtest.Journal
	clock     clock.Wall
	resume    func()
	producers map[string]shard.Producer
}

func newStory(t *testing.T) *story {
	s := &story{t: t, producers: map[string]shard.Producer{}}
	s.cluster.status = map[string]string{}
	s.Coordinator = New(Options{
		Transactions: config.Defaults().Broker().Transactions, CommitTimeout: 5 * time.Second,
		Cluster: &s.cluster, Clock: &s.clock, Logger: slog.New(slog.DiscardHandler),
	})
	t.Cleanup(s.Close)
	s.Lead(1, s.journal.NextLease())
	return s
}

func TestStories(t *testing.T) {
	stories.Run(t, func(t *testing.T) func(stories.Command) []string { return newStory(t).tell })
}

// tell runs a command, and prints its outcome and the markers that followed.
func (s *story) tell(c stories.Command) (printed []string) {
	if outcome := s.dispatch(c); outcome != "" {
		printed = append(printed, outcome)
	}
	for _, m := range s.takeMarkers() {
		line := fmt.Sprintf("marker commit=%t producer=%d/%d coordinator=%d to",
			m.Committed, m.ProducerID, m.ProducerEpoch, m.CoordinatorEpoch)
		for _, t := range m.Topics {
			line += " " + t.Topic
		}
		printed = append(printed, line)
	}
	return printed
}

func (s *story) takeMarkers() (markers []kmsg.WriteTxnMarkersRequestMarker) {
	synctest.Wait()
	s.cluster.mu.Lock()
	defer s.cluster.mu.Unlock()
	markers, s.cluster.markers = s.cluster.markers, nil
	return markers
}

func (s *story) dispatch(c stories.Command) string {
	ctx := s.t.Context()
	switch c.Verb {
	case "init", "bump", "add", "verify", "commit", "abort":
		return s.request(c)
	case "topic":
		s.cluster.mu.Lock()
		defer s.cluster.mu.Unlock()
		s.cluster.status[c.Words[0]] = c.Words[1]
	case "sleep":
		d, _ := time.ParseDuration(c.Words[0])
		time.Sleep(d)
	case "skip":
		d, _ := time.ParseDuration(c.Words[0])
		s.clock.SetSkips(append(s.clock.Skips(), clock.NewSkip(d)))
		return shardtest.OutcomeOf(s.Expire(ctx))
	case "fail-over":
		s.Lead(1, s.journal.NextLease())
	case "stall":
		s.resume = s.journal.Stall()
	case "resume":
		s.resume()
	case "refuse-writes":
		s.journal.Refuse(errors.New("the disk is broken"))
	case "accept-writes":
		s.journal.Refuse(nil)
	case "exhaust-epochs":
		return shardtest.OutcomeOf(s.shards.Do(ctx, "x", func(m *machine) error {
			t := m.transactions["x"]
			t.producer.Epoch = lastEpoch
			s.producers[c.Words[0]] = t.producer
			m.propose(t)
			return nil
		}))
	case "describe":
		d := s.Describe(ctx, "x")
		return cmp.Or(d.State, shardtest.Outcome(d.ErrorCode)) + fmt.Sprintf(" producer=%d/%d", d.ProducerID, d.ProducerEpoch)
	default:
		s.t.Fatalf("unknown command %q", c.Verb)
	}
	return ""
}

// request sends one as a producer. With the word "unheard", the producer misses the reply.
func (s *story) request(c stories.Command) string {
	ctx, name, v2 := s.t.Context(), c.Words[0], slices.Contains(c.Words, "v2")
	p := s.producers[name]
	var partitions []Partition
	for topic := range strings.SplitSeq(c.Args["topics"], ",") {
		partitions = append(partitions, Partition{Topic: topic})
	}
	var err error
	next := p
	switch c.Verb {
	case "init":
		next, err = s.Init(ctx, "x", 60_000, shard.Producer{ID: noProducerID, Epoch: noEpoch})
	case "bump":
		next, err = s.Init(ctx, "x", 60_000, p)
	case "add":
		err = s.Add(ctx, "x", p, partitions, v2)
	case "verify":
		err = s.Verify(ctx, "x", p, partitions)[0]
	default:
		next, err = s.End(ctx, "x", p, c.Verb == "commit", v2)
		if !v2 {
			next = p
		}
	}
	if err != nil || next == p {
		return shardtest.OutcomeOf(err)
	}
	if !slices.Contains(c.Words, "unheard") {
		s.producers[name] = next
	}
	return fmt.Sprintf("ok producer=%d/%d", next.ID, next.Epoch)
}
