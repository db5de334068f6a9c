package quorum

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/minikafka/minikafka/internal/metadata"
)

// keptEntries is how far a broker may fall behind before it is sent a whole image instead.
const keptEntries = 128

// A snapshot is due after snapshotBytes of entries, which bounds what a restart replays. Even a small entry takes
// work to apply, so each counts for entryOverheadBytes more than it has.
const snapshotBytes, entryOverheadBytes = 1 << 20, 4 << 10

// Entry is a committed change, encoded.
type Entry struct {
	Index uint64 `json:"index"`
	Data  []byte `json:"data"`
	base  uint64
}

// machine is Raft's state machine: it turns committed entries into images.
type machine struct {
	fail        func(error)
	snapshotDue chan struct{}
	unsaved     int // Only Raft's state machine goroutine uses it.

	mu      sync.Mutex
	image   *metadata.Image
	recent  []Entry
	changed chan struct{}
}

func newMachine(fail func(error)) *machine {
	return &machine{
		fail: fail, image: &metadata.Image{}, changed: make(chan struct{}), snapshotDue: make(chan struct{}, 1),
	}
}

// Apply returns whether the change took effect.
func (m *machine) Apply(entry *raft.Log) any {
	current, _ := m.current()
	next, base, err := apply(current, entry)
	if err != nil {
		m.fail(err) // Later entries build on this one, so none of them will apply either.
		return false
	}
	if next == current {
		return false
	}
	m.unsaved += len(entry.Data) + entryOverheadBytes
	if m.unsaved >= snapshotBytes && len(m.snapshotDue) == 0 {
		m.unsaved = 0
		m.snapshotDue <- struct{}{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.recent = append(m.recent[max(0, len(m.recent)+1-keptEntries):], Entry{entry.Index, entry.Data, base})
	m.publish(next)
	return true
}

// apply returns the image that follows an entry, and the index of the one that the entry builds on.
func apply(image *metadata.Image, entry *raft.Log) (next *metadata.Image, base uint64, _ error) {
	change, err := metadata.DecodeChange(entry.Data)
	if err == nil {
		next, err = image.Apply(entry.Index, change)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("entry %d of the Raft log: %w", entry.Index, err)
	}
	return next, change.Base, nil
}

func (m *machine) publish(image *metadata.Image) {
	close(m.changed)
	m.image, m.changed = image, make(chan struct{})
}

func (m *machine) current() (*metadata.Image, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.image, m.changed
}

func (m *machine) since(index uint64) []Entry {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.recent, func(e Entry) bool { return e.base == index })
	if i < 0 {
		return nil
	}
	return slices.Clone(m.recent[i:])
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	image, _ := m.current()
	return snapshot{image}, nil
}

func (m *machine) Restore(from io.ReadCloser) error {
	data, err := io.ReadAll(from)
	if err != nil {
		return err
	}
	image, err := metadata.DecodeImage(data)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.recent = nil
	m.publish(image)
	return nil
}

type snapshot struct{ image *metadata.Image }

// Persist leaves the sink to Raft, which closes or cancels it by the result.
func (s snapshot) Persist(sink raft.SnapshotSink) error {
	data, err := s.image.Encode()
	if err == nil {
		_, err = sink.Write(data)
	}
	return err
}

func (snapshot) Release() {}
