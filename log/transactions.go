package log

import (
	"math"
	"sort"

	"github.com/minikafka/minikafka/protocol/record"
)

// Transaction is the run of offsets in which one producer's batches belong to one transaction.
type Transaction struct {
	ProducerID              int64
	FirstOffset, LastOffset record.Offset
	Open                    bool // Otherwise it was aborted.
}

// Uncommitted lists the transactions that overlap a run of offsets, and are aborted or still open. Unlike a
// read_committed fetch, it also tells of those past the last stable offset.
func (l *Log) Uncommitted(from, upTo record.Offset) (found []Transaction) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, e := range l.producers.Entries() {
		if e.TransactionStart != record.NoOffset && e.TransactionStart < upTo {
			found = append(found, Transaction{id, e.TransactionStart, math.MaxInt64, true})
		}
	}
	for _, s := range l.segments {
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
