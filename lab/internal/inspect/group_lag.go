package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/lab/internal/inspect/reasons"
)

// measured is a group with its partitions.
type measured struct {
	api.Group
	details []reasons.Partition // One for each of Partitions.
	windows []shareWindow       // Likewise, in a share group.
	share   config.ShareGroup

	committers   []int64 // The producers whose transactions have committed its offsets.
	behind       string  // Why it is not caught up, if it is not.
	hiddenOutput string  // Set if that is all that keeps it from being so.
}

// scope narrows what is measured to one topic, or to one of its partitions. The zero value is all that a group reads.
type scope struct {
	topic     string
	partition *int32
}

func (s scope) covers(tp api.TopicPartition) bool {
	return s.topic == "" || s.topic == tp.Topic && (s.partition == nil || *s.partition == tp.Partition)
}

// measure sets the current groups of some coordinators against the logs.
func (in *Inspector) measure(ctx context.Context, via *broker.Broker, within scope, answers ...coordinated,
) (groups []measured) {
	image, queries, topics := via.View().Image, map[backlogQuery]bool{}, map[string]bool{}
	for _, answer := range answers {
		for _, g := range answer.current(via).Groups {
			m := measured{Group: describeGroup(&g, answer), committers: g.Committers}
			m.listPartitions(&g, image, within)
			groups = append(groups, m)
		}
	}
	in.addShareStates(ctx, via, groups)
	for _, m := range groups {
		for i, p := range m.Partitions {
			queries[m.queryFor(i)], topics[p.Topic] = true, true
		}
	}
	backlogs := in.backlogs(ctx, via, slices.Collect(maps.Keys(queries)))
	connections := sync.OnceValue(func() []activity.Connection {
		seen, _ := in.activity(ctx, slices.Collect(maps.Keys(topics)))
		return seen.Connections
	})
	for i := range groups {
		m := &groups[i]
		m.addLag(backlogs, connections)
		m.behind = m.whyBehind(image, within)
		if m.behind == "" {
			m.hiddenOutput = in.whyOutputIsHidden(ctx, via, m.committers)
			m.behind = m.hiddenOutput
		}
		m.CaughtUp = m.behind == ""
	}
	return groups
}

func (m *measured) queryFor(i int) backlogQuery {
	p := &m.Partitions[i]
	if m.windows != nil && p.Committed != nil {
		return backlogQuery{p.Topic, p.Partition, m.windows[i].end}
	}
	return backlogQuery{p.Topic, p.Partition, *cmp.Or(p.Committed, new(int64(-1)))}
}

// listPartitions takes every partition of the topics that the group subscribes to, did when its members went, or
// commits in.
func (m *measured) listPartitions(g *broker.Group, image *metadata.Image, within scope) {
	rows := map[api.TopicPartition]api.GroupPartition{}
	topics := append([]string{within.topic}, g.FormerTopics...)
	details := map[api.TopicPartition]reasons.Partition{}
	for _, o := range g.Offsets {
		tp := api.TopicPartition(o.TopicPartition)
		if o.Offset >= 0 {
			rows[tp] = api.GroupPartition{Committed: &o.Offset, CommittedAt: o.CommittedAt}
			details[tp] = reasons.Partition{MovedAt: o.MovedAt, IsFirstCommit: o.IsFirst}
			topics = append(topics, o.Topic)
		}
	}
	for _, tp := range g.Shared {
		rows[api.TopicPartition(tp)] = api.GroupPartition{}
		topics = append(topics, tp.Topic)
	}
	for _, member := range m.Members {
		topics = append(topics, member.Topics...)
		for _, tp := range member.Assigned {
			row := rows[tp]
			row.Member, row.ClientID = member.ID, member.ClientID
			rows[tp] = row
		}
	}
	slices.Sort(topics)
	for _, name := range slices.Compact(topics) {
		for i := int32(0); image.Topics[name].Partition(i) != nil; i++ {
			tp := api.TopicPartition{Topic: name, Partition: i}
			if _, listed := rows[tp]; !listed {
				rows[tp] = api.GroupPartition{}
			}
		}
	}
	for _, tp := range slices.SortedFunc(maps.Keys(rows), func(a, b api.TopicPartition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	}) {
		row := rows[tp]
		if image.Topics[tp.Topic].Partition(tp.Partition) != nil && within.covers(tp) {
			row.Topic, row.Partition = tp.Topic, tp.Partition
			m.Partitions, m.details = append(m.Partitions, row), append(m.details, details[tp])
		}
	}
}

func (m *measured) addLag(backlogs map[backlogQuery]backlog, connections func() []activity.Connection) {
	hasCommits := slices.ContainsFunc(m.Partitions, func(p api.GroupPartition) bool { return p.Committed != nil })
	var sum int64
	for i := range m.Partitions {
		p, detail := &m.Partitions[i], &m.details[i]
		b, available := backlogs[m.queryFor(i)]
		if m.windows != nil {
			available = available && m.windows[i].known
			b.Readable += m.windows[i].unfinished(int64(b.Offsets.Start))
		}
		var lag int64
		if available {
			p.StartOffset, p.HighWatermark = new(int64(b.Offsets.Start)), new(int64(b.Offsets.HighWatermark))
			detail.LastStable, detail.End = int64(b.Offsets.LastStable), int64(b.Offsets.End)
			lag, detail.Unread = m.unread(p, b, connections)
			detail.Lag, detail.Unreplicated = lag, b.Unreplicated
			// Those that the log has lost, as by a reset between two tests, can be neither read nor delivered again.
			p.Exhausted = slices.DeleteFunc(p.Exhausted, func(d api.Deliveries) bool { return d.LastOffset < *p.StartOffset })
		}
		name := fmt.Sprintf("%s-%d", p.Topic, p.Partition)
		switch {
		case !available:
			p.LagReason = name + " is unavailable: it has no leader that answers"
		case p.Committed == nil && (lag > 0 || !hasCommits): // Many clients commit nothing in an empty partition.
			p.LagReason = "nothing was committed in " + name
		case p.Committed != nil && *p.Committed > detail.End:
			p.LagReason = "the committed offset is past the end of " + name
		default:
			p.Lag, sum = &lag, sum+lag
		}
		if m.LagReason == "" || !available {
			m.LagReason = p.LagReason
		}
	}
	if !hasCommits && m.LagReason == "" {
		m.LagReason = "nothing was committed"
	}
	if m.LagReason == "" {
		m.Lag = &sum
	}
}

// whyBehind names the first thing that the group has yet to commit. It is empty if there is none.
func (m *measured) whyBehind(image *metadata.Image, within scope) string {
	if m.Problem != "" {
		return "it is not ready: " + m.Problem
	}
	needed := []string{within.topic}
	for _, member := range m.Members {
		if within.topic == "" {
			needed = append(needed, member.Topics...)
		}
	}
	for _, topic := range needed {
		if topic != "" && image.Topics[topic] == nil {
			return fmt.Sprintf("the topic %q does not exist", topic)
		}
	}
	if within.partition != nil {
		if err := refusal.CheckPartition(image.Topics[within.topic], *within.partition); err != nil {
			return err.Error()
		}
	}
	if len(m.Partitions) == 0 {
		return "it has no partition to read"
	}
	if m.Lag != nil && *m.Lag > 0 {
		return fmt.Sprintf("its lag is %d", *m.Lag)
	}
	for i, p := range m.Partitions {
		detail := &m.details[i]
		switch {
		case p.HighWatermark == nil, p.Lag == nil && (p.Committed != nil || detail.Lag > 0):
			return "its lag is unknown: " + p.LagReason
		case detail.Lag > 0:
			return fmt.Sprintf("its lag in %s-%d is %d", p.Topic, p.Partition, detail.Lag)
		case detail.Unreplicated:
			return fmt.Sprintf("records wait above the high watermark of %s-%d", p.Topic, p.Partition)
		}
	}
	return ""
}

// unread gives a partition's lag, and how much of that its reader could read now. Aborted records count only for a
// reader that is known to be given them.
func (m *measured) unread(p *api.GroupPartition, b backlog, connections func() []activity.Connection,
) (lag, readable int64) {
	lag = b.Readable + b.Undecided
	if b.Aborted+b.Undecided == 0 {
		return lag, lag
	}
	readCommitted, known := m.share.ReadCommitted, m.windows != nil
	if !known {
		readCommitted, known = reasons.Isolation(&m.Group, p, connections())
	}
	switch {
	case !known:
		return lag, lag
	case readCommitted:
		return lag, b.Readable
	default:
		return lag + b.Aborted, lag + b.Aborted
	}
}
