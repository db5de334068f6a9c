package log

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/minikafka/minikafka/protocol/record"
)

// Transaction is the run of offsets in which one producer's batches belong to one transaction.
type Transaction struct {
	ProducerID              int64
	FirstOffset, LastOffset record.Offset
	Open                    bool // Otherwise it was aborted.
}

// Transactions are those of some run of offsets that have not been committed.
type Transactions []Transaction

// Fate says whether a batch is in one of them that was aborted, or in one that is still open. Its header is enough.
func (all Transactions) Fate(batch record.Batch) (aborted, open bool) {
	if !batch.IsTransactional() {
		return false, false
	}
	producerID, first, last := batch.ProducerID(), batch.BaseOffset(), batch.LastOffset()
	for _, t := range all {
		if t.ProducerID == producerID && t.FirstOffset <= last && first <= t.LastOffset {
			return !t.Open, t.Open
		}
	}
	return false, false
}

// Uncommitted lists the transactions that overlap a run of offsets, and are aborted or still open. Unlike a
// read_committed fetch, it also tells of those past the last stable offset.
func (l *Log) Uncommitted(from, upTo record.Offset) (found Transactions) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, e := range l.producers.Entries() {
		if e.TransactionStart != record.NoOffset && e.TransactionStart < upTo {
			found = append(found, Transaction{id, e.TransactionStart, math.MaxInt64, true})
		}
	}
	return append(found, abortedIn(l.segments, from, upTo)...)
}

// abortedIn lists the aborted transactions that overlap a run of offsets. Their markers may be in later segments.
// The caller holds mu.
func abortedIn(segments []*segment, from, upTo record.Offset) (found Transactions) {
	for _, s := range segments {
		first := sort.Search(len(s.aborted), func(i int) bool { return s.aborted[i].MarkerOffset >= from })
		for _, t := range s.aborted[first:] {
			if t.FirstOffset < upTo {
				found = append(found, Transaction{t.ProducerID, t.FirstOffset, t.MarkerOffset, false})
			}
			if t.StableAfter >= upTo {
				return found
			}
		}
	}
	return found
}

// Inherited lists the producers whose open transaction began before a leader epoch. Only such a one can have lost its
// marker, to a crash or an unclean election.
func (l *Log) Inherited(epoch record.LeaderEpoch) []Producer {
	if o := l.Offsets(); o.LastStable == o.End {
		return nil
	}
	return slices.DeleteFunc(l.Producers(), func(p Producer) bool {
		return p.TransactionStart == record.NoOffset || l.EpochAt(p.TransactionStart) >= epoch
	})
}

// checkEnded keeps a producer's next transaction from taking over the records of an inherited one. A producer gets a
// new epoch only after its transaction has ended, so that one's marker is lost. The caller holds mu.
func (l *Log) checkEnded(b record.Batch, epoch record.LeaderEpoch) error {
	e := l.producers.Entries()[b.ProducerID()]
	if e == nil || e.TransactionStart == record.NoOffset || b.ProducerEpoch() <= e.Epoch ||
		l.epochs.At(e.TransactionStart) >= epoch {
		return nil
	}
	return fmt.Errorf("%w: producer %d began it at offset %d", ErrUnended, b.ProducerID(), e.TransactionStart)
}
