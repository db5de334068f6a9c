//go:build unix

package txn

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestNewInitProducerIDAbortsAndFencesTheOldProducer(t *testing.T) {
	e := shared(t)
	topic, old := e.Topic(1, 1), newProducer(e)
	old.write(topic, "zombie")
	next := old.successor()
	kit.Equal(t, "producer id", next.id, old.id)
	kit.Equal(t, "the epoch rose", next.epoch > old.epoch, true)

	kit.Code(t, "old producer's write", old.tryWrite(topic, parse("late")...), kerr.InvalidProducerEpoch)
	kit.Code(t, "old producer's AddPartitionsToTxn", old.tryAdd(topic, 0)[0], kerr.ProducerFenced)
	kit.Code(t, "old producer's commit", old.tryEnd(commit).ErrorCode, kerr.ProducerFenced)
	kit.Code(t, "old producer's bid for a new epoch", initProducerID(e, old.name, 60_000, old.id, old.epoch).ErrorCode, kerr.ProducerFenced)

	next.write(topic, "fresh")
	next.end(commit)
	awaitCommitted(e, topic, "2:fresh")
}

func TestTransactionThatOutlivesItsTimeoutIsAborted(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	p := start(e, e.Name(), 4000, false)
	p.write(topic, "abandoned")
	plain(e, topic, "after")
	awaitCommitted(e, topic, "1:after")
	// Clients take either code to mean that the transaction is lost.
	if err := kerr.ErrorForCode(p.tryEnd(commit).ErrorCode); !errors.Is(err, kerr.ProducerFenced) && !errors.Is(err, kerr.InvalidProducerEpoch) {
		t.Errorf("a commit after the timeout gives %v", err)
	}
}

// A broker that took such a write would never end it, and read_committed consumers would stall for ever.
func TestWriteToAPartitionOutsideTheTransactionIsRefused(t *testing.T) {
	e := shared(t)
	for version, want := range map[int16]*kerr.Error{10: kerr.InvalidTxnState, 11: kerr.TransactionAbortable} {
		topic, other, p := e.Topic(1, 1), e.Topic(1, 1), newProducer(e)
		p.produceVersion = version
		kit.Code(t, "before any transaction", p.tryWrite(topic, parse("early")...), want)
		p.write(topic, "a")
		kit.Code(t, "to a partition not added", p.tryWrite(other, parse("astray")...), want)
		p.end(commit)
		kit.Code(t, "after the commit", p.tryWrite(topic, parse("late")...), want)
		kit.Equal(t, "records", uncommitted(e, topic), "0:a")
		kit.Equal(t, "records of the other topic", uncommitted(e, other), "")
	}
}

func TestEndTxnMayBeRepeatedButNotReversed(t *testing.T) {
	e := shared(t)
	topic, p := e.Topic(1, 1), newProducer(e)
	kit.Code(t, "commit with nothing begun", p.tryEnd(commit).ErrorCode, kerr.InvalidTxnState)
	for _, outcome := range []bool{commit, abort} {
		p.write(topic, "a")
		p.end(outcome)
		kit.Code(t, "the same outcome again", p.tryEnd(outcome).ErrorCode, nil)
		kit.Code(t, "the opposite outcome", p.tryEnd(!outcome).ErrorCode, kerr.InvalidTxnState)
	}
	kit.Equal(t, "end offset", e.ListOffset(1, topic, -1).Offset, 4)
}

func TestBadCoordinatorRequestsAreRefused(t *testing.T) {
	e := shared(t)
	topic, p := e.Topic(1, 1), newProducer(e)
	kit.Code(t, "timeout over transaction.max.timeout.ms", initProducerID(e, e.Name(), 900_001, -1, -1).ErrorCode, kerr.InvalidTransactionTimeout)
	kit.Code(t, "timeout of zero", initProducerID(e, e.Name(), 0, -1, -1).ErrorCode, kerr.InvalidTransactionTimeout)
	wrongID, wrongName := *p, *p
	wrongID.id, wrongName.name = p.id+1, e.Name()
	kit.Code(t, "another producer id", wrongID.tryAdd(topic, 0)[0], kerr.InvalidProducerIDMapping)
	kit.Code(t, "unknown transactional id", wrongName.tryAdd(topic, 0)[0], kerr.InvalidProducerIDMapping)

	codes := p.tryAdd(topic, 0, 1)
	kit.Code(t, "unknown partition", codes[1], kerr.UnknownTopicOrPartition)
	kit.Code(t, "good partition beside it", codes[0], kerr.OperationNotAttempted)
}

func TestOffsetsInATransactionCountOnlyOnceItCommits(t *testing.T) {
	e := shared(t)
	topic, group, p := e.Topic(1, 1), e.Name(), newProducer(e)
	for _, c := range []struct {
		offset        int64
		outcome       bool
		before, after string
	}{{10, commit, "-1", "10"}, {20, abort, "10", "10"}, {30, commit, "10", "30"}} {
		p.offset(group, topic, c.offset)
		kit.Equal(t, "offset while open", groupOffset(e, group, topic, false), c.before)
		kit.Equal(t, "offset while open, with require_stable", groupOffset(e, group, topic, true), "UNSTABLE_OFFSET_COMMIT")
		p.end(c.outcome)
		awaitStableOffset(e, group, topic, c.after)
	}
}
