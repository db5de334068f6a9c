package lab

import (
	"cmp"
	"context"
	"slices"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// Warning is one of the classic mistakes with retention, seen on a topic.
type Warning struct {
	Code    log.Mistake `json:"code"`
	Topic   string      `json:"topic"`
	Group   string      `json:"group,omitempty"`
	Message string      `json:"message"`
}

// notices is what brokers know that bears on warnings. A group's coordinator need not hold the group's partitions, so
// commits and log starts are compared only once they are gathered.
type notices struct {
	Warnings []Warning
	Commits  []commit
	Starts   map[string]record.Offset // By the name of the log, where it is above zero.
}

type commit struct {
	Group, Topic string
	Partition    int32
	Offset       int64
}

var noticesInquiry = inquiry[string, notices]{"notices", noticesOf}

// noticesOf covers one topic, or all if the name is empty.
func noticesOf(ctx context.Context, b *broker.Broker, topic string) (notices, error) {
	n := notices{Starts: map[string]record.Offset{}}
	for _, l := range b.Store().Logs() {
		id := l.ID()
		if topic != "" && id.Topic != topic {
			continue
		}
		for _, w := range l.Warnings() {
			n.Warnings = append(n.Warnings, Warning{Code: w.Mistake, Topic: id.Topic, Message: w.Message})
		}
		if start := l.Offsets().Start; start > 0 {
			n.Starts[id.String()] = start
		}
	}
	n.Warnings = distinct(n.Warnings)
	for _, g := range b.Groups(ctx) {
		for _, o := range g.Offsets {
			if o.Offset >= 0 && (topic == "" || o.Topic == topic) {
				n.Commits = append(n.Commits, commit{g.ID, o.Topic, o.Partition, o.Offset})
			}
		}
	}
	return n, nil
}

func (c *Cluster) gatherNotices(ctx context.Context, via *broker.Broker, topic string) notices {
	all := notices{Starts: map[string]record.Offset{}}
	answers, _ := noticesInquiry.gather(ctx, c, via, topic) // The report's own inquiry names the silent.
	for _, n := range answers {
		all.Warnings, all.Commits = append(all.Warnings, n.Warnings...), append(all.Commits, n.Commits...)
		for name, start := range n.Starts {
			all.Starts[name] = max(all.Starts[name], start)
		}
	}
	return all
}

func (n notices) warnings() []Warning {
	warnings := append([]Warning{}, n.Warnings...)
	for _, c := range n.Commits {
		id := log.ID{Topic: c.Topic, Partition: c.Partition}
		if w, overtaken := log.CheckCommit(c.Group, id, record.Offset(c.Offset), n.Starts[id.String()]); overtaken {
			warnings = append(warnings, Warning{w.Mistake, c.Topic, c.Group, w.Message})
		}
	}
	return distinct(warnings)
}

// distinct keeps the first warning of each kind for a topic and group.
func distinct(warnings []Warning) []Warning {
	compare := func(a, b Warning) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Group, b.Group))
	}
	slices.SortStableFunc(warnings, compare)
	return slices.CompactFunc(warnings, func(a, b Warning) bool { return compare(a, b) == 0 })
}
