package group

import (
	"context"
	"math"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/log"
)

// Commit is an OffsetCommit or TxnOffsetCommit.
type Commit struct {
	Group      string
	MemberID   string
	InstanceID *string
	Generation int32 // Or member epoch. It is negative for a committer outside the group.
	// KnowsEpochs says that the request's version has the errors of the consumer protocol.
	KnowsEpochs     bool
	RetentionMillis int64           // -1 for the broker's.
	Producer        *shard.Producer // Nil outside a transaction.
	Guard           log.Guard
	Offsets         []Offset
}

// Offset is a position in a partition that exists.
type Offset struct {
	TopicPartition
	TopicID     [16]byte
	Offset      int64
	LeaderEpoch int32
	Metadata    string
}

// Commit stores offsets and returns once they are replicated. It gives the outcome of each, in order.
func (c *Coordinator) Commit(ctx context.Context, commit Commit) []error {
	outcomes := make([]error, len(commit.Offsets))
	var accepted []Offset
	for i, o := range commit.Offsets {
		if exceeds(o.Metadata, c.options.OffsetMetadataMaxBytes) {
			outcomes[i] = kerr.OffsetMetadataTooLarge
		} else {
			accepted = append(accepted, o)
		}
	}
	commit.Offsets = accepted
	if err := c.shards.Do(ctx, commit.Group, func(m *machine) error { return m.commit(commit) }); err != nil {
		for i := range outcomes {
			outcomes[i] = err
		}
	}
	return outcomes
}

// exceeds measures as Kafka does, in Java's characters, whatever the name of the setting says.
func exceeds(metadata string, limit int) bool {
	return tooLong(metadata) || len(metadata) > limit && len(utf16.Encode([]rune(metadata))) > limit
}

func (m *machine) commit(c Commit) (err error) {
	g := m.find(c.Group)
	switch {
	case g == nil && c.Generation < 0:
		if g, err = m.newGroup(c.Group); err != nil {
			return err
		}
	case g == nil && c.KnowsEpochs:
		return errGroupNotFound(c.Group)
	case g == nil:
		return kerr.IllegalGeneration
	}
	if err := g.checkCommitter(c); err != nil || len(c.Offsets) == 0 {
		return err
	}

	now, expiresAt := m.Clock.Now().UnixMilli(), int64(noTimestamp)
	if c.RetentionMillis != -1 {
		expiresAt = now + min(max(c.RetentionMillis, 0), math.MaxInt64-now)
	}
	batch := shard.Batch{Producer: c.Producer, Guard: c.Guard, Records: make([]shard.Record, len(c.Offsets))}
	values := make([]committedOffset, len(c.Offsets))
	for i, o := range c.Offsets {
		values[i] = committedOffset{
			offset: o.Offset, leaderEpoch: o.LeaderEpoch, metadata: o.Metadata, topicID: o.TopicID,
			committedAt: now, expiresAt: expiresAt,
		}
		old, had := g.offsets[o.TopicPartition]
		values[i].movedAt = now
		values[i].isFirst = !had && c.Generation >= 0
		if had && old.offset == o.Offset {
			values[i].movedAt, values[i].isFirst = old.movedAt, old.isFirst
		}
		batch.Records[i] = shard.Record{Key: g.offsetKey(o.TopicPartition), Value: values[i].encode()}
	}
	m.env.Propose(batch, func() {
		g.keep()
		for i, o := range c.Offsets {
			g.setOffset(o.TopicPartition, values[i], c.Producer)
			if topic, _ := m.Catalog().Topic(o.Topic); topic.ID != o.TopicID {
				g.offsetsChecked = 0 // It was deleted while this request was on its way.
			}
		}
	})
	return nil
}

// checkCommitter keeps a member that has lost a partition from overwriting the progress of its new owner.
func (g *group) checkCommitter(c Commit) error {
	anonymous := c.Generation < 0 && c.MemberID == "" && c.InstanceID == nil
	switch {
	case g.membership.kind() == shareKind: // It has no offsets.
		return g.membership.checkMemberCommit(c)
	case c.Generation < 0 && g.membership.isEmpty():
		return nil
	case anonymous && c.Producer != nil: // Producers from before KIP-447 do not know the member.
		return nil
	default:
		return g.membership.checkMemberCommit(c)
	}
}

func (g *classicGroup) checkMemberCommit(c Commit) error {
	m, err := g.identifyIn(c.Generation, c.MemberID, c.InstanceID)
	switch {
	case err != nil || c.Producer != nil:
		return err
	case g.state == stateCompletingRebalance: // It has the new generation, but not yet its partitions.
		return kerr.RebalanceInProgress
	}
	g.renewSession(m)
	return nil
}

func (g *consumerGroup) checkMemberCommit(c Commit) error {
	m, err := g.identify(c.MemberID, nil)
	switch {
	case err != nil:
		return err
	case m.classic == nil && !c.KnowsEpochs && c.Producer == nil:
		return kerr.UnsupportedVersion
	case c.Generation == m.epoch, m.classic == nil && c.Generation < m.epoch && m.ownedSince(c.Generation, c.Offsets):
		return nil
	case m.classic != nil || !c.KnowsEpochs:
		return kerr.IllegalGeneration
	}
	return kerr.StaleMemberEpoch
}

// ownedSince reports whether the member has held all of these partitions ever since an epoch. If so, a commit that
// merely crossed a heartbeat does no harm (KIP-1251).
func (m *consumerMember) ownedSince(epoch int32, offsets []Offset) bool {
	for _, o := range offsets {
		if since, held := m.heldSince(partition{o.TopicID, o.Partition}); !held || epoch < since {
			return false
		}
	}
	return true
}

// WriteMarker ends a transaction in one partition of __consumer_offsets, so that its offsets count or vanish.
func (c *Coordinator) WriteMarker(ctx context.Context, partition int32, p shard.Producer, marker shard.Marker) error {
	return c.shards.DoIn(ctx, partition, func(m *machine) error {
		m.env.Propose(shard.Batch{Producer: &p, Marker: &marker}, func() { m.endTransaction(p.ID, marker.Commit) })
		return nil
	})
}
