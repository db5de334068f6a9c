package inspect

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/replication"
)

// leadership is what only a partition's leader knows.
type leadership struct {
	Node          int32           `json:"node"`
	Topic         metadata.UUID   `json:"topic"`
	Partition     int32           `json:"partition"`
	StartOffset   int64           `json:"startOffset"`
	HighWatermark int64           `json:"highWatermark"`
	EndOffset     int64           `json:"endOffset"`
	Lag           map[int32]int64 `json:"lag"`
	Refusal       string          `json:"refusal"`
}

var askLeaderships = question[struct{}, []leadership]{"leadership", describeLeaderships}

func describeLeaderships(_ context.Context, b *broker.Broker, _ struct{}) (all []leadership, _ error) {
	view := b.View()
	for p := range view.Partitions() {
		ends, id := p.FollowerEnds(), p.Log().ID()
		offsets, _, _, notLeader := p.Position(replication.AnyEpoch)
		if notLeader != nil {
			continue
		}
		l := leadership{
			Node: view.Config.NodeID, Topic: id.TopicID, Partition: id.Partition, StartOffset: int64(offsets.Start),
			HighWatermark: int64(offsets.HighWatermark), EndOffset: int64(offsets.End), Lag: map[int32]int64{},
		}
		for follower, end := range ends {
			if end >= 0 {
				l.Lag[follower] = int64(offsets.End - end)
			}
		}
		if err := p.StorageFailure(); err != nil {
			l.Refusal = err.Error()
		}
		all = append(all, l)
	}
	return all, nil
}

var askProblems = question[struct{}, []string]{
	"problems", func(_ context.Context, b *broker.Broker, _ struct{}) ([]string, error) { return b.Problems(), nil },
}

// Status works in any state of the cluster, with no quorum and with no broker running too.
func (in *Inspector) Status(ctx context.Context) *api.Status {
	image := in.nodes.Metadata()
	s := &api.Status{
		ClusterID: image.ClusterID, Controller: in.nodes.Controller(), Skipped: api.Duration(in.nodes.Time().Skipped()),
		Nodes: in.nodes.States(), Partitions: []api.PartitionStatus{},
		Faults: in.faultsInForce(), Chaos: in.nodes.Chaos().Report().Running,
	}
	if settings := in.nodes.Settings(); settings.IsSet(config.ReleaseKey) {
		s.KafkaVersion = string(settings.Release)
	}
	type key struct {
		topic           metadata.UUID
		partition, node int32
	}
	leaders := map[key]leadership{}
	if via, err := in.nodes.NewestBroker(); err == nil {
		var asking sync.WaitGroup // Side by side, so that a silent broker is waited for only once.
		asking.Go(func() {
			problems, _ := askProblems.gather(ctx, in, via, struct{}{})
			s.Problems = slices.Concat(problems...)
		})
		answers, silent := askLeaderships.gather(ctx, in, via, struct{}{})
		in.markSilent(s, silent)
		asking.Wait()
		s.Problems = append(s.Problems, via.Problems()...) // These very questions may have met a new one.
		slices.Sort(s.Problems)
		s.Problems = slices.Compact(s.Problems)
		for _, l := range slices.Concat(answers...) {
			leaders[key{l.Topic, l.Partition, l.Node}] = l
		}
	} else if s.Controller < 0 { // Nobody can be asked, and nobody keeps the metadata true.
		in.markSilent(s, slices.Collect(maps.Keys(image.Brokers)))
	}
	nodes := healthOf(s)
	for _, t := range image.SortedTopics() {
		for i, p := range t.Partitions {
			l, answered := leaders[key{t.ID, int32(i), p.Leader}]
			if !answered {
				l = leadership{StartOffset: -1, HighWatermark: -1, EndOffset: -1, Lag: map[int32]int64{}}
			}
			maps.DeleteFunc(l.Lag, func(id int32, _ int64) bool { // What it holds by now is unknown.
				return nodes.brokers[id] != api.Running && nodes.brokers[id] != api.Lagging
			})
			silent := !answered && in.nodes.Settings().IsBroker // A node that is only a controller asks no leader.
			s.Partitions = append(s.Partitions, api.PartitionStatus{
				Topic: t.Name, Partition: int32(i), Leader: p.Leader, LeaderEpoch: p.LeaderEpoch,
				Replicas: slices.Clone(p.Replicas), ISR: append([]int32{}, p.ISR...), Eligible: append([]int32{}, p.Eligible...),
				MinISR:      p.EffectiveMinISR(t.MinISR),
				StartOffset: l.StartOffset, HighWatermark: l.HighWatermark, EndOffset: l.EndOffset, Lag: l.Lag,
				Problem: nodes.diagnose(&p, t.MinISR, l.Refusal, silent),
			})
		}
	}
	return s
}

func (in *Inspector) faultsInForce() (faults []api.Fault) {
	for _, f := range in.nodes.Faults().List() {
		if f.InForce() {
			faults = append(faults, f)
		}
	}
	return faults
}

// markSilent corrects the metadata, which calls a broker running until a controller fences it. With no quorum, that is
// for ever.
func (in *Inspector) markSilent(s *api.Status, silent []int32) {
	for i := range s.Nodes {
		n := &s.Nodes[i]
		if _, own := in.nodes.Broker(n.ID); own || !slices.Contains(silent, n.ID) || n.Broker != api.Running {
			continue
		}
		n.Broker = api.Unknown
		if n.Voter == api.Running {
			n.Voter = api.Unknown
		}
	}
}

// DescribeTopic gives a topic's own settings, and its part of the status.
func (in *Inspector) DescribeTopic(ctx context.Context, name string) (*api.TopicDescription, error) {
	t, err := refusal.FindTopic(in.nodes.Metadata(), name)
	if err != nil {
		return nil, err
	}
	states := append([]api.PartitionStatus{}, PartitionsOf(in.Status(ctx), name)...)
	return &api.TopicDescription{Topic: api.TopicOf(t), States: states}, nil
}

// PartitionsOf finds those of one topic. It relies on the order of a Status: by topic, and then by number.
func PartitionsOf(s *api.Status, topic string) []api.PartitionStatus {
	first, _ := slices.BinarySearchFunc(s.Partitions, topic, func(p api.PartitionStatus, name string) int {
		return strings.Compare(p.Topic, name)
	})
	count, _ := slices.BinarySearchFunc(s.Partitions[first:], topic, func(p api.PartitionStatus, name string) int {
		if p.Topic == name {
			return -1
		}
		return 1
	})
	return s.Partitions[first : first+count]
}
