package group

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/broker/internal/shard/shardtest"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/testkit/stories"
)

func TestStories(t *testing.T) {
	stories.Run(t, func(t *testing.T) func(stories.Command) []string {
		s := &story{t: t, world: newWorld(), classics: map[string]*fakeClassic{}, consumers: map[string]*fakeConsumer{}}
		s.epochs, s.threads = map[string]int32{}, map[string]*streamsRequest{}
		s.replies = make(chan func() string, 10)
		t.Cleanup(s.Close)
		return s.do
	})
}

// story plays the clients of group "g". Members have short names.
type story struct {
	t *testing.T
	*world
	classics  map[string]*fakeClassic
	consumers map[string]*fakeConsumer
	epochs    map[string]int32 // Of share consumers.
	threads   map[string]*streamsRequest
	replies   chan func() string // To requests that may be held. Each updates its member and describes itself.
}

type fakeClassic struct {
	id         string
	instance   *string
	generation int32
	owned      []kmsg.ConsumerMemberMetadataOwnedPartition
}

var uuidSuffix = regexp.MustCompile(`-[0-9a-f-]{36}`)

func (s *story) do(c stories.Command) []string {
	printed := s.dispatch(c)
	synctest.Wait()
	var replies []string
	for len(s.replies) > 0 {
		replies = append(replies, (<-s.replies)())
	}
	slices.Sort(replies)
	printed = append(printed, replies...)
	for i, line := range printed {
		printed[i] = strings.TrimSpace(uuidSuffix.ReplaceAllString(line, ""))
	}
	return printed
}

func (s *story) dispatch(c stories.Command) []string {
	ctx := s.t.Context()
	switch c.Verb {
	case "topic":
		s.setTopic(c.Words[0], c.Int("partitions", 0))
	case "set":
		s.set(c)
	case "sleep":
		time.Sleep(s.duration(c))
	case "skip":
		s.clock.SetSkips(append(s.clock.Skips(), clock.NewSkip(s.duration(c))))
		return []string{shardtest.OutcomeOf(s.Expire(ctx))}
	case "fail-over":
		s.failOver()
	case "refuse-writes":
		s.journal.Refuse(errors.New("the disk is broken"))
	case "accept-writes":
		s.journal.Refuse(nil)
	case "join":
		s.join(c)
	case "sync":
		s.sync(c)
	case "heartbeat":
		m := s.classic(c)
		req := &kmsg.HeartbeatRequest{Group: "g", MemberID: m.id, InstanceID: m.instance, Generation: m.generation}
		return []string{shardtest.OutcomeOf(s.Heartbeat(ctx, clientNamed(""), req))}
	case "leave":
		left, _ := s.Leave(ctx, "g", []kmsg.LeaveGroupRequestMember{{MemberID: s.classic(c).id}})
		return []string{shardtest.Outcome(left[0].ErrorCode)}
	case "beat":
		return []string{s.beat(c)}
	case "share":
		return []string{s.shareBeat(c)}
	case "states":
		s.states.down.Store(c.Words[0] == "down")
	case "streams":
		return s.streamsBeat(c)
	case "commit":
		return []string{s.commit(c)}
	case "marker":
		producer, marker := shard.Producer{ID: int64(c.Int("producer", 0))}, shard.Marker{Commit: c.Words[0] == "commit"}
		return []string{shardtest.OutcomeOf(s.WriteMarker(ctx, 0, producer, marker))}
	case "fetch":
		return []string{s.fetch(c)}
	case "delete-offset":
		outcomes, err := s.DeleteOffsets(ctx, "g", []TopicPartition{{Topic: c.Words[0]}})
		return []string{shardtest.OutcomeOf(cmp.Or(err, outcomes[0]))}
	case "delete":
		return []string{shardtest.OutcomeOf(s.Delete(ctx, "g"))}
	case "describe", "causes":
		return s.describe(c)
	default:
		s.t.Fatalf("unknown command %q", c.Verb)
	}
	return nil
}

func (s *story) set(c stories.Command) {
	o := &s.options
	o.InitialRebalanceDelay = millis(c.Int("initial-delay-ms", 0))
	o.MaxGroups = int(c.Int("max-groups", 100))
	o.MaxSize = int(c.Int("max-size", 100))
	o.ConsumerMaxSize = o.MaxSize
}

func (s *story) duration(c stories.Command) time.Duration {
	d, err := time.ParseDuration(c.Words[0])
	if err != nil {
		s.t.Fatal(err)
	}
	return d
}

func (s *story) classic(c stories.Command) *fakeClassic {
	name := c.Words[0]
	if s.classics[name] == nil {
		s.classics[name] = &fakeClassic{instance: nullable(c.Args["instance"])}
	}
	return s.classics[name]
}

// later runs a request that may be held. Its reply is printed after the command that releases it.
func (s *story) later(name string, request func() (code int16, apply func() string)) {
	go func() {
		code, apply := request()
		if code != 0 {
			apply = func() string { return shardtest.Outcome(code) }
		}
		s.replies <- func() string { return name + ": " + apply() }
	}()
}

func (s *story) join(c stories.Command) {
	name, m := c.Words[0], s.classic(c)
	req := &kmsg.JoinGroupRequest{
		Version: int16(c.Int("version", 9)), Group: "g", MemberID: m.id, InstanceID: m.instance, ProtocolType: "consumer",
		SessionTimeoutMillis: 10_000, RebalanceTimeoutMillis: 30_000,
	}
	metadata := kmsg.ConsumerMemberMetadata{Version: 1, Topics: []string{"t"}, OwnedPartitions: m.owned}
	for protocol := range strings.SplitSeq(cmp.Or(c.Args["protocols"], "range"), ",") {
		req.Protocols = append(req.Protocols, kmsg.JoinGroupRequestProtocol{Name: protocol, Metadata: metadata.AppendTo(nil)})
	}
	s.later(name, func() (int16, func() string) {
		resp := s.Join(s.t.Context(), clientNamed(name), req)
		if req.MemberID == "" && resp.MemberID != "" && resp.ErrorCode != 0 && c.Args["once"] == "" {
			req.MemberID = resp.MemberID
			resp = s.Join(s.t.Context(), clientNamed(name), req)
		}
		return resp.ErrorCode, func() string {
			m.id, m.generation = resp.MemberID, resp.Generation
			line := fmt.Sprintf("joined generation=%d protocol=%s", resp.Generation, *resp.Protocol)
			if resp.LeaderID == m.id {
				line += fmt.Sprintf(" leads=%d skip-assignment=%t", len(resp.Members), resp.SkipAssignment)
			}
			return line
		}
	})
}

// sync takes the leader's assignments as name=0,1.
func (s *story) sync(c stories.Command) {
	m := s.classic(c)
	req := &kmsg.SyncGroupRequest{Group: "g", MemberID: m.id, InstanceID: m.instance, Generation: m.generation}
	for name, list := range c.Args {
		topic := kmsg.ConsumerMemberAssignmentTopic{Topic: "t"}
		for word := range strings.SplitSeq(list, ",") {
			index, _ := strconv.Atoi(word)
			topic.Partitions = append(topic.Partitions, int32(index))
		}
		assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{topic}}
		req.GroupAssignment = append(req.GroupAssignment,
			kmsg.SyncGroupRequestGroupAssignment{MemberID: s.classics[name].id, MemberAssignment: assignment.AppendTo(nil)})
	}
	s.later(c.Words[0], func() (int16, func() string) {
		resp := s.Sync(s.t.Context(), req)
		return resp.ErrorCode, func() string {
			var assignment kmsg.ConsumerMemberAssignment
			_ = assignment.ReadFrom(resp.MemberAssignment) // None reads as empty.
			line := "synced"
			m.owned = nil
			for _, t := range assignment.Topics {
				m.owned = append(m.owned, kmsg.ConsumerMemberMetadataOwnedPartition(t))
				line += fmt.Sprint(" ", t.Topic, t.Partitions)
			}
			return line
		}
	})
}

func (s *story) beat(c stories.Command) string {
	name := c.Words[0]
	if s.consumers[name] == nil {
		s.consumers[name] = newFakeConsumer("g", name, "t")
		s.consumers[name].InstanceID = nullable(c.Args["instance"])
	}
	m := s.consumers[name]
	if regex, ok := c.Args["regex"]; ok {
		m.SubscribedTopicNames, m.SubscribedTopicRegex = []string{}, &regex
	}
	m.MemberEpoch = c.Int("epoch", m.MemberEpoch)
	resp := m.beat(s.world, slices.Contains(c.Words, "slowly"))
	if resp.ErrorCode != 0 {
		return shardtest.Outcome(resp.ErrorCode)
	}
	line := fmt.Sprint("epoch=", resp.MemberEpoch)
	for _, t := range m.granted {
		topic, _ := s.catalog.Load().TopicByID(t.TopicID)
		line += fmt.Sprint(" ", topic.Name, t.Partitions)
	}
	return line
}

func (s *story) commit(c stories.Command) string {
	topic, _ := s.catalog.Load().Topic(cmp.Or(c.Args["topic"], "t"))
	commit := Commit{Group: "g", Generation: -1, KnowsEpochs: true, RetentionMillis: int64(c.Int("retention-ms", -1))}
	commit.Offsets = []Offset{{
		TopicPartition: TopicPartition{topic.Name, c.Int("partition", 0)}, TopicID: topic.ID,
		Offset: int64(c.Int("offset", 0)),
	}}
	if m := s.classics[c.Args["as"]]; m != nil {
		commit.MemberID, commit.InstanceID, commit.Generation = m.id, m.instance, m.generation
	} else if m := s.consumers[c.Args["as"]]; m != nil {
		commit.MemberID, commit.Generation = m.MemberID, c.Int("epoch", m.MemberEpoch)
	}
	if id := c.Int("producer", -1); id >= 0 {
		commit.Producer = &shard.Producer{ID: int64(id)}
	}
	return shardtest.OutcomeOf(s.Commit(s.t.Context(), commit)[0])
}

func (s *story) fetch(c stories.Command) string {
	req := kmsg.OffsetFetchRequestGroup{Group: "g", MemberEpoch: -1}
	topics, err := s.FetchOffsets(s.t.Context(), req, slices.Contains(c.Words, "stable"))
	line := shardtest.OutcomeOf(err)
	for _, t := range topics {
		for _, p := range t.Partitions {
			line += fmt.Sprintf(" %s/%d=%d", t.Topic, p.Partition, p.Offset)
			if p.ErrorCode != 0 {
				line += " " + shardtest.Outcome(p.ErrorCode)
			}
		}
	}
	return line
}

func (s *story) describe(c stories.Command) (lines []string) {
	views := s.Views(s.t.Context())
	if len(views) == 0 {
		return []string{"no group"}
	}
	v := views[0]
	if c.Verb == "causes" {
		for _, r := range v.Rebalances {
			lines = append(lines, fmt.Sprintf("%d: %s", r.Epoch, r.Cause))
		}
		return lines
	}
	for _, m := range v.Members {
		lines = append(lines, fmt.Sprint(m.ClientID, " ", m.Assigned))
	}
	slices.Sort(lines)
	return slices.Insert(lines, 0, fmt.Sprintf("%s %s epoch=%d", v.Type, v.State, v.Epoch))
}
