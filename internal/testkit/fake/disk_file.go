package fake

import (
	"io"
	"io/fs"
	"syscall"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
)

type diskFile struct {
	mem    *Disk
	node   *node
	name   string
	run    int
	closed bool
}

// use runs an operation under the filesystem's lock, unless the handle is dead.
func (f *diskFile) use(op string, do func() error) error {
	f.mem.mu.Lock()
	defer f.mem.mu.Unlock()
	if f.closed || f.run != f.mem.run {
		return pathError(op, f.name, fs.ErrClosed)
	}
	return do()
}

func (f *diskFile) ReadAt(p []byte, position int64) (n int, err error) {
	err = f.use("read", func() error {
		if position < 0 {
			return pathError("read", f.name, fs.ErrInvalid)
		}
		n = copy(p, f.node.data[min(position, int64(len(f.node.data))):])
		if n < len(p) {
			return io.EOF
		}
		return nil
	})
	return n, err
}

func (f *diskFile) WriteAt(p []byte, position int64) (n int, err error) {
	err = f.use("write", func() error {
		m, size := f.mem, int64(len(f.node.data))
		failure := m.change("write", f.name)
		if failure != nil {
			if m.changes != m.failAt {
				return failure
			}
			p = p[:len(p)/2]
		}
		if room := size + max(0, m.capacityBytes-m.usedBytes) - position; int64(len(p)) > room {
			p, failure = p[:max(0, room)], pathError("write", f.name, syscall.ENOSPC)
		}
		if len(p) > 0 {
			m.resize(f.node, max(size, position+int64(len(p))))
			n = copy(f.node.data[position:], p)
		}
		return failure
	})
	return n, err
}

func (m *Disk) resize(n *node, sizeBytes int64) {
	growth := sizeBytes - int64(len(n.data))
	n.data = append(n.data[:min(sizeBytes, int64(len(n.data)))], make([]byte, max(0, growth))...)
	n.modified = time.Now()
	m.usedBytes += growth
}

func (f *diskFile) Truncate(sizeBytes int64) error {
	return f.use("truncate", func() error {
		err := f.mem.change("truncate", f.name)
		if err == nil {
			f.mem.resize(f.node, sizeBytes)
		}
		return err
	})
}

func (f *diskFile) Sync() error {
	return f.use("sync", func() error {
		err := f.mem.change("sync", f.name)
		if err == nil {
			f.node.syncedData = append(f.node.syncedData[:0], f.node.data...)
		}
		return err
	})
}

func (f *diskFile) Stat() (info disk.Info, err error) {
	err = f.use("stat", func() error {
		info = f.node.info()
		return nil
	})
	return info, err
}

func (f *diskFile) Close() error {
	return f.use("close", func() error {
		f.closed = true
		f.node.handles--
		if f.node.handles == 0 && f.node.unlinked {
			f.mem.usedBytes -= int64(len(f.node.data))
		}
		return nil
	})
}

func (*diskFile) Descriptor() (uintptr, bool) { return 0, false }
