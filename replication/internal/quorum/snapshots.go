package quorum

import (
	"io"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

// memorySnapshots keeps the newest whole snapshot. Raft's own store drops the old one as soon as a new one is begun,
// so a voter that was stopped while receiving one would be left with half of it.
type memorySnapshots struct {
	newest atomic.Pointer[raft.InmemSnapshotStore]
}

func newMemorySnapshots() *memorySnapshots {
	m := new(memorySnapshots)
	m.newest.Store(raft.NewInmemSnapshotStore())
	return m
}

func (m *memorySnapshots) Create(
	version raft.SnapshotVersion, index, term uint64, c raft.Configuration, configurationIndex uint64, t raft.Transport,
) (raft.SnapshotSink, error) {
	next := raft.NewInmemSnapshotStore()
	sink, err := next.Create(version, index, term, c, configurationIndex, t)
	return memorySink{sink, func() { m.newest.Store(next) }}, err
}

func (m *memorySnapshots) List() ([]*raft.SnapshotMeta, error) { return m.newest.Load().List() }

func (m *memorySnapshots) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	return m.newest.Load().Open(id)
}

type memorySink struct {
	raft.SnapshotSink
	publish func()
}

func (s memorySink) Close() error {
	s.publish()
	return s.SnapshotSink.Close()
}

// fallbackLog keeps every entry after the older snapshot, so that a sole voter can start from that one if the newer is
// damaged. One of several voters has the others to copy from instead.
type fallbackLog struct {
	raft.LogStore
	snapshots raft.SnapshotStore
}

// DeleteRange is only ever asked to drop old entries, since nobody contradicts a sole voter.
func (l fallbackLog) DeleteRange(from, to uint64) error {
	newestFirst, err := l.snapshots.List()
	if err != nil || len(newestFirst) < keptSnapshots {
		return err
	}
	// The older snapshot's last entry stays, so that the log is never empty.
	return l.LogStore.DeleteRange(from, min(to, newestFirst[keptSnapshots-1].Index-1))
}
