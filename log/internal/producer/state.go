// Package producer is what one partition remembers of its idempotent and transactional producers (KIP-98).
//
// The state is a function of the log: Check judges a batch and changes nothing, and Apply takes in a batch that has
// been written, whether by a leader, a follower or a replay. Only verifications are not in the log.
package producer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/minikafka/minikafka/protocol/record"
)

// The reasons to refuse a producer's batch.
var (
	ErrSequence          = errors.New("out of order sequence number")
	ErrEpoch             = errors.New("stale producer epoch")
	ErrTransactionState  = errors.New("invalid transaction state")
	ErrCoordinatorFenced = errors.New("stale transaction coordinator")
)

// remembered is how many batches a producer may have in flight, and so may send again.
const remembered = 5

// Written is where a batch went.
type Written struct {
	BaseSequence, LastSequence int32
	BaseOffset, LastOffset     record.Offset
	Timestamp                  int64
}

// Entry is one producer.
type Entry struct {
	Epoch            int16
	CoordinatorEpoch int32
	LastTimestamp    int64
	TransactionStart record.Offset // The first offset of its open transaction, or NoOffset.

	batches [remembered]Written // Newest first, all of this epoch.
	count   int
}

// Last is the producer's newest data batch in its present epoch.
func (e *Entry) Last() (Written, bool) { return e.batches[0], e.count > 0 }

// Ended is a transaction that has its marker.
type Ended struct {
	ProducerID   int64
	FirstOffset  record.Offset
	MarkerOffset record.Offset
	// StableAfter is the last stable offset that the marker brings about. No later abort reaches back below it.
	StableAfter record.Offset
}

// State is the producers of one partition. The zero value has none.
type State struct {
	entries       map[int64]*Entry
	open          []record.Offset // Where each open transaction starts, in order.
	unreplicated  []Ended         // Transactions whose marker is not yet below the high watermark.
	verifications map[int64]verification
	guards        Guard
}

// Entries is the producers by id. The caller must not change them.
func (s *State) Entries() map[int64]*Entry { return s.entries }

// HasSeenMarker reports whether any of the producers has ended a transaction here.
func (s *State) HasSeenMarker() bool {
	for _, e := range s.entries {
		if e.CoordinatorEpoch >= 0 {
			return true
		}
	}
	return false
}

// Duplicate finds an earlier copy of a batch that a client has sent again.
func (s *State) Duplicate(b record.Batch) (Written, bool) {
	if e := s.entries[b.ProducerID()]; e != nil && e.Epoch == b.ProducerEpoch() {
		for _, w := range e.batches[:e.count] {
			if w.BaseSequence == b.BaseSequence() && w.LastSequence == b.LastSequence() {
				return w, true
			}
		}
	}
	return Written{}, false
}

// CheckData judges a data batch. Only a client's batches are sequenced; a coordinator's are not.
func (s *State) CheckData(b record.Batch, guard Guard, sequenced bool) error {
	id, epoch := b.ProducerID(), b.ProducerEpoch()
	e := s.entries[id]
	if err := e.checkEpoch(id, epoch); err != nil {
		return err
	}
	if b.IsTransactional() && guard != 0 && !e.inTransaction(epoch) && s.verifications[id].guard != guard {
		return fmt.Errorf("%w: the transaction of producer %d ended before this batch arrived", ErrTransactionState, id)
	}
	if sequenced {
		if err := s.checkSequence(e, b); err != nil {
			return err
		}
	}
	if e != nil && e.TransactionStart >= 0 && !b.IsTransactional() {
		return fmt.Errorf("%w: producer %d has a transaction open, and this batch is not part of it", ErrTransactionState, id)
	}
	return nil
}

func (e *Entry) checkEpoch(id int64, epoch int16) error {
	if e != nil && epoch < e.Epoch {
		return fmt.Errorf("%w: producer %d sent epoch %d, and has reached %d", ErrEpoch, id, epoch, e.Epoch)
	}
	return nil
}

func (e *Entry) inTransaction(epoch int16) bool {
	return e != nil && e.TransactionStart >= 0 && e.Epoch == epoch
}

func (s *State) checkSequence(e *Entry, b record.Batch) error {
	got := b.BaseSequence()
	want := got // A producer that was never seen, or has expired, may start anywhere.
	v, verifying := s.verifications[b.ProducerID()]
	switch {
	case verifying && v.epochBump && got != 0 && (e == nil || e.count == 0):
		want = 0
	case verifying && got > v.lowestSequence: // An earlier batch is still waiting to be verified.
		want = v.lowestSequence
	case e == nil || e.Epoch < 0:
	case e.Epoch != b.ProducerEpoch() || e.count == 0:
		want = 0
	default:
		want = (e.batches[0].LastSequence + 1) & math.MaxInt32
	}
	if got != want {
		return fmt.Errorf("%w: producer %d sent %d at epoch %d, and %d comes next",
			ErrSequence, b.ProducerID(), got, b.ProducerEpoch(), want)
	}
	return nil
}

// CheckMarker judges a marker. From transaction version 2 each marker raises the epoch, so one that does not is a
// late copy, and must not end the transaction that came after its own (KIP-890, KIP-1228).
func (s *State) CheckMarker(m record.Marker, epochBump bool) error {
	e := s.entries[m.ProducerID]
	if err := e.checkEpoch(m.ProducerID, m.ProducerEpoch); err != nil || e == nil {
		return err
	}
	if epochBump && e.inTransaction(m.ProducerEpoch) && m.ProducerEpoch != math.MaxInt16 {
		return fmt.Errorf("%w: the marker for producer %d does not raise its epoch of %d", ErrEpoch, m.ProducerID, e.Epoch)
	}
	if m.CoordinatorEpoch < e.CoordinatorEpoch {
		return fmt.Errorf("%w: the marker for producer %d has coordinator epoch %d, and %d has been seen",
			ErrCoordinatorFenced, m.ProducerID, m.CoordinatorEpoch, e.CoordinatorEpoch)
	}
	return nil
}

// Apply takes in a batch that is in the log. If the batch aborts a transaction, it returns that transaction.
// It needs only the header of a data batch.
func (s *State) Apply(b record.Batch) (_ Ended, aborted bool) {
	id := b.ProducerID()
	if id < 0 {
		return Ended{}, false
	}
	e := s.entry(id)
	if e.Epoch != b.ProducerEpoch() {
		e.Epoch, e.count = b.ProducerEpoch(), 0
	}
	e.LastTimestamp = b.MaxTimestamp()
	if b.IsTransactional() {
		s.endVerification(b)
	}
	if b.IsControl() {
		return s.applyMarker(e, b)
	}
	copy(e.batches[1:], e.batches[:])
	e.batches[0] = Written{b.BaseSequence(), b.LastSequence(), b.BaseOffset(), b.LastOffset(), b.MaxTimestamp()}
	e.count = min(e.count+1, remembered)
	if b.IsTransactional() && e.TransactionStart < 0 {
		e.TransactionStart = b.BaseOffset()
		s.open = append(s.open, b.BaseOffset())
	}
	return Ended{}, false
}

func (s *State) entry(id int64) *Entry {
	e := s.entries[id]
	if e == nil {
		if s.entries == nil {
			s.entries = map[int64]*Entry{}
		}
		e = &Entry{Epoch: -1, CoordinatorEpoch: -1, TransactionStart: record.NoOffset}
		s.entries[id] = e
	}
	return e
}

func (s *State) applyMarker(e *Entry, b record.Batch) (_ Ended, aborted bool) {
	marker, err := b.Marker()
	if err != nil {
		return Ended{}, false // Compaction has left only the header, to carry the epoch.
	}
	e.CoordinatorEpoch = marker.CoordinatorEpoch
	if e.TransactionStart < 0 {
		return Ended{}, false
	}
	ended := Ended{b.ProducerID(), e.TransactionStart, b.LastOffset(), b.NextOffset()}
	if i, found := slices.BinarySearch(s.open, e.TransactionStart); found {
		s.open = slices.Delete(s.open, i, i+1)
	}
	if len(s.open) > 0 {
		ended.StableAfter = s.open[0]
	}
	e.TransactionStart = record.NoOffset
	// One that began earlier and ends later holds the stable offset for longer, so starts stay in order too.
	for n := len(s.unreplicated); n > 0 && s.unreplicated[n-1].FirstOffset > ended.FirstOffset; n-- {
		s.unreplicated = s.unreplicated[:n-1]
	}
	s.unreplicated = append(s.unreplicated, ended)
	return ended, !marker.Commit
}

// Replicated forgets the transactions whose markers are below the high watermark.
func (s *State) Replicated(highWatermark record.Offset) {
	for len(s.unreplicated) > 0 && s.unreplicated[0].MarkerOffset < highWatermark {
		s.unreplicated = s.unreplicated[1:]
	}
}

// LastStable is the offset below which every transaction is decided and its marker replicated.
func (s *State) LastStable(highWatermark record.Offset) record.Offset {
	stable := highWatermark
	if len(s.open) > 0 {
		stable = min(stable, s.open[0])
	}
	if len(s.unreplicated) > 0 {
		stable = min(stable, s.unreplicated[0].FirstOffset)
	}
	return stable
}

// Expire forgets producers that have no open transaction and whose last write is too old.
func (s *State) Expire(tooOld func(unixMs int64) bool) {
	for id, e := range s.entries {
		if e.TransactionStart < 0 && tooOld(e.LastTimestamp) {
			delete(s.entries, id)
		}
	}
	for id, v := range s.verifications {
		if tooOld(v.sinceMs) {
			delete(s.verifications, id)
		}
	}
}
