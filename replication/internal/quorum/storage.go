package quorum

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

const (
	keptSnapshots = 2
	// Without a timeout, bolt would wait for ever on a lock that another process holds.
	lockTimeout = time.Second
)

// Storage is one voter's Raft log, vote and snapshots. It may outlive a Quorum and serve the next.
type Storage struct {
	logs      raft.LogStore
	stable    raft.StableStore
	snapshots raft.SnapshotStore
	close     func() error
}

// MemoryStorage keeps everything in memory.
func MemoryStorage() *Storage {
	store := raft.NewInmemStore()
	return &Storage{store, store, newMemorySnapshots(), func() error { return nil }}
}

// OpenStorage keeps raft.db and snapshots/ in a folder, which it creates.
func OpenStorage(dir string) (*Storage, error) { return Folder{Dir: dir}.Open() }

// Open checks the folder's files, and then creates those that are missing. A refusal leaves the folder as it was.
func (f Folder) Open() (*Storage, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	snapshots, err := raft.NewFileSnapshotStoreWithLogger(f.Dir, keptSnapshots, hclog.NewNullLogger())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Dir, err)
	}
	// The metadata holds passwords that were set at run time, and Raft lets anyone read its snapshots.
	_ = os.Chmod(f.Dir, 0o700) // Some file systems have no modes.
	db, err := raftboltdb.New(raftboltdb.Options{Path: f.logPath(), BoltOptions: &bbolt.Options{Timeout: lockTimeout}})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.logPath(), err)
	}
	var logs raft.LogStore = checkedLog{db}
	if len(f.Voters) == 1 {
		logs = fallbackLog{logs, snapshots}
	}
	return &Storage{logs, db, snapshots, db.Close}, nil
}

// Close releases the files.
func (s *Storage) Close() error { return s.close() }

// lastIndex is that of the newest entry, be it in the log or in a snapshot.
func (s *Storage) lastIndex() (uint64, error) {
	last, err := s.logs.LastIndex()
	snapshots, listErr := s.snapshots.List()
	for _, snapshot := range snapshots {
		last = max(last, snapshot.Index)
	}
	return last, errors.Join(err, listErr)
}

// lastTerm is the term of the newest entry, or 0.
func (s *Storage) lastTerm() (uint64, error) {
	last, err := s.logs.LastIndex()
	if err != nil || last == 0 {
		return 0, err
	}
	var entry raft.Log
	err = s.logs.GetLog(last, &entry)
	return entry.Term, err
}

// flag reads a number that is 0 until it is set.
func (s *Storage) flag(key []byte) (bool, error) {
	value, err := s.stable.GetUint64(key)
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		err = nil
	}
	return value != 0, err
}
