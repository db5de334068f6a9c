package group

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// FetchOffsets answers OffsetFetch for one group, whose topics must have their names. Nil topics ask for all.
// With stable set, a partition whose offset a transaction may be about to change is refused (KIP-447).
func (c *Coordinator) FetchOffsets(
	ctx context.Context, req kmsg.OffsetFetchRequestGroup, stable bool,
) ([]kmsg.OffsetFetchResponseGroupTopic, error) {
	var topics []kmsg.OffsetFetchResponseGroupTopic
	err := c.shards.Do(ctx, req.Group, func(m *machine) error {
		g := m.find(req.Group)
		if g == nil {
			g = &group{machine: m}
		} else if err := g.membership.checkFetcher(req); err != nil {
			return err
		}
		if req.Topics == nil {
			req.Topics = g.committedTopics()
		}
		for _, t := range req.Topics {
			topic := kmsg.OffsetFetchResponseGroupTopic{Topic: t.Topic, TopicID: t.TopicID}
			for _, index := range t.Partitions {
				topic.Partitions = append(topic.Partitions, g.fetchOffset(TopicPartition{t.Topic, index}, stable))
			}
			topics = append(topics, topic)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return topics, nil
}

func (g *consumerGroup) checkFetcher(req kmsg.OffsetFetchRequestGroup) error {
	if req.MemberID == nil && req.MemberEpoch < 0 {
		return nil
	}
	m, err := g.identify(text(req.MemberID), nil)
	switch {
	case err != nil || m.epoch == req.MemberEpoch:
		return err
	case m.classic != nil:
		return kerr.IllegalGeneration
	}
	return kerr.StaleMemberEpoch
}

func (g *group) committedTopics() []kmsg.OffsetFetchRequestGroupTopic {
	var topics []kmsg.OffsetFetchRequestGroupTopic
	for _, tp := range g.offsets.sortedKeys() {
		if len(topics) == 0 || topics[len(topics)-1].Topic != tp.Topic {
			topic, _ := g.Catalog().Topic(tp.Topic)
			topics = append(topics, kmsg.OffsetFetchRequestGroupTopic{Topic: tp.Topic, TopicID: topic.ID})
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, tp.Partition)
	}
	return topics
}

// RefuseOffsets is the answer for a topic whose offsets cannot be told.
func RefuseOffsets(t kmsg.OffsetFetchRequestGroupTopic, why error) kmsg.OffsetFetchResponseGroupTopic {
	refused := kmsg.OffsetFetchResponseGroupTopic{Topic: t.Topic, TopicID: t.TopicID}
	for _, index := range t.Partitions {
		refused.Partitions = append(refused.Partitions, absentOffset(index, protocol.Code(why)))
	}
	return refused
}

func absentOffset(partition int32, errorCode int16) kmsg.OffsetFetchResponseGroupTopicPartition {
	return kmsg.OffsetFetchResponseGroupTopicPartition{
		Partition: partition, Offset: noOffset, LeaderEpoch: noLeaderEpoch, Metadata: new(""), ErrorCode: errorCode,
	}
}

func (g *group) fetchOffset(tp TopicPartition, stable bool) kmsg.OffsetFetchResponseGroupTopicPartition {
	o, ok := g.offsets[tp]
	switch {
	case stable && g.isPending(tp):
		return absentOffset(tp.Partition, kerr.UnstableOffsetCommit.Code)
	case !ok:
		return absentOffset(tp.Partition, 0)
	}
	return kmsg.OffsetFetchResponseGroupTopicPartition{
		Partition: tp.Partition, Offset: o.offset, LeaderEpoch: o.leaderEpoch, Metadata: &o.metadata,
	}
}
