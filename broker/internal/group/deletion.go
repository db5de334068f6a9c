package group

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Delete removes a group that has no members, with its offsets.
func (c *Coordinator) Delete(ctx context.Context, groupID string) error {
	isShare := false
	err := c.shards.Do(ctx, groupID, func(m *machine) error {
		switch g := m.find(groupID); {
		case g == nil:
			return kerr.GroupIDNotFound
		case !g.membership.isEmpty():
			return kerr.NonEmptyGroup
		case g.membership.kind() == shareKind:
			isShare = true
		default:
			g.delete()
		}
		return nil
	})
	if err == nil && isShare {
		return c.deleteShare(ctx, groupID)
	}
	return err
}

func (g *group) delete() {
	for _, tp := range g.allOffsets().sortedKeys() {
		g.deleteOffset(tp)
	}
	g.eraseMembership()
	delete(g.groups, g.id)
	g.groupsChanged()
}

// DeleteOffsets removes offsets, but not in topics that the group's members read. It gives the outcome of each.
func (c *Coordinator) DeleteOffsets(ctx context.Context, groupID string, partitions []TopicPartition) ([]error, error) {
	if groupID == "" {
		return nil, kerr.InvalidGroupID
	}
	outcomes := make([]error, len(partitions))
	return outcomes, c.shards.Do(ctx, groupID, func(m *machine) error {
		g := m.find(groupID)
		if g == nil || g.membership.kind() == shareKind {
			return kerr.GroupIDNotFound
		}
		if ms := g.membership; !ms.isEmpty() && ms.kind() == classicKind && ms.memberType() != consumerProtocolType {
			return kerr.NonEmptyGroup
		}
		reads, existing := g.reads(), g.allOffsets()
		for i, tp := range partitions {
			_, exists := existing[tp]
			if reads(tp.Topic) {
				outcomes[i] = kerr.GroupSubscribedToTopic
			} else if exists {
				g.deleteOffset(tp)
			}
		}
		return nil
	})
}

// reads tells which topics the members subscribe to. When it cannot know, it assumes all.
func (g *group) reads() func(topic string) bool {
	topics, known := g.membership.topicsRead()
	return func(topic string) bool { return !known || topics[topic] > 0 }
}

func (m *machine) scheduleExpiry() {
	if len(m.groups) > 0 && !m.expiry.IsSet() {
		m.env.Schedule(&m.expiry, m.OffsetsRetentionCheckInterval, func() {
			m.expire()
			m.scheduleExpiry()
		})
	}
}

// expire deletes the offsets that nobody has used for offsets.retention.minutes, and the groups that leaves bare.
func (m *machine) expire() {
	for _, g := range sortedValues(m.groups) {
		g.dropOffsetsOfDeletedTopics()
		expired := g.expiredOffsets()
		for _, tp := range expired {
			g.deleteOffset(tp)
		}
		if len(expired) > 0 {
			m.Logger.Info("offsets expired", "group", g.id, "partitions", len(expired), "retention", m.OffsetsRetention)
		}
		if g.membership.isEmpty() && !g.hasOffsets() && !g.membership.expectsMembers() {
			m.Logger.Info("deleted a group that has no members and no offsets", "group", g.id)
			g.delete()
		}
	}
}

// expiredOffsets follows KIP-211 and KIP-496. The offsets of a topic that members read never expire. Those of a classic
// group that has emptied age from that moment, and all others from their commit.
func (g *group) expiredOffsets() []TopicPartition {
	earliest, mayExpire := g.membership.offsetsAgeFrom()
	if !mayExpire {
		return nil
	}
	var expired []TopicPartition
	reads := g.reads()
	for _, tp := range g.offsets.sortedKeys() {
		o := g.offsets[tp]
		since, retentionMillis := o.commitTime(), g.OffsetsRetention.Milliseconds()
		if o.expiresAt != noTimestamp {
			retentionMillis = o.expiresAt - o.committedAt
		} else if earliest.After(since) {
			since = earliest
		}
		if !reads(tp.Topic) && !g.isPending(tp) && g.Clock.Since(since).Milliseconds() >= retentionMillis {
			expired = append(expired, tp)
		}
	}
	return expired
}
