package broker

// A log that loses its end, as in a power cut, may lose a marker that the coordinator will never send again. The
// transaction would stay open, hold up read_committed consumers, and then share the outcome of its producer's next one.
// So a new leader asks the coordinators about each open transaction that it inherits, and ends those that are over.

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// The pause between two rounds of questions grows while an inherited transaction stays open.
const firstInheritedPause, maxInheritedPause = 50 * time.Millisecond, 5 * time.Second

// inherited is an open transaction that began under an earlier leader of its partition.
type inherited struct {
	log.Producer
	partition   *replication.Partition
	leaderEpoch record.LeaderEpoch
}

// watchInherited runs until ctx ends. It sleeps unless the view has changed or an inherited transaction is open.
func (b *Broker) watchInherited(ctx context.Context) {
	var asked *replication.View
	for pause := firstInheritedPause; ; {
		view, err := b.member.Await(ctx, func(v *replication.View) bool { return v != asked })
		if err != nil {
			return
		}
		open := inheritedIn(view)
		for _, t := range open {
			b.endIfOver(ctx, view, t)
		}
		if len(open) == 0 {
			asked, pause = view, firstInheritedPause
			continue
		}
		waiting, cancel := context.WithTimeout(ctx, pause)
		_, _ = b.member.Await(waiting, func(v *replication.View) bool { return v != view }) // Either way, ask again.
		cancel()
		if ctx.Err() != nil {
			return
		}
		pause = min(2*pause, maxInheritedPause)
	}
}

func inheritedIn(view *replication.View) (open []inherited) {
	for p := range view.Partitions() {
		if o := p.Log().Offsets(); o.LastStable == o.End {
			continue
		}
		id := p.Log().ID()
		state := view.Topics[id.Topic].Partition(id.Partition)
		if state == nil || state.Leader != view.Config.NodeID {
			continue
		}
		epoch := record.LeaderEpoch(state.LeaderEpoch)
		for _, producer := range p.Log().Inherited(epoch) {
			open = append(open, inherited{producer, p, epoch})
		}
	}
	return open
}

// endIfOver leaves any failure to the next round.
func (b *Broker) endIfOver(ctx context.Context, view *replication.View, t inherited) {
	ctx, cancel := context.WithTimeout(ctx, verificationTimeout)
	defer cancel()
	over, committed := b.askOutcome(ctx, view, t)
	// If it ended in the usual way, its marker came before the coordinator said so.
	stillOpen := slices.Contains(t.partition.Log().Inherited(t.leaderEpoch), t.Producer)
	if !over || !stillOpen || t.partition.Leads(t.leaderEpoch) != nil {
		return
	}
	marker := shard.Batch{
		Producer: &shard.Producer{ID: t.ID, Epoch: t.Epoch},
		Marker:   &shard.Marker{Commit: committed, CoordinatorEpoch: max(t.CoordinatorEpoch, 0)},
	}
	id := t.partition.Log().ID()
	last := t.partition.Log().Offsets().End - 1
	if finish := b.writeMarker(ctx, view, id.Topic, id.Partition, marker); finish() != nil {
		return
	}
	outcome := "aborted, since nothing shows that they committed"
	if committed {
		outcome = "committed, as their coordinator remembers"
	}
	b.logger.Warn(fmt.Sprintf("%s has lost a marker, so the records of producer %d among offsets %d to %d are now %s",
		t.partition, t.ID, t.TransactionStart, last, outcome), "partition", t.partition.String())
}

// askOutcome reports whether no coordinator will send a marker for the transaction, and whether it committed. Each is
// false unless it is certain.
func (b *Broker) askOutcome(ctx context.Context, view *replication.View, t inherited) (over, committed bool) {
	for _, id := range coordinatingBrokers(view) {
		list := &kmsg.ListTransactionsRequest{Version: 1, ProducerIDFilters: []int64{t.ID}, DurationFilterMillis: -1}
		resp, err := b.Send(ctx, id, list)
		if err != nil || resp.(*kmsg.ListTransactionsResponse).ErrorCode != 0 {
			return false, false
		}
		if found := resp.(*kmsg.ListTransactionsResponse).TransactionStates; len(found) > 0 {
			return b.askCoordinator(ctx, id, found[0].TransactionalID, t)
		}
	}
	// None knows the producer. That proves nothing if a coordinator was missing, and only this broker's own are sure.
	partitions, led := b.ledJournals(view, metadata.TransactionsTopic)
	return len(led) == int(partitions) && b.View() == view, false
}

func (b *Broker) askCoordinator(ctx context.Context, broker int32, id string, t inherited) (over, committed bool) {
	describe := &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{id}}
	describe.UnknownTags.Set(commitRaisedEpochTag, nil)
	resp, err := b.Send(ctx, broker, describe)
	if err != nil {
		return false, false
	}
	now := resp.(*kmsg.DescribeTransactionsResponse).TransactionStates[0]
	return hasMovedOn(now, t), hasTag(&now.UnknownTags, commitRaisedEpochTag) && now.ProducerEpoch-1 == t.Epoch
}

func coordinatingBrokers(view *replication.View) (ids []int32) {
	if topic := view.Topics[metadata.TransactionsTopic]; topic != nil {
		for _, p := range topic.Partitions {
			if p.Leader != metadata.NoLeader && !slices.Contains(ids, p.Leader) {
				ids = append(ids, p.Leader)
			}
		}
	}
	return ids
}

// hasMovedOn reports that the coordinator has no part of the transaction left to end in its partition.
func hasMovedOn(now kmsg.DescribeTransactionsResponseTransactionState, t inherited) bool {
	if now.ErrorCode != 0 {
		return false
	}
	if now.State == kmsg.TransactionStateOngoing.String() && now.ProducerEpoch > t.Epoch {
		return true
	}
	id := t.partition.Log().ID()
	return !slices.ContainsFunc(now.Topics, func(topic kmsg.DescribeTransactionsResponseTransactionStateTopic) bool {
		return topic.Topic == id.Topic && slices.Contains(topic.Partitions, id.Partition)
	})
}
