package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/lab/internal/inspect/reasons"
)

// measured is a group with its partitions.
type measured struct {
	api.Group
	details []reasons.Partition // One for each of Partitions.
	windows []shareWindow       // Likewise, in a share group.
	share   config.ShareGroup
}

// measure sets the current groups of some coordinators against the logs.
func (in *Inspector) measure(ctx context.Context, via *broker.Broker, answers ...coordinated) (groups []measured) {
	image, queries, topics := via.View().Image, map[backlogQuery]bool{}, map[string]bool{}
	for _, answer := range answers {
		for _, g := range answer.current(via).Groups {
			m := measured{Group: describeGroup(&g, answer)}
			m.listPartitions(&g, image)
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
		groups[i].addLag(backlogs, image, connections)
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

// listPartitions takes those that the group is assigned or has committed, and the rest of the topics that it subscribes
// to. Consumers that have all left are taken to come back to the topics that they committed in.
func (m *measured) listPartitions(g *broker.Group, image *metadata.Image) {
	rows, topics := map[api.TopicPartition]api.GroupPartition{}, map[string]bool{}
	details := map[api.TopicPartition]reasons.Partition{}
	for _, o := range g.Offsets {
		tp := api.TopicPartition(o.TopicPartition)
		if o.Offset >= 0 {
			rows[tp] = api.GroupPartition{Committed: &o.Offset, CommittedAt: o.CommittedAt}
			details[tp] = reasons.Partition{MovedAt: o.MovedAt, IsFirstCommit: o.IsFirst}
			topics[o.Topic] = len(g.Members) == 0 && (g.ProtocolType == "consumer" || g.Type == api.StreamsGroup)
		}
	}
	for _, tp := range g.Shared {
		rows[api.TopicPartition(tp)] = api.GroupPartition{}
	}
	for _, member := range m.Members {
		for _, topic := range member.Topics {
			topics[topic] = true
		}
		for _, tp := range member.Assigned {
			row := rows[tp]
			row.Member, row.ClientID = member.ID, member.ClientID
			rows[tp] = row
		}
	}
	for name, whole := range topics {
		for i := int32(0); whole && image.Topics[name].Partition(i) != nil; i++ {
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
		if image.Topics[tp.Topic].Partition(tp.Partition) != nil {
			row.Topic, row.Partition = tp.Topic, tp.Partition
			m.Partitions, m.details = append(m.Partitions, row), append(m.details, details[tp])
		}
	}
}

func (m *measured) addLag(backlogs map[backlogQuery]backlog, image *metadata.Image,
	connections func() []activity.Connection,
) {
	hasCommits := slices.ContainsFunc(m.Partitions, func(p api.GroupPartition) bool { return p.Committed != nil })
	m.CaughtUp = len(m.Partitions) > 0 && !slices.ContainsFunc(m.Members, func(member api.GroupMember) bool {
		return slices.ContainsFunc(member.Topics, func(topic string) bool { return image.Topics[topic] == nil })
	})
	m.CaughtUp = m.CaughtUp && m.Problem == ""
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
		m.CaughtUp = m.CaughtUp && available && detail.Unread == 0 && (p.Committed == nil || p.Lag != nil)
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
	case readCommitted && m.Type == api.StreamsGroup && strings.HasPrefix(p.Topic, m.ID+"-"):
		return lag, lag // The open transaction is its own, and its offsets may be committed a moment before its records.
	case readCommitted:
		return lag, b.Readable
	default:
		return lag + b.Aborted, lag + b.Aborted
	}
}
