package disk

import (
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
)

const (
	fileMode   = 0o644
	folderMode = 0o755
)

// OS is the real filesystem.
type OS struct {
	// SkipSyncs makes every sync return at once, for data that need not outlive the process.
	SkipSyncs bool
}

// Open implements FS.
func (o OS) Open(name string) (File, error) { return o.wrap(openFile(name, false)) }

// Create implements FS.
func (o OS) Create(name string) (File, error) { return o.wrap(openFile(name, true)) }

func (o OS) wrap(f *os.File, err error) (File, error) {
	if err != nil {
		return nil, err
	}
	return &osFile{File: f, skipSyncs: o.SkipSyncs}, nil
}

// Stat implements FS.
func (OS) Stat(name string) (Info, error) { return infoOf(os.Stat(name)) }

// ReadDir implements FS. A link to a folder counts as a folder.
func (OS) ReadDir(dir string) ([]Entry, error) {
	found, err := os.ReadDir(dir)
	entries := make([]Entry, len(found))
	for i, e := range found {
		entries[i] = Entry{Name: e.Name(), IsDir: e.IsDir()}
		if e.Type()&fs.ModeSymlink != 0 {
			target, err := os.Stat(dir + string(os.PathSeparator) + e.Name())
			entries[i].IsDir = err == nil && target.IsDir()
		}
	}
	return entries, err
}

// MkdirAll implements FS.
func (OS) MkdirAll(dir string) error { return os.MkdirAll(dir, folderMode) }

// Rename implements FS.
func (o OS) Rename(from, to string) error {
	// When a file replaces another, ext4 writes it to the disk unasked, and removing it later waits for that write.
	if o.SkipSyncs && swapFiles(from, to) {
		return os.Remove(from)
	}
	return os.Rename(from, to)
}

// Remove implements FS.
func (OS) Remove(name string) error { return os.Remove(name) }

// RemoveAll implements FS.
func (OS) RemoveAll(name string) error { return removeAll(name) }

// SyncDir implements FS.
func (o OS) SyncDir(dir string) error {
	if o.SkipSyncs {
		return nil
	}
	return syncDir(dir)
}

// Lock implements FS.
func (OS) Lock(name string) (io.Closer, error) {
	lock := flock.New(name)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", name, err)
	}
	return lock, nil
}

// Space implements FS.
func (OS) Space(dir string) (Space, error) { return space(dir) }

type osFile struct {
	*os.File
	skipSyncs bool
}

func (f *osFile) Stat() (Info, error) { return infoOf(f.File.Stat()) }

func (f *osFile) Sync() error {
	if f.skipSyncs {
		return nil
	}
	return f.File.Sync()
}

func (f *osFile) Descriptor() (uintptr, bool) { return f.Fd(), true }

func infoOf(info fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, err
	}
	return Info{SizeBytes: info.Size(), Modified: info.ModTime()}, nil
}
