package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/log"
)

type explainQuestion struct {
	Topic string
	api.ExplainOptions
}

type explainAnswer struct {
	Replicas    []api.ReplicaExplanation
	Compression api.Compression // Measured on the partitions that the broker leads.
	Sample      api.Sample
}

var askExplain = question[explainQuestion, explainAnswer]{"explain", explainReplicas}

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
	x := &api.Explanation{Topic: name, Replicas: []api.ReplicaExplanation{}}
	for _, a := range answers {
		x.Replicas = append(x.Replicas, a.Replicas...)
	}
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
	if with == nil {
		return x, nil
	}
	x.Effect = effectOf(o.With, x.Replicas, append(noticed.Commits, in.shareCommits(ctx, via, name)...))
	x.Effect.LossesUnknown = len(silent) > 0
	if with.Compact && !with.Held {
		asked := len(slices.Compact(slices.Sorted(slices.Values(o.Partitions))))
		x.Effect.Compaction = sumCompaction(x.Replicas, cmp.Or(asked, len(topic.Partitions)))
		x.Effect.CompactionAdvice = capacity.AdviseCompaction(x.Effect.Compaction)
	}
	if codec, asked := capacity.SupposedCodec(o.With, with); asked {
		x.Effect.Compression, x.Sample = sumCompression(codec, answers)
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

func explainReplicas(ctx context.Context, b *broker.Broker, q explainQuestion) (a explainAnswer, _ error) {
	view := b.View()
	topic, err := refusal.FindTopic(view.Image, q.Topic)
	if err != nil {
		return a, err
	}
	with, err := suppose(view.Layers, topic, q.With)
	if err != nil {
		return a, err
	}
	var led []*log.Log
	recordsLeft := int64(capacity.MaxCountedRecords)
	for index := range int32(len(topic.Partitions)) {
		p, err := view.Local(topic, index)
		if err != nil || len(q.Partitions) > 0 && !slices.Contains(q.Partitions, index) {
			continue
		}
		x := p.Log().Explain(with)
		r := capacity.ReplicaOf(x)
		r.Partition, r.Node, r.Leader = index, view.Config.NodeID, topic.Partitions[index].Leader == view.Config.NodeID
		if r.Leader {
			led = append(led, p.Log())
		}
		if with != nil && with.Compact && r.Leader {
			r.Compaction = countCompaction(ctx, p.Log(), max(x.StartAfter, x.Offsets.Start), recordsLeft)
			recordsLeft -= r.Compaction.Records
		}
		a.Replicas = append(a.Replicas, r)
	}
	if codec, asked := capacity.SupposedCodec(q.With, with); asked {
		a.Compression, a.Sample = measureCompression(ctx, led, codec)
	}
	return a, nil
}

// effectOf sums up the replicas of a topic under supposed settings.
func effectOf(with map[string]string, replicas []api.ReplicaExplanation, commits []capacity.Commit) *api.Effect {
	effect, deleted := &api.Effect{With: with}, map[int32]capacity.Range{}
	for _, r := range slices.Backward(replicas) { // So the leader counts, if it answered.
		effect.FreedBytes += r.DueBytes
		deleted[r.Partition] = capacity.Range{From: r.StartOffset, Below: r.DueBelowOffset}
	}
	effect.Losses = capacity.Losses(commits, deleted)
	return effect
}
