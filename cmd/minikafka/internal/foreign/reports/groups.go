package reports

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Groups lists those that the user may see.
func (r *Reader) Groups(ctx context.Context) (*api.GroupList, error) {
	if err := r.loadTopics(ctx); err != nil {
		return nil, err
	}
	groups, _ := r.listGroups(ctx)
	r.measure(ctx, groups)
	list := &api.GroupList{Groups: []api.Group{}, SilentNodes: r.silentNodes(), Unknown: r.withheld()}
	for _, g := range groups {
		list.Groups = append(list.Groups, g.Group)
	}
	return list, nil
}

// Group describes one. It lists them first, as asking a new cluster for a coordinator would make __consumer_offsets.
func (r *Reader) Group(ctx context.Context, id string) (*api.Group, error) {
	if err := r.loadTopics(ctx); err != nil {
		return nil, err
	}
	groups, all := r.listGroups(ctx)
	var ids []string
	for _, g := range groups {
		if g.ID == id {
			r.measure(ctx, []*group{g})
			return &g.Group, nil
		}
		ids = append(ids, g.ID)
	}
	if !all {
		return nil, refusal.NotFoundf("no group %q is listed%s; it may be hidden, as %s", id, refusal.Suggest(id, ids),
			r.withheld()[0].Why)
	}
	return nil, refusal.NotFoundf("there is no group %q%s", id, refusal.Suggest(id, ids))
}

// measure sets the groups against the logs of the topics that they read.
func (r *Reader) measure(ctx context.Context, groups []*group) {
	r.describeMembers(ctx, groups)
	r.fetchCommits(ctx, groups)
	read := map[*topic]bool{}
	for _, g := range groups {
		for _, t := range r.topicsOf(g) {
			read[t] = true
		}
	}
	r.loadRanges(ctx, partitionsOf(slices.Collect(maps.Keys(read))))
	for _, g := range groups {
		g.addPartitions(partitionsOf(r.topicsOf(g)))
	}
}

// topicsOf returns, by name, the topics that a group subscribes to, is assigned or commits in.
func (r *Reader) topicsOf(g *group) (topics []*topic) {
	var names []string
	for _, c := range g.commits {
		names = append(names, c.Topic)
	}
	for _, m := range g.Members {
		names = append(names, m.Topics...)
		for _, tp := range m.Assigned {
			names = append(names, tp.Topic)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if t := r.topics[name]; t != nil {
			topics = append(topics, t)
		}
	}
	return topics
}

func (g *group) addPartitions(partitions []*partition) {
	committed, readers := map[api.TopicPartition]*int64{}, map[api.TopicPartition]api.GroupMember{}
	for _, c := range g.commits {
		committed[api.TopicPartition{Topic: c.Topic, Partition: c.Partition}] = &c.Offset
	}
	for _, m := range g.Members {
		for _, tp := range m.Assigned {
			readers[tp] = m
		}
	}
	var sum int64
	g.LagReason = g.commitsUnknown
	for _, p := range partitions {
		tp := api.TopicPartition{Topic: p.topic.name, Partition: p.Partition}
		row := g.position(p, committed[tp])
		if g.Type != api.ShareGroup { // There, a partition has many readers.
			row.Member, row.ClientID = readers[tp].ID, readers[tp].ClientID
		}
		if row.Lag != nil {
			sum += *row.Lag
		} else if g.LagReason == "" {
			g.LagReason = row.LagReason
		}
		g.Partitions = append(g.Partitions, row)
	}
	if g.LagReason == "" && len(g.commits) == 0 {
		g.LagReason = "nothing was committed"
	}
	if g.LagReason == "" {
		g.Lag, g.CaughtUp = &sum, sum == 0
	}
}

// position counts the lag in offsets, since telling records from markers and gaps would mean reading them all.
func (g *group) position(p *partition, committed *int64) api.GroupPartition {
	row := api.GroupPartition{Topic: p.topic.name, Partition: p.Partition, Committed: committed}
	name := fmt.Sprintf("%s-%d", p.topic.name, p.Partition)
	if p.lost {
		row.LagReason = name + " is unavailable: it has no leader that answers"
		return row
	}
	start, end := int64(p.probe.Offsets.Start), int64(p.probe.Offsets.HighWatermark)
	row.StartOffset, row.HighWatermark = &start, &end
	switch {
	case committed == nil && g.commitsUnknown != "":
		row.LagReason = g.commitsUnknown
	case committed == nil && (start < end || len(g.commits) == 0): // Many clients commit nothing in an empty partition.
		row.LagReason = "nothing was committed in " + name
	case committed == nil:
		row.Lag = new(int64(0))
	case *committed > end:
		row.LagReason = "the committed offset is past the end of " + name
	default:
		row.Lag = new(end - max(*committed, start))
	}
	return row
}
