package reasons

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
)

// This file has the rules for share groups. Their leaders know who holds what, so little needs guessing.

// lockPatience is how long a member may hold records and still count as at work.
const lockPatience = 10 * time.Second

func (q *inquiry) checkSharing() {
	var skipped, unfetched []string
	for i := range q.Group.Partitions {
		p, detail := &q.Group.Partitions[i], &q.Partitions[i]
		if p.HighWatermark == nil {
			continue
		}
		q.checkLocks(p)
		if detail.IsFirstCommit && len(p.Locks) == 0 && q.Share.StartAgo == 0 && *p.Committed > *p.StartOffset {
			skipped = append(skipped, fmt.Sprintf("%s at offset %d", namePartition(p), *p.Committed))
		}
		if detail.Unread > 0 && len(p.Locks) == 0 && p.Member != "" && !q.isHeldUp() && !q.isFetched(p) {
			unfetched = append(unfetched, namePartition(p))
		}
		if t := detail.Transaction; t != nil && q.Share.ReadCommitted && detail.Unread == 0 {
			q.add(api.ReasonOpenTransaction, "The group has share.isolation.level=read_committed, and waits at offset %d "+
				"of %s behind %s.", detail.LastStable, namePartition(p), t.describe())
		}
	}
	if len(skipped) > 0 {
		q.add(api.ReasonStartedAtLatest, "The group began %s, after the records that were there already. Set the group's "+
			"share.auto.offset.reset=earliest before its first consumer starts, or stop its consumers and run minikafka "+
			"group reset with --to earliest.", list(skipped))
	}
	if len(unfetched) > 0 {
		q.add(api.ReasonNotFetching, "Records wait in %s, and no ShareFetch has come from their members for over %s. "+
			"Check that the consumers poll and can reach the advertised address.", list(unfetched), clock.Span(fetchPatience))
	}
}

// isFetched reports that one of a partition's members may be reading.
func (q *inquiry) isFetched(p *api.GroupPartition) bool {
	return q.SomeUnseen || slices.ContainsFunc(q.Group.Members, func(m api.GroupMember) bool {
		return slices.Contains(m.Assigned, api.TopicPartition{Topic: p.Topic, Partition: p.Partition}) &&
			q.Now.Sub(latest(m.AssignedAt, newReader(&m, q.byClient[whoIs(&m)], q.Now).lastFetchAt)) <= fetchPatience
	})
}

func (q *inquiry) checkLocks(p *api.GroupPartition) {
	for _, l := range p.Locks {
		if held := time.Duration(l.HeldMs) * time.Millisecond; held > lockPatience && !q.isHeldUp() {
			q.add(api.ReasonRecordsLocked, "Client %q has held %s of %s for %s. Nobody else gets them, or more than %d "+
				"past them, until it acknowledges them or the lock ends in %s. Acknowledge and commit, or end the lock "+
				"with minikafka advance.", cmp.Or(l.ClientID, l.Member), nameOffsets(l.Deliveries), namePartition(p),
				clock.Span(held), q.Share.MaxLocks, clock.Span(time.Duration(l.ExpiresInMs)*time.Millisecond))
		}
	}
}

// checkGivenUp holds for a group that is caught up, too: its records may be just those that a test misses.
func (q *inquiry) checkGivenUp() {
	if queue := q.Group.DeadLetters; queue != nil && queue.Problem != "" {
		q.add(api.ReasonDeadLettersLost, "Records that are rejected or run out of deliveries get no dead letter: %s.",
			queue.Problem)
	}
	for i := range q.Group.Partitions {
		p := &q.Group.Partitions[i]
		for _, d := range p.Exhausted {
			q.add(api.ReasonOutOfDeliveries, "The group gave up on %s of %s after %d deliveries, each of which was released "+
				"or ran out of time. Read them with minikafka consume to see why, and use minikafka group reset to "+
				"deliver them again.", nameOffsets(d), namePartition(p), d.Count)
		}
	}
}

func nameOffsets(d api.Deliveries) string {
	if d.FirstOffset == d.LastOffset {
		return fmt.Sprint("offset ", d.FirstOffset)
	}
	return fmt.Sprintf("offsets %d to %d", d.FirstOffset, d.LastOffset)
}
