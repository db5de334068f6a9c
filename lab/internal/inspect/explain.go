package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/log"
)

type explainQuestion struct {
	Topic string
	api.ExplainOptions
}

var askExplain = question[explainQuestion, []api.ReplicaExplanation]{"explain", explainReplicas}

// Explain says why each segment of a topic is still there, when it will go, and what would make it go sooner.
// It reports the decisions that retention and the cleaner act on.
func (in *Inspector) Explain(ctx context.Context, name string, o api.ExplainOptions) (*api.Explanation, error) {
	via, err := in.nodes.NewestBroker()
	if err != nil {
		return nil, err
	}
	view := via.View()
	topic, err := refusal.FindTopic(view.Image, name)
	if err != nil {
		return nil, err
	}
	for _, index := range o.Partitions {
		if err := refusal.CheckPartition(topic, index); err != nil {
			return nil, err
		}
	}
	if len(o.With) > 0 && view.Layers.Topic(topic.Configs).Held {
		o.With = withoutHold(o.With)
	}
	with, err := suppose(view.Layers, topic, o.With)
	if err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	answers, silent := askExplain.gather(ctx, in, via, explainQuestion{name, o})
	x := &api.Explanation{Topic: name, Replicas: append([]api.ReplicaExplanation{}, slices.Concat(answers...)...)}
	leaderFirst := func(r api.ReplicaExplanation) int {
		if r.Leader {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(x.Replicas, func(a, b api.ReplicaExplanation) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), leaderFirst(a)-leaderFirst(b))
	})
	nameTransactions(ctx, via, x)
	noticed := in.gatherNotices(ctx, via, name)
	x.Remarks = api.Remarks{Warnings: noticed.warnings(), SilentNodes: silent}
	if len(o.With) > 0 {
		x.Effect = effectOf(o.With, x.Replicas, noticed.Commits)
	}
	if with != nil && with.Compact && !with.Held {
		asked := len(slices.Compact(slices.Sorted(slices.Values(o.Partitions))))
		x.Effect.Compaction = sumCompaction(x.Replicas, cmp.Or(asked, len(topic.Partitions)))
	}
	return x, nil
}

// withoutHold supposes that the hold is lifted too, since no other change would have any effect.
func withoutHold(with map[string]string) map[string]string {
	lifted := map[string]string{config.HoldKey: "false"}
	maps.Copy(lifted, with)
	return lifted
}

// suppose resolves a topic's settings with some changed. It returns nil if none are.
func suppose(layers *config.Layers, topic *metadata.Topic, with map[string]string) (settings *config.Topic, err error) {
	if len(with) > 0 {
		overrides := map[string]string{}
		maps.Copy(overrides, topic.Configs)
		maps.Copy(overrides, with)
		if err = layers.ValidateTopic(overrides); err == nil {
			settings = layers.Topic(overrides)
		}
	}
	return settings, err
}

func explainReplicas(ctx context.Context, b *broker.Broker, q explainQuestion) ([]api.ReplicaExplanation, error) {
	view := b.View()
	topic, err := refusal.FindTopic(view.Image, q.Topic)
	if err != nil {
		return nil, err
	}
	with, err := suppose(view.Layers, topic, q.With)
	if err != nil {
		return nil, err
	}
	var replicas []api.ReplicaExplanation
	recordsLeft := int64(maxCompactionRecords)
	for index := range int32(len(topic.Partitions)) {
		p, err := view.Local(topic, index)
		if err != nil || len(q.Partitions) > 0 && !slices.Contains(q.Partitions, index) {
			continue
		}
		x := p.Log().Explain(with)
		r := api.ReplicaExplanation{
			Partition: index, Node: view.Config.NodeID, Leader: topic.Partitions[index].Leader == view.Config.NodeID,
			StartOffset: int64(x.Offsets.Start), LastStableOffset: int64(x.Offsets.LastStable),
			HighWatermark: int64(x.Offsets.HighWatermark), EndOffset: int64(x.Offsets.End), SizeBytes: x.SizeBytes,
			DueBelowOffset: int64(x.StartAfter), DueBytes: x.FreedBytes, Segments: make([]api.Segment, len(x.Segments)),
		}
		for i := range x.Segments {
			r.Segments[i] = segmentOf(&x.Segments[i])
		}
		if with != nil && with.Compact && r.Leader {
			r.Compaction = countCompaction(ctx, p.Log(), max(x.StartAfter, x.Offsets.Start), recordsLeft)
			recordsLeft -= r.Compaction.Records
		}
		replicas = append(replicas, r)
	}
	return replicas, nil
}

func segmentOf(x *log.SegmentExplanation) api.Segment {
	s := api.Segment{
		BaseOffset: int64(x.BaseOffset), NextOffset: int64(x.NextOffset), SizeBytes: x.SizeBytes,
		NewestTimestamp: x.NewestTimestamp, AgeMs: x.Age.Milliseconds(), Active: x.Active, Next: x.Next, By: x.By,
	}
	for _, c := range x.Causes {
		cause := api.Cause{Reason: c.Reason, Detail: c.Detail, Sooner: c.Sooner}
		if c.Setting.Key != "" {
			cause.Setting = settingOf(c.Setting)
		}
		s.Reasons, s.Causes = append(s.Reasons, c.Reason), append(s.Causes, cause)
	}
	return s
}

func effectOf(with map[string]string, replicas []api.ReplicaExplanation, commits []commit) *api.Effect {
	effect := &api.Effect{With: with, Losses: []api.Loss{}}
	first := map[int32]*api.ReplicaExplanation{} // The leader, if it answered.
	for i, r := range slices.Backward(replicas) {
		effect.FreedBytes += r.DueBytes
		first[r.Partition] = &replicas[i]
	}
	for _, c := range commits {
		if r := first[c.Partition]; r != nil {
			if from := max(c.Offset, r.StartOffset); from < r.DueBelowOffset {
				effect.Losses = append(effect.Losses, api.Loss{
					Group: c.Group, Partition: c.Partition, FromOffset: from, Unread: r.DueBelowOffset - from,
				})
			}
		}
	}
	return effect
}
