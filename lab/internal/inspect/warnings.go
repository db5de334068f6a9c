package inspect

import (
	"context"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// notices is what brokers know that bears on warnings. A group's coordinator need not hold the group's partitions, so
// commits and log starts are compared only once they are gathered.
type notices struct {
	Node     int32
	Warnings []api.Warning
	Commits  []capacity.Commit
	Starts   map[string]record.Offset // By the name of the log, where it is above zero.
}

var askNotices = question[string, notices]{"notices", noticesOf}

// noticesOf covers one topic, or all if the name is empty.
func noticesOf(ctx context.Context, b *broker.Broker, topic string) (notices, error) {
	n := notices{Node: b.View().Config.NodeID, Starts: map[string]record.Offset{}}
	for _, l := range b.Store().Logs() {
		id := l.ID()
		if topic != "" && id.Topic != topic {
			continue
		}
		for _, w := range l.Warnings() {
			n.Warnings = append(n.Warnings, api.Warning{Code: w.Mistake, Topic: id.Topic, Message: w.Message})
		}
		if start := l.Offsets().Start; start > 0 {
			n.Starts[id.String()] = start
		}
	}
	n.Warnings = capacity.DistinctWarnings(n.Warnings)
	for _, g := range b.Groups(ctx) {
		for _, o := range g.Offsets {
			if o.Offset >= 0 && (topic == "" || o.Topic == topic) {
				n.Commits = append(n.Commits, capacity.Commit{
					Group: g.ID, Topic: o.Topic, Partition: o.Partition, Offset: o.Offset,
				})
			}
		}
	}
	return n, nil
}

func (in *Inspector) gatherNotices(ctx context.Context, via *broker.Broker, topic string) notices {
	all := notices{Starts: map[string]record.Offset{}}
	answers, _ := askNotices.gather(ctx, in, via, topic) // The report's own question names the silent.
	for _, n := range answers {
		hasMoved := func(c capacity.Commit) bool { return via.GroupCoordinator(c.Group) != n.Node }
		n.Commits = slices.DeleteFunc(n.Commits, hasMoved)
		all.Warnings, all.Commits = append(all.Warnings, n.Warnings...), append(all.Commits, n.Commits...)
		for name, start := range n.Starts {
			all.Starts[name] = max(all.Starts[name], start)
		}
	}
	return all
}

func (n notices) warnings() []api.Warning {
	warnings := append([]api.Warning{}, n.Warnings...)
	for _, c := range n.Commits {
		id := log.ID{Topic: c.Topic, Partition: c.Partition}
		if w, overtaken := capacity.Overtaken(c, n.Starts[id.String()]); overtaken {
			warnings = append(warnings, w)
		}
	}
	return capacity.DistinctWarnings(warnings)
}
