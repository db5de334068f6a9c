package controller

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/testkit/stories"
	"github.com/minikafka/minikafka/protocol"
)

// story plays brokers 1 to 4 and an operator, with one partition.
type story struct {
	image  *metadata.Image
	static *config.Static
}

func newStory() *story {
	s := &story{image: &metadata.Image{}, static: decideWith(nil).static}
	for id := range 4 {
		s.tell(stories.Parse(fmt.Sprintf("restart broker=%d", id+1)))
	}
	return s
}

func TestStories(t *testing.T) {
	stories.Run(t, func(*testing.T) func(stories.Command) []string { return newStory().tell })
}

func (s *story) partition() *metadata.Partition { return s.image.Topics["t"].Partition(0) }

// tell commits one decision, by way of its encoding, and prints its notes and the partition.
func (s *story) tell(c stories.Command) []string {
	d := Decide(s.image, s.static)
	if err := s.decide(d, c); err != nil {
		d.notef("%s", kerr.TypedErrorForCode(protocol.Code(err)).Message)
	}
	var lines []string
	for _, note := range slices.Concat(d.Warnings, d.Notes) {
		lines = append(lines, note.Text)
	}
	data, _ := d.Change().Encode()
	change, err := metadata.DecodeChange(data)
	if err == nil {
		s.image, err = s.image.Apply(s.image.Index+1, change)
	}
	if err != nil {
		panic(err)
	}
	p := s.partition()
	if p == nil {
		return lines
	}
	return append(lines, fmt.Sprintf("replicas=%v leader=%d epoch=%d isr=%v eligible=%v",
		p.Replicas, p.Leader, p.LeaderEpoch, p.ISR, p.Eligible))
}

func (s *story) decide(d *Decision, c stories.Command) error {
	id, p := c.Int("broker", 1), s.partition()
	last := d.Brokers[id]
	switch c.Verb {
	case "restart":
		_, err := d.Register(registration(id, last, c.Words))
		return err
	case "fence":
		d.Fence(id, last.Epoch, false, "fell silent")
	case "fence-together":
		whys := map[int32]string{}
		for _, id := range c.IDs("brokers") {
			whys[id] = "fell silent"
		}
		d.FenceTogether(whys)
	case "distrust":
		d.Distrust(uint64(c.Int("forgotten", 1)))
	case "unfence":
		d.Unfence(id, last.Epoch)
	case "propose":
		proposal := Proposal{Topic: d.Topics["t"].ID, Epoch: p.Epoch, ISR: c.IDs("isr"), Reason: "its leader asked"}
		if joiners := without(proposal.ISR, p.ISR...); len(joiners) > 0 {
			proposal.JoinerEpoch = d.Brokers[joiners[0]].Epoch
		}
		if slices.Contains(c.Words, "for-an-earlier-run") {
			proposal.JoinerEpoch--
		}
		if slices.Contains(c.Words, "late") {
			proposal.Epoch--
		}
		d.Consider(p.Leader, proposal)
	case "report":
		end := metadata.LogEnd{Replica: id, LastEpoch: c.Int("epoch", 0), Offset: int64(c.Int("end", 0))}
		end.HighWatermark, end.HasHoles = int64(c.Int("committed", 0)), slices.Contains(c.Words, "with-holes")
		if earlierEnd := c.Int("epoch-0-end", 0); earlierEnd > 0 {
			end.Earlier = []metadata.EpochEnd{{Offset: int64(earlierEnd)}}
		}
		d.Consider(id, Proposal{Topic: d.Topics["t"].ID, LeaderEpoch: p.LeaderEpoch, LogEnd: &end})
	case "bound":
		bound := &metadata.Bound{Absent: c.IDs("absent"), Frozen: slices.Contains(c.Words, "frozen")}
		bound.Offset = int64(c.Int("end", 0))
		d.Consider(p.Leader, Proposal{Topic: d.Topics["t"].ID, Epoch: p.Epoch, Bound: bound})
	case "fail-disk":
		d.Consider(id, Proposal{Topic: d.Topics["t"].ID, Offline: true})
	case "lose-records":
		d.Consider(id, Proposal{Topic: d.Topics["t"].ID, LostRecords: true})
	case "rebalance":
		d.Rebalance()
	case "elect":
		return d.electOnRequest("t", 0, map[string]int8{"preferred": preferredElection, "unclean": uncleanElection}[c.Words[0]])
	default:
		return administer(d, c)
	}
	return nil
}

func registration(id int32, last *metadata.Broker, words []string) Registration {
	reg := Registration{Broker: metadata.Broker{ID: id, Incarnation: metadata.NewUUID(), BootID: "first"}}
	if last != nil {
		reg.Broker.Directory, reg.Broker.BootID = last.Directory, last.BootID
		reg.Runs = []string{last.Incarnation.String()}
	}
	if slices.Contains(words, "from-a-copy") {
		reg.Runs = []string{"an earlier run"}
	}
	if slices.Contains(words, "rebooted") {
		reg.Broker.BootID += "+"
	}
	if slices.Contains(words, "wiped") {
		reg.Broker.Directory = metadata.NewUUID()
	}
	reg.CleanShutdown = slices.Contains(words, "clean")
	return reg
}

func administer(d *Decision, c stories.Command) error {
	switch c.Verb {
	case "create":
		_, err := d.Answer(&kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{{
			Topic: "t", NumPartitions: -1, ReplicationFactor: -1,
			ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: c.IDs("replicas")}},
			Configs:           []kmsg.CreateTopicsRequestTopicConfig{{Name: "min.insync.replicas", Value: new(fmt.Sprint(c.Int("min", 1)))}},
		}}})
		return err
	case "set":
		topic := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: "t"}
		for key, value := range c.Args {
			topic.Configs = append(topic.Configs, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: key, Value: &value})
		}
		_, err := d.Answer(&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{topic}})
		return err
	case "reassign":
		return d.revise(d.Topics["t"], 0).reassign(c.IDs("to"), true)
	case "cancel":
		return d.revise(d.Topics["t"], 0).cancelReassignment()
	}
	panic("no such verb: " + c.Verb)
}

func TestEveryDecisionKeepsThePackagesPromises(t *testing.T) {
	someBrokers := rapid.Custom(func(t *rapid.T) (list string) {
		for _, id := range rapid.SliceOfNDistinct(rapid.IntRange(1, 4), 1, 3, rapid.ID).Draw(t, "ids") {
			list += fmt.Sprint(id, ",")
		}
		return list
	})
	verbs := rapid.SampledFrom([]string{
		"restart", "restart rebooted", "restart wiped", "fence", "unfence", "propose", "report", "rebalance",
		"elect preferred", "elect unclean", "reassign", "cancel", "fail-disk", "lose-records",
		"restart from-a-copy", "report end=5 committed=5", "bound frozen",
	})
	rapid.Check(t, func(t *rapid.T) {
		s := newStory()
		s.tell(stories.Parse("create min=2 replicas=" + someBrokers.Draw(t, "replicas")))
		for range 30 {
			before, list := *s.partition(), someBrokers.Draw(t, "brokers")
			printed := s.tell(stories.Parse(fmt.Sprintf("%s broker=%c isr=%s to=%[3]s", verbs.Draw(t, "verb"), list[0], list)))
			p := s.partition()
			for promise, kept := range map[string]bool{
				"the leader is in the ISR":        slices.Contains(p.ISR, p.Leader) || len(p.ISR) == 0 && p.Leader == metadata.NoLeader,
				"the ISR is live":                 !slices.ContainsFunc(p.ISR, func(id int32) bool { return !s.image.IsLive(id) }),
				"the sets hold replicas":          len(without(slices.Concat(p.ISR, p.Eligible), p.Replicas...)) == 0,
				"the sets are apart":              len(within(p.ISR, p.Eligible)) == 0,
				"a new leader, a new epoch":       p.Leader == before.Leader || p.LeaderEpoch > before.LeaderEpoch,
				"a change, a new epoch":           p.Epoch > before.Epoch || fmt.Sprint(*p) == fmt.Sprint(before),
				"eligible only below the minimum": len(p.Eligible) == 0 || len(p.ISR) < p.EffectiveMinISR(2),
			} {
				if !kept {
					t.Fatalf("broken: %s: %v", promise, printed)
				}
			}
		}
	})
}
