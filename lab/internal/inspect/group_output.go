package inspect

// A transaction's markers are written side by side. So a group's offsets can count as committed while the records that
// the same transaction wrote are still hidden from read_committed consumers.

import (
	"context"
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/replication"
)

// hiddenOutput is what one broker knows of some producers' records past the last stable offsets.
type hiddenOutput struct {
	Led   int // How many partitions it has looked at.
	Found []hiddenBatch
}

type hiddenBatch struct {
	Partition string
	Producer  int64
	Open      bool // Its transaction has no marker here yet.
}

var askHiddenOutput = question[[]int64, hiddenOutput]{"hidden output", findHiddenOutput}

func findHiddenOutput(_ context.Context, b *broker.Broker, producers []int64) (h hiddenOutput, _ error) {
	for p := range b.View().Partitions() {
		offsets, _, _, err := p.Position(replication.AnyEpoch)
		if err != nil {
			continue
		}
		h.Led++
		if offsets.LastStable == offsets.End || metadata.IsInternal(p.Log().ID().Topic) {
			continue
		}
		uncommitted := p.Log().Uncommitted(offsets.LastStable, offsets.End)
		for batch, err := range p.Log().Batches(offsets.LastStable, log.ToEnd) {
			if err != nil {
				return h, err
			}
			if batch.BaseOffset() >= offsets.End {
				break
			}
			aborted, open := uncommitted.Fate(batch)
			found := hiddenBatch{p.String(), batch.ProducerID(), open}
			if !aborted && !batch.IsControl() && slices.Contains(producers, found.Producer) && !slices.Contains(h.Found, found) {
				h.Found = append(h.Found, found)
			}
		}
	}
	return h, nil
}

// whyOutputIsHidden says what hides records of the transactions that some producers have committed. It is empty if
// nothing does. The caller has read the group's offsets already.
func (in *Inspector) whyOutputIsHidden(ctx context.Context, via *broker.Broker, producers []int64) string {
	if len(producers) == 0 {
		return ""
	}
	answers, _ := askHiddenOutput.gather(ctx, in, via, producers)
	unseen := 0
	for _, t := range via.View().Topics {
		unseen += len(t.Partitions)
	}
	var found []hiddenBatch
	for _, answer := range answers {
		unseen -= answer.Led
		found = append(found, answer.Found...)
	}
	if len(found) == 0 && unseen == 0 {
		return ""
	}
	transactions := unfinishedTransactions(ctx, via)
	for _, f := range found {
		if !f.Open {
			return fmt.Sprintf("what it committed in %s is not replicated yet, or lies behind an open transaction", f.Partition)
		}
		if state := transactions[f.Producer].TransactionState; state != "Ongoing" && state != "PrepareAbort" {
			return fmt.Sprintf("%s has not got the marker of its transaction yet", f.Partition)
		}
	}
	for _, id := range producers {
		if t := transactions[id]; unseen != 0 && t.TransactionState == "PrepareCommit" {
			return fmt.Sprintf("its transaction %q has not been committed in every partition yet", t.TransactionalID)
		}
	}
	if unseen != 0 && hasNoLeader(via.View().Topics[metadata.TransactionsTopic]) {
		return "a coordinator of transactions is away, so it is unknown whether its last one is complete"
	}
	return ""
}

func hasNoLeader(t *metadata.Topic) bool {
	return t != nil && slices.ContainsFunc(t.Partitions, func(p metadata.Partition) bool {
		return p.Leader == metadata.NoLeader
	})
}
