package handle

import "github.com/minikafka/minikafka/internal/disk"

// Pin is a claim to read a file later, even if it is retired by then. Unlike Acquire, it takes a descriptor only during
// a read, or from the moment when the file is retired. So any number of files can be pinned.
type Pin struct{ handle *Handle }

// Pin claims the file. The caller must Release the pin.
func (h *Handle) Pin() (Pin, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.retired {
		return Pin{}, ErrRetired
	}
	h.pins++
	return Pin{h}, nil
}

// rescue opens a pinned file before it is removed, if the pool has room for that. The caller holds mu.
func (h *Handle) rescue() {
	if h.pool.rescued.Load() >= int64(h.pool.maxOpen) {
		return
	}
	if h.file == nil {
		file, err := h.pool.fs.Open(h.path)
		if err != nil {
			return
		}
		h.file = file
	}
	h.rescued = true
	h.pool.rescued.Add(1)
}

// ReadAt implements io.ReaderAt. It fails with ErrRetired if more pinned files were retired than could be kept open.
func (p Pin) ReadAt(buffer []byte, at int64) (int, error) {
	file, err := p.acquire()
	if err != nil {
		return 0, err
	}
	defer p.handle.Release()
	return file.ReadAt(buffer, at)
}

func (p Pin) acquire() (disk.File, error) {
	h := p.handle
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.retired && !h.rescued {
		return nil, ErrRetired
	}
	return h.use(disk.FS.Open)
}

// Release ends the claim.
func (p Pin) Release() {
	h := p.handle
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pins--
	if h.pins == 0 && h.rescued {
		h.rescued = false
		h.pool.rescued.Add(-1)
		h.closeIfUnused()
	}
}
