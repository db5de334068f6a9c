package txn

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// End commits or aborts a producer's transaction. With v2 set it also raises the epoch, so that no late request of this
// transaction can be taken for one of the next (KIP-890), and returns what the producer must go on as.
//
// The outcome is fixed once End returns. It also waits briefly for the markers, so that the next read sees it.
func (c *Coordinator) End(
	ctx context.Context, id string, p shard.Producer, commit, v2 bool,
) (next shard.Producer, err error) {
	if id == "" {
		return next, kerr.InvalidRequest
	}
	var m *machine
	err = c.withProducerID(ctx, func(fresh int64) error {
		return c.do(ctx, id, func(current *machine) (err error) {
			m = current
			if !v2 {
				return m.end(id, p, commit)
			}
			next, err = m.endV2(id, p, commit, fresh)
			return err
		})
	})
	if err == nil {
		m.awaitEnd(ctx, id)
	}
	return next, err
}

// statesFor gives the two states through which an outcome leads.
func statesFor(commit bool) (prepare, complete kmsg.TransactionState) {
	if commit {
		return prepareCommit, completeCommit
	}
	return prepareAbort, completeAbort
}

// repeated answers a request to end a transaction that is not open: an outcome may be repeated, but not reversed.
func (t transaction) repeated(commit bool) error {
	switch prepare, complete := statesFor(commit); t.state {
	case prepare:
		return kerr.ConcurrentTransactions
	case complete:
		return nil
	default:
		return kerr.InvalidTxnState
	}
}

func (m *machine) end(id string, p shard.Producer, commit bool) error {
	t, err := m.owned(id, p)
	switch {
	case err != nil && t.producer != p || t.id == "":
		return err
	case t.state != ongoing:
		return t.repeated(commit)
	}
	t.state, _ = statesFor(commit)
	t.version = 0
	m.propose(t)
	return nil
}

func (m *machine) endV2(id string, p shard.Producer, commit bool, fresh int64) (shard.Producer, error) {
	t, err := m.owned(id, p)
	raised := t.producer == shard.Producer{ID: p.ID, Epoch: p.Epoch + 1} ||
		t.previousProducerID == p.ID && p.Epoch == lastEpoch && t.producer.Epoch == 0
	switch {
	case raised && t.state != ongoing && t.state != empty:
		return t.successor(), t.repeated(commit)
	case err != nil:
		return p, err
	case p.Epoch > lastEpoch:
		return p, kerr.ProducerFenced
	case t.state != ongoing && commit:
		return p, kerr.InvalidTxnState
	case p.Epoch == lastEpoch && fresh == noProducerID:
		return p, errNeedProducerID
	case p.Epoch == lastEpoch:
		t.nextProducerID = fresh
	}
	if t.state != ongoing { // The producer cannot know whether its writes arrived, so it may abort with none.
		t.startedAt = m.Clock.Now().UnixMilli()
	}
	t.state, _ = statesFor(commit)
	t.version, t.previousEpoch = version2, p.Epoch
	t.producer.Epoch++
	m.propose(t)
	return t.successor(), nil
}

// successor is the producer as it will be once the markers are written.
func (t transaction) successor() shard.Producer {
	if t.nextProducerID != noProducerID {
		return shard.Producer{ID: t.nextProducerID}
	}
	return t.producer
}

// completed is the state after the last marker.
func (t transaction) completed() transaction {
	_, t.state = statesFor(t.state == prepareCommit)
	if t.nextProducerID != noProducerID {
		t.previousProducerID, t.previousEpoch = t.producer.ID, noEpoch
	}
	t.producer, t.nextProducerID, t.partitions = t.successor(), noProducerID, nil
	return t
}
