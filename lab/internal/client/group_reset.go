package client

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
)

// target is the first record of a time, but none before an offset. Past the last record it is the end.
type target struct {
	sinceMs int64
	ago     *time.Duration // In place of sinceMs. Skipped time makes it another moment in each topic.
	offset  record.Offset
}

// A number from here on is Unix milliseconds of 2001 or later. Hardly any log gets as far.
const firstUnixMs = 1_000_000_000_000

func parseTarget(text string) (target, error) {
	text = strings.TrimSpace(text)
	now := time.Now()
	offset, notOffset := strconv.ParseInt(text, 10, 64)
	ms, notTime := clock.ParseUTCTime(text, now)
	switch {
	case strings.EqualFold(text, "earliest"):
		return target{sinceMs: reading.Earliest}, nil
	case strings.EqualFold(text, "latest"):
		return target{sinceMs: reading.Earliest, offset: math.MaxInt64}, nil
	case notOffset == nil && offset >= 0:
		return target{sinceMs: reading.Earliest, offset: record.Offset(offset)}, nil
	case notOffset == nil || notTime != nil:
	case strings.HasPrefix(text, "-"):
		return target{ago: new(time.Duration(now.UnixMilli()-ms) * time.Millisecond)}, nil
	default:
		return target{sinceMs: max(ms, 0)}, nil
	}
	return target{}, refusal.Invalidf("cannot reset to %q; give earliest, latest, an offset, a time such as "+
		"2026-01-31T12:00:00Z or Unix milliseconds, or a time ago such as -1h", text)
}

// CheckReset refuses what Reset would, as far as that can be told without a change.
func (v Groups) CheckReset(ctx context.Context, id string, to api.GroupReset) error {
	_, err := v.planReset(ctx, id, to)
	return err
}

func (v Groups) planReset(ctx context.Context, id string, to api.GroupReset) (*kmsg.OffsetCommitRequest, error) {
	where, err := parseTarget(to.To)
	if err != nil {
		return nil, err
	}
	topics, err := v.topicsToReset(ctx, id, to.Topics)
	if err != nil {
		return nil, err
	}
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Version, req.Group = 8, id
	for _, name := range topics {
		commit, err := v.client.offsetsAt(ctx, name, where)
		if err != nil {
			return nil, err
		}
		req.Topics = append(req.Topics, commit)
	}
	return req, nil
}

// Reset commits new offsets for a group that has no members, in all partitions or in none. An offset outside a log
// becomes its nearer end. With topics named, the group need not exist yet.
func (v Groups) Reset(ctx context.Context, id string, to api.GroupReset) (*api.Group, error) {
	req, err := v.planReset(ctx, id, to)
	if err != nil {
		return nil, err
	}
	return v.commit(ctx, req)
}

// Place commits an offset in each of some partitions, for a group that has no members.
func (v Groups) Place(ctx context.Context, id string, offsets map[api.TopicPartition]int64) error {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Version, req.Group = 8, id
	byTopic := map[string][]kmsg.OffsetCommitRequestTopicPartition{}
	for tp, offset := range offsets {
		byTopic[tp.Topic] = append(byTopic[tp.Topic],
			kmsg.OffsetCommitRequestTopicPartition{Partition: tp.Partition, Offset: offset, LeaderEpoch: -1})
	}
	for topic, partitions := range byTopic {
		req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: topic, Partitions: partitions})
	}
	_, err := v.commit(ctx, req)
	return err
}

func (v Groups) commit(ctx context.Context, req *kmsg.OffsetCommitRequest) (*api.Group, error) {
	id := req.Group
	found, err := admin[*kmsg.FindCoordinatorResponse](ctx, v.client,
		&kmsg.FindCoordinatorRequest{CoordinatorKeys: []string{id}})
	if err != nil {
		return nil, err
	}
	coordinator := found.Coordinators[0]
	if err := refusal.FromKafka(coordinator.ErrorCode, coordinator.ErrorMessage); err != nil {
		return nil, err
	}
	if g, err := v.reports.Group(ctx, id); err == nil && g.Type == api.ShareGroup {
		return v.resetShare(ctx, coordinator.NodeID, req)
	}
	resp, err := v.client.cluster.Send(ctx, coordinator.NodeID, req)
	if err != nil {
		return nil, err
	}
	for _, t := range resp.(*kmsg.OffsetCommitResponse).Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode != 0 {
				return nil, v.refused(ctx, id, p.ErrorCode)
			}
		}
	}
	return v.reports.Group(ctx, id)
}

// resetShare makes the offsets of a commit the starts of a share group.
func (v Groups) resetShare(ctx context.Context, coordinator int32, to *kmsg.OffsetCommitRequest) (*api.Group, error) {
	req := &kmsg.AlterShareGroupOffsetsRequest{GroupID: to.Group}
	for _, t := range to.Topics {
		topic := kmsg.AlterShareGroupOffsetsRequestTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			topic.Partitions = append(topic.Partitions,
				kmsg.AlterShareGroupOffsetsRequestTopicPartition{Partition: p.Partition, StartOffset: p.Offset})
		}
		req.Topics = append(req.Topics, topic)
	}
	resp, err := v.client.cluster.Send(ctx, coordinator, req)
	if err != nil {
		return nil, err
	}
	altered := resp.(*kmsg.AlterShareGroupOffsetsResponse)
	code := altered.ErrorCode
	for _, t := range altered.Topics {
		for _, p := range t.Partitions {
			code = cmp.Or(code, p.ErrorCode)
		}
	}
	if code != 0 {
		return nil, v.refused(ctx, to.Group, code)
	}
	return v.reports.Group(ctx, to.Group)
}

func (v Groups) topicsToReset(ctx context.Context, id string, named []string) ([]string, error) {
	topics := slices.Clone(named)
	switch g, err := v.reports.Group(ctx, id); {
	case errors.Is(err, refusal.ErrNotFound) && len(named) > 0:
	case err != nil:
		return nil, err
	case len(g.Members) > 0:
		return nil, errHasMembers(g)
	case len(named) == 0:
		for _, p := range g.Partitions {
			topics = append(topics, p.Topic)
		}
	}
	slices.Sort(topics)
	if len(topics) == 0 {
		return nil, refusal.Invalidf("group %q has no offsets; name a topic with --topic", id)
	}
	return slices.Compact(topics), nil
}

func (c *Client) offsetsAt(ctx context.Context, topic string, where target) (kmsg.OffsetCommitRequestTopic, error) {
	commit := kmsg.OffsetCommitRequestTopic{Topic: topic}
	t, _, err := c.topic(topic)
	if err != nil {
		return commit, err
	}
	if where.ago != nil {
		where.sinceMs = c.Source().StampAged(topic, *where.ago)
	}
	spans := reading.Spans(ctx, c.Source(), t, &api.Selection{}, where.sinceMs)
	pastEveryEnd := !slices.ContainsFunc(spans, func(p reading.Span) bool { return p.End >= where.offset })
	switch number := int64(where.offset); {
	case !pastEveryEnd || number == math.MaxInt64:
	case number >= firstUnixMs:
		where = target{sinceMs: number}
		spans = reading.Spans(ctx, c.Source(), t, &api.Selection{}, where.sinceMs)
	case time.Since(time.Unix(number, 0)).Abs() < 365*24*time.Hour:
		return commit, refusal.Invalidf("%d is past the end of %s, and looks like a time in Unix seconds; "+
			"give it in milliseconds, as %[1]d000, or give latest", number, topic)
	}
	for _, p := range spans {
		if p.Err != nil {
			return commit, p.Err
		}
		commit.Partitions = append(commit.Partitions, kmsg.OffsetCommitRequestTopicPartition{
			Partition: p.Index, Offset: int64(min(max(where.offset, p.Start), p.End)), LeaderEpoch: -1,
		})
	}
	return commit, nil
}
