package producer

import "github.com/minikafka/minikafka/protocol/record"

// Guard ties a transaction's first write to the coordinator's word that the transaction is open (KIP-890).
// A marker that arrives between the word and the write voids it. The zero Guard asks for no check.
type Guard int64

// alreadyOpen matches no verification, so it holds only while the transaction stays open.
const alreadyOpen Guard = -1

type verification struct {
	guard          Guard
	epoch          int16
	lowestSequence int32
	epochBump      bool
	sinceMs        int64
}

// BeginVerification returns the guard for a transactional write, and whether the coordinator must be asked first.
func (s *State) BeginVerification(
	id int64, epoch int16, sequence int32, epochBump bool, nowMs int64,
) (Guard, bool, error) {
	e := s.entries[id]
	if err := e.checkEpoch(id, epoch); err != nil {
		return 0, false, err
	}
	if e.inTransaction(epoch) {
		return alreadyOpen, false, nil
	}
	v, found := s.verifications[id]
	if !found {
		s.guards++
		v = verification{guard: s.guards, epoch: epoch, lowestSequence: sequence, epochBump: epochBump, sinceMs: nowMs}
	}
	if epoch > v.epoch || epoch == v.epoch && sequence < v.lowestSequence {
		v.epoch, v.lowestSequence = epoch, sequence
	}
	if s.verifications == nil {
		s.verifications = map[int64]verification{}
	}
	s.verifications[id] = v
	return v.guard, true, nil
}

// endVerification drops a producer's verification at its first write or its marker. The exception is a marker that
// raises the epoch to the one being verified: it ends the transaction before, and says nothing of this one.
func (s *State) endVerification(b record.Batch) {
	v, found := s.verifications[b.ProducerID()]
	if ofEarlier := b.IsControl() && v.epochBump && v.epoch == b.ProducerEpoch(); found && !ofEarlier {
		delete(s.verifications, b.ProducerID())
	}
}

// Replace takes on another state's producers. Guards that were handed out before are void, and are not used again.
func (s *State) Replace(other State) {
	other.guards, other.verifications = s.guards, nil
	*s = other
}
