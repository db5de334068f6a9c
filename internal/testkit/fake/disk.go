package fake

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
)

// ErrInjected is what an operation chosen with FailAt or StopAt returns.
var ErrInjected = errors.New("injected disk fault")

const defaultCapacityBytes = 1 << 40

// Disk is a filesystem in memory. It remembers what was synced, so it can show what a loss of power leaves behind.
type Disk struct {
	mu            sync.Mutex
	root          *node
	locks         map[string]bool
	run           int // Handles and locks from before the last crash are dead.
	capacityBytes int64
	usedBytes     int64
	windows       bool
	changes       int // Operations so far that change the disk.
	failAt        int
	stopAt        int
}

// node is a file or, if it has children, a folder.
type node struct {
	children, syncedChildren map[string]*node
	data, syncedData         []byte
	modified                 time.Time
	handles                  int
	unlinked                 bool
}

func newFolder() *node { return &node{children: map[string]*node{}, modified: time.Now()} }

// NewDisk returns an empty filesystem.
func NewDisk() *Disk {
	return &Disk{root: newFolder(), locks: map[string]bool{}, capacityBytes: defaultCapacityBytes}
}

func split(name string) []string {
	return strings.FieldsFunc(filepath.ToSlash(filepath.Clean(name)), func(r rune) bool { return r == '/' })
}

func (m *Disk) find(parts []string) *node {
	n := m.root
	for _, part := range parts {
		n = n.children[part]
		if n == nil {
			return nil
		}
	}
	return n
}

// parent returns the folder that holds name, and the last part of name.
func (m *Disk) parent(op, name string) (*node, string, error) {
	if parts := split(name); len(parts) > 0 {
		if folder := m.find(parts[:len(parts)-1]); folder != nil && folder.children != nil {
			return folder, parts[len(parts)-1], nil
		}
	}
	return nil, "", pathError(op, name, fs.ErrNotExist)
}

func pathError(op, name string, err error) error { return &fs.PathError{Op: op, Path: name, Err: err} }

// Open implements disk.FS.
func (m *Disk) Open(name string) (disk.File, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.open(name)
}

func (m *Disk) open(name string) (disk.File, error) {
	n := m.find(split(name))
	if n == nil {
		return nil, pathError("open", name, fs.ErrNotExist)
	}
	if n.children != nil {
		return nil, pathError("open", name, syscall.EISDIR)
	}
	n.handles++
	return &diskFile{mem: m, node: n, name: name, run: m.run}, nil
}

// Create implements disk.FS.
func (m *Disk) Create(name string) (disk.File, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	folder, base, err := m.parent("create", name)
	if err != nil {
		return nil, err
	}
	if err := m.change("create", name); err != nil {
		return nil, err
	}
	if folder.children[base] == nil {
		folder.children[base] = &node{}
	}
	m.resize(folder.children[base], 0)
	return m.open(name)
}

// Stat implements disk.FS.
func (m *Disk) Stat(name string) (disk.Info, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.find(split(name))
	if n == nil {
		return disk.Info{}, pathError("stat", name, fs.ErrNotExist)
	}
	return n.info(), nil
}

func (n *node) info() disk.Info {
	return disk.Info{SizeBytes: int64(len(n.data)), Modified: n.modified}
}

// ReadDir implements disk.FS.
func (m *Disk) ReadDir(dir string) ([]disk.Entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.find(split(dir))
	if n == nil || n.children == nil {
		return nil, pathError("readdir", dir, fs.ErrNotExist)
	}
	var entries []disk.Entry
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		entries = append(entries, disk.Entry{Name: name, IsDir: n.children[name].children != nil})
	}
	return entries, nil
}

// MkdirAll implements disk.FS.
func (m *Disk) MkdirAll(dir string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.root
	for _, part := range split(dir) {
		if n.children[part] == nil {
			if err := m.change("mkdir", dir); err != nil {
				return err
			}
			n.children[part] = newFolder()
		}
		n = n.children[part]
		if n.children == nil {
			return pathError("mkdir", dir, syscall.ENOTDIR)
		}
	}
	return nil
}

// Rename implements disk.FS.
func (m *Disk) Rename(from, to string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	source, oldName, err := m.movable("rename", from)
	if err != nil {
		return err
	}
	target, newName, err := m.parent("rename", to)
	if err != nil {
		return err
	}
	if replaced := target.children[newName]; replaced != nil {
		if replaced.children != nil || m.windows && replaced.inUse() {
			return pathError("rename", to, fs.ErrExist)
		}
		m.unlink(replaced)
	}
	target.children[newName] = source.children[oldName]
	delete(source.children, oldName)
	return nil
}

// movable finds a name that is about to be renamed or removed.
func (m *Disk) movable(op, name string) (folder *node, base string, err error) {
	if folder, base, err = m.parent(op, name); err != nil {
		return nil, "", err
	}
	switch n := folder.children[base]; {
	case n == nil:
		return nil, "", pathError(op, name, fs.ErrNotExist)
	case m.windows && n.inUse():
		return nil, "", pathError(op, name, fs.ErrPermission)
	}
	return folder, base, m.change(op, name)
}

func (n *node) inUse() bool {
	used := false
	n.walk(func(n *node) { used = used || n.handles > 0 })
	return used
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.walk(visit)
	}
}

// unlink frees a node's space, or leaves that to its last handle.
func (m *Disk) unlink(n *node) {
	n.walk(func(n *node) {
		n.unlinked = true
		if n.handles == 0 {
			m.usedBytes -= int64(len(n.data))
		}
	})
}

// Remove implements disk.FS.
func (m *Disk) Remove(name string) error { return m.remove(name, false) }

// RemoveAll implements disk.FS.
func (m *Disk) RemoveAll(name string) error { return disk.IgnoreMissing(m.remove(name, true)) }

func (m *Disk) remove(name string, all bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	folder, base, err := m.movable("remove", name)
	if err != nil {
		return err
	}
	if !all && len(folder.children[base].children) > 0 {
		return pathError("remove", name, syscall.ENOTEMPTY)
	}
	m.unlink(folder.children[base])
	delete(folder.children, base)
	return nil
}

// SyncDir implements disk.FS.
func (m *Disk) SyncDir(dir string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.find(split(dir))
	if n == nil {
		return pathError("sync", dir, fs.ErrNotExist)
	}
	if err := m.change("sync", dir); err != nil {
		return err
	}
	n.syncedChildren = maps.Clone(n.children)
	return nil
}

// Lock implements disk.FS.
func (m *Disk) Lock(name string) (io.Closer, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.locks[name] {
		return nil, pathError("lock", name, disk.ErrLocked)
	}
	m.locks[name] = true
	return &diskLock{mem: m, locks: m.locks, name: name}, nil
}

type diskLock struct {
	mem   *Disk
	locks map[string]bool // Those of the run in which it was taken.
	name  string
}

func (l *diskLock) Close() error {
	l.mem.mu.Lock()
	defer l.mem.mu.Unlock()
	delete(l.locks, l.name)
	l.locks = nil
	return nil
}

// Space implements disk.FS.
func (m *Disk) Space(string) (disk.Space, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return disk.Space{TotalBytes: m.capacityBytes, FreeBytes: max(0, m.capacityBytes-m.usedBytes)}, nil
}
