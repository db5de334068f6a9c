package quorum

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/minikafka/minikafka/internal/clock"
)

// retryingStore rides out a full disk. Raft gives up its leadership when a log write fails, and panics when a write
// of its term does, yet deleting a topic, which is how a user frees the disk, needs both.
type retryingStore struct {
	raft.LogStore
	raft.StableStore
	ctx       context.Context
	freeSpace func()
}

func (s retryingStore) StoreLog(entry *raft.Log) error { return s.StoreLogs([]*raft.Log{entry}) }

func (s retryingStore) StoreLogs(entries []*raft.Log) error {
	if s.LogStore.StoreLogs(entries) == nil {
		return nil
	}
	s.freeSpace()
	return s.LogStore.StoreLogs(entries)
}

func (s retryingStore) Set(key, value []byte) error {
	return s.retry(func() error { return s.StableStore.Set(key, value) })
}

func (s retryingStore) SetUint64(key []byte, value uint64) error {
	if stored, _ := s.GetUint64(key); stored == value { // Raft writes its term back at every start.
		return nil
	}
	return s.retry(func() error { return s.StableStore.SetUint64(key, value) })
}

// retry gives up only at shutdown, when the connections are closed and no vote can leave.
func (s retryingStore) retry(write func() error) error {
	for write() != nil {
		s.freeSpace()
		if !clock.Sleep(s.ctx, 100*time.Millisecond) {
			break
		}
	}
	return nil
}

// deferringLog holds back Raft's own entries (the configuration, no-ops and barriers) and writes them with the next
// change. That is sound only for a sole voter, which has promised them to nobody, and spares it most of its syncs.
type deferringLog struct {
	raft.LogStore
	mu   sync.Mutex
	held []*raft.Log
}

func (l *deferringLog) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

func (l *deferringLog) StoreLogs(entries []*raft.Log) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := slices.Concat(l.held, entries)
	if slices.ContainsFunc(entries, func(e *raft.Log) bool { return e.Type == raft.LogCommand }) {
		if err := l.LogStore.StoreLogs(all); err != nil {
			return err
		}
		all = nil
	}
	l.held = all
	return nil
}

func (l *deferringLog) LastIndex() (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.held) > 0 {
		return l.held[len(l.held)-1].Index, nil
	}
	return l.LogStore.LastIndex()
}

func (l *deferringLog) GetLog(index uint64, out *raft.Log) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, entry := range l.held {
		if entry.Index == index {
			*out = *entry
			return nil
		}
	}
	return l.LogStore.GetLog(index, out)
}
