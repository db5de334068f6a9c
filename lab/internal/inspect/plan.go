package inspect

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/log"
)

// ledLog is the log of a partition's leader.
type ledLog struct {
	Topic     string
	Partition int32
	Outline   log.Outline
}

var askOutlines = question[[]string, []ledLog]{"outlines", outlinesOf}

func outlinesOf(_ context.Context, b *broker.Broker, topics []string) (logs []ledLog, _ error) {
	view := b.View()
	for _, name := range topics {
		topic := view.Topics[name]
		for index := int32(0); topic.Partition(index) != nil; index++ {
			if p, err := view.Local(topic, index); err == nil && topic.Partitions[index].Leader == view.Config.NodeID {
				logs = append(logs, ledLog{name, index, p.Log().Outline()})
			}
		}
	}
	return logs, nil
}

// planner gathers what a plan needs beside the sizes in a report.
func (in *Inspector) planner(ctx context.Context, via *broker.Broker, r *api.DiskReport, commits []capacity.Commit,
) *capacity.Planner {
	view := via.View()
	settingsOf := func(name string) *config.Topic {
		if topic := view.Topics[name]; topic != nil {
			return view.Layers.Topic(topic.Configs)
		}
		return nil
	}
	names, leftOut := capacity.Candidates(r.Topics, settingsOf)
	answers, silent := askOutlines.gather(ctx, in, via, names)
	outlines := map[api.TopicPartition]log.Outline{}
	for _, l := range slices.Concat(answers...) {
		outlines[api.TopicPartition{Topic: l.Topic, Partition: l.Partition}] = l.Outline
	}
	p := &capacity.Planner{
		LeftOut: leftOut, GroupsUnknown: len(silent)+len(r.SilentNodes) > 0, Now: time.Now(),
		Connection: []string{"--bootstrap-server", strings.Join(in.nodes.Addrs(), ",")},
	}
	commits = append(commits, in.shareCommits(ctx, via, "")...)
	for _, t := range r.Topics {
		if slices.Contains(names, t.Topic) {
			p.Add(t, settingsOf(t.Topic), commits, func(index int32) (log.Outline, *capacity.Probe, bool) {
				outline, known := outlines[api.TopicPartition{Topic: t.Topic, Partition: index}]
				return outline, nil, known
			})
		}
	}
	return p
}

// shareCommits returns the first unfinished offsets of share groups, in one topic or, with no name, in all.
func (in *Inspector) shareCommits(ctx context.Context, via *broker.Broker, topic string) (commits []capacity.Commit) {
	answers, _ := askGroups.gather(ctx, in, via, struct{}{}) // The report's own question names the silent.
	isOther := func(g broker.Group) bool { return g.Type != api.ShareGroup }
	for i := range answers {
		answers[i].Groups = slices.DeleteFunc(answers[i].Groups, isOther)
	}
	for _, g := range in.measure(ctx, via, scope{}, answers...) {
		for _, p := range g.Partitions {
			if p.Committed != nil && (topic == "" || p.Topic == topic) {
				commits = append(commits, capacity.Commit{
					Group: g.ID, Topic: p.Topic, Partition: p.Partition, Offset: *p.Committed,
				})
			}
		}
	}
	return commits
}
