package fake

import (
	"maps"
	"slices"
)

// SetCapacity sets the size of the volume. A write that passes it is cut short with ENOSPC.
func (m *Disk) SetCapacity(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.capacityBytes = bytes
}

// ActLikeWindows makes it an error to rename or remove an open file, or a folder that holds one.
func (m *Disk) ActLikeWindows() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.windows = true
}

// Changes counts the operations so far that change the disk: creations, writes, syncs, renames and removals.
func (m *Disk) Changes() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changes
}

// FailAt makes the nth change from now fail, counting from 1. A write that fails is left half done.
func (m *Disk) FailAt(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failAt = m.changes + n
}

// StopAt makes the nth change from now fail and every later one too, as if the process had died there.
// Crash or LosePower then starts the next run.
func (m *Disk) StopAt(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failAt = m.changes + n
	m.stopAt = m.failAt
}

// change counts an operation, and fails it if a test has asked for that.
func (m *Disk) change(op, name string) error {
	m.changes++
	if m.changes == m.failAt || m.stopAt > 0 && m.changes > m.stopAt {
		return pathError(op, name, ErrInjected)
	}
	return nil
}

// OpenFiles counts the handles on files that still have a name.
func (m *Disk) OpenFiles() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	count := 0
	m.root.walk(func(n *node) { count += n.handles })
	return count
}

// Crash is the death of the process: its handles and locks die, and all that it wrote stays in the page cache.
func (m *Disk) Crash() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.nextRun()
}

// LosePower is a Crash that also drops every byte and every name that was not synced.
func (m *Disk) LosePower() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.root.walk(func(n *node) {
		n.data = slices.Clone(n.syncedData)
		if n.children != nil {
			n.children = map[string]*node{}
			maps.Copy(n.children, n.syncedChildren)
		}
	})
	m.nextRun()
}

func (m *Disk) nextRun() {
	m.run++
	m.locks = map[string]bool{}
	m.failAt, m.stopAt, m.usedBytes = 0, 0, 0
	m.root.walk(func(n *node) {
		n.handles, n.unlinked = 0, false
		m.usedBytes += int64(len(n.data))
	})
}
