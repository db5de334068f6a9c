// Package handle shares open segment files among readers and writers, and closes those that nobody is using.
//
// A Handle stands for one file through all its renames. Whoever has acquired it can go on reading that file even
// after it has been removed, which is why a fetch never sees a torn deletion.
package handle

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/minikafka/minikafka/internal/disk"
)

// ErrRetired means that the file was removed or its log closed, so it will not be opened again.
var ErrRetired = errors.New("the segment is no longer part of the log")

// keptByProcess counts the files that all shared pools keep.
var keptByProcess atomic.Int64

// Pool bounds the files that stay open between uses.
type Pool struct {
	fs      disk.FS
	maxOpen int
	opened  func()
	count   *atomic.Int64 // The files that count against maxOpen.
	rescued atomic.Int64  // The files that are open only for their pins. There may be maxOpen of them too.

	mu   sync.Mutex
	kept map[*Handle]struct{}
}

// NewPool returns a pool that keeps at most maxOpen files open between uses. It calls opened when the first of them
// opens, so that its owner knows to call Sweep.
func NewPool(fs disk.FS, maxOpen int, opened func()) *Pool {
	return &Pool{fs: fs, maxOpen: maxOpen, opened: opened, count: new(atomic.Int64), kept: map[*Handle]struct{}{}}
}

// NewSharedPool is NewPool, but maxOpen bounds the files of all shared pools together. The system's limit is on the
// process, which may run many nodes.
func NewSharedPool(fs disk.FS, maxOpen int, opened func()) *Pool {
	p := NewPool(fs, maxOpen, opened)
	p.count = &keptByProcess
	return p
}

// Handle returns the handle for a file that exists, or that Create will make.
func (p *Pool) Handle(path string) *Handle { return &Handle{pool: p, path: path} }

// Sweep closes the files that were not used since the last sweep, and reports whether any are still open.
func (p *Pool) Sweep() (stillOpen bool) {
	p.mu.Lock()
	handles := make([]*Handle, 0, len(p.kept))
	for h := range p.kept {
		handles = append(handles, h)
	}
	p.mu.Unlock()
	for _, h := range handles {
		h.mu.Lock()
		if !h.used {
			h.stopKeeping()
		}
		h.used = false
		h.mu.Unlock()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.kept) > 0
}

// keep admits a file if there is room. When there is none the newcomer goes without: with more busy files than
// places, evicting the least recent would make every one of them miss.
func (p *Pool) keep(h *Handle) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.count.Add(1) > int64(p.maxOpen) {
		p.count.Add(-1)
		return false
	}
	p.kept[h] = struct{}{}
	if len(p.kept) == 1 {
		p.opened()
	}
	return true
}

// Handle is one file, open or not.
type Handle struct {
	pool *Pool

	mu      sync.Mutex
	path    string
	file    disk.File
	users   int
	kept    bool // The file stays open when its last user leaves.
	used    bool
	retired bool
	pins    int
	rescued bool // It was retired while pinned, and stays open until the last pin is released.
}

// Acquire returns the open file. The caller must Release it.
func (h *Handle) Acquire() (disk.File, error) { return h.acquire(disk.FS.Open) }

// Create is Acquire for a file that does not exist yet.
func (h *Handle) Create() (disk.File, error) { return h.acquire(disk.FS.Create) }

func (h *Handle) acquire(open func(disk.FS, string) (disk.File, error)) (disk.File, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.retired {
		return nil, ErrRetired
	}
	return h.use(open)
}

// The caller of use holds mu.
func (h *Handle) use(open func(disk.FS, string) (disk.File, error)) (disk.File, error) {
	if h.file == nil {
		file, err := open(h.pool.fs, h.path)
		if err != nil {
			return nil, err
		}
		h.file, h.kept = file, h.pool.keep(h)
	}
	h.users++
	h.used = true
	return h.file, nil
}

// Release ends one use.
func (h *Handle) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.users--
	h.closeIfUnused()
}

func (h *Handle) closeIfUnused() {
	if h.file != nil && h.users == 0 && !h.kept && !h.rescued {
		_ = h.file.Close() // Writes report their own failures, and a sync those of the disk.
		h.file = nil
	}
}

func (h *Handle) stopKeeping() {
	if h.kept {
		h.kept = false
		h.pool.count.Add(-1)
		h.pool.mu.Lock()
		delete(h.pool.kept, h)
		h.pool.mu.Unlock()
	}
	h.closeIfUnused()
}

// Rename moves the file. It closes it first if it can, since some systems do not rename open files.
func (h *Handle) Rename(path string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopKeeping()
	err := h.pool.fs.Rename(h.path, path)
	if err == nil {
		h.path = path
	}
	return err
}

// Retire refuses further uses, and closes the file once the current ones have ended.
func (h *Handle) Retire() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pins > 0 && !h.retired {
		h.rescue()
	}
	h.retired = true
	h.stopKeeping()
}

// IsOpen reports whether the file is open, which it stays for a while after each use.
func (h *Handle) IsOpen() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.file != nil
}
