package quorum

import (
	"errors"
	"io"

	"github.com/hashicorp/raft"
)

// Copy returns a storage in memory that holds what this one does, for a test to put back later.
func (s *Storage) Copy() (*Storage, error) {
	to := MemoryStorage()
	return to, errors.Join(s.copyLog(to), s.copyVote(to), s.copySnapshot(to))
}

func (s *Storage) copyLog(to *Storage) error {
	first, firstErr := s.logs.FirstIndex()
	last, lastErr := s.logs.LastIndex()
	err := errors.Join(firstErr, lastErr)
	for index := max(first, 1); index <= last && err == nil; index++ {
		entry := new(raft.Log)
		if err = s.logs.GetLog(index, entry); err == nil {
			err = to.logs.StoreLog(entry)
		}
	}
	return err
}

// copyVote takes a key that cannot be read for one that was never set.
func (s *Storage) copyVote(to *Storage) (err error) {
	for _, key := range [][]byte{[]byte("CurrentTerm"), []byte("LastVoteTerm"), keyAbstaining} {
		value, _ := s.stable.GetUint64(key)
		err = errors.Join(err, to.stable.SetUint64(key, value))
	}
	key := []byte("LastVoteCand")
	candidate, _ := s.stable.Get(key)
	return errors.Join(err, to.stable.Set(key, candidate))
}

func (s *Storage) copySnapshot(to *Storage) error {
	newestFirst, err := s.snapshots.List()
	if err != nil || len(newestFirst) == 0 {
		return err
	}
	m, state, err := s.snapshots.Open(newestFirst[0].ID)
	if err != nil {
		return err
	}
	defer state.Close()
	_, transport := raft.NewInmemTransport("") // The store asks it only to encode addresses.
	sink, err := to.snapshots.Create(m.Version, m.Index, m.Term, m.Configuration, m.ConfigurationIndex, transport)
	if err != nil {
		return err
	}
	_, err = io.Copy(sink, state)
	return errors.Join(err, sink.Close())
}
