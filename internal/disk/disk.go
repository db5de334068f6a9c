// Package disk is the seam for the filesystem. OS is the real one, and fake.Disk is one that tests can fill, fail and
// cut the power to.
//
// Both keep the same contract: what is written can be read at once and survives the death of the process, but it
// survives a loss of power only once the file is synced, and a name only once its folder is synced.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"syscall"
	"time"
)

// ErrLocked means that another process, or another node of this one, holds the lock.
var ErrLocked = errors.New("locked by another process")

// FS is the part of a filesystem that a broker needs. Missing names give errors that match fs.ErrNotExist.
type FS interface {
	// Open opens an existing file for reading and writing.
	Open(name string) (File, error)
	// Create opens an empty file for reading and writing, in place of any that has the name.
	Create(name string) (File, error)
	Stat(name string) (Info, error)
	// ReadDir lists a folder in name order.
	ReadDir(dir string) ([]Entry, error)
	MkdirAll(dir string) error
	// Rename moves a file or folder. It replaces a file that has the new name.
	Rename(from, to string) error
	Remove(name string) error
	RemoveAll(name string) error
	// SyncDir makes the creations, renames and removals in a folder durable.
	SyncDir(dir string) error
	// Lock takes the lock file with that name, or fails with ErrLocked. The lock dies with the process.
	Lock(name string) (io.Closer, error)
	// Space measures the volume that holds dir.
	Space(dir string) (Space, error)
}

// File is an open file. It has no position, so any number of goroutines may share it.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Stat() (Info, error)
	Truncate(sizeBytes int64) error
	Sync() error
	// Descriptor is the system's handle, for sendfile. It is valid until Close; a fake file has none.
	Descriptor() (fd uintptr, ok bool)
}

// Info describes a file or folder.
type Info struct {
	SizeBytes int64
	Modified  time.Time
}

// Entry is one name in a folder.
type Entry struct {
	Name  string
	IsDir bool
}

// Space describes a volume.
type Space struct {
	TotalBytes, FreeBytes int64
}

// IsFull reports whether err says that the volume or the user's quota is used up.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, errDiskFull) || errors.Is(err, errQuota)
}

// IsOutOfDescriptors reports whether err says that too many files and sockets are open. That says nothing against the
// disk, and passes when some are closed.
func IsOutOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// ReadFile returns the whole of a file.
func ReadFile(fsys FS, name string) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.SizeBytes)
	n, err := f.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// WriteFile writes a file in place and syncs nothing. It suits files that can be rebuilt when a crash tears them.
func WriteFile(fsys FS, name string, data []byte) error {
	f, err := fsys.Create(name)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, 0)
	return errors.Join(err, f.Close())
}

// ReplaceFile writes NAME.tmp, syncs it and renames it, so that a crash leaves the old content or the new.
// The new content is durable once the caller has synced the folder.
func ReplaceFile(fsys FS, name string, data []byte) error {
	temporary := name + ".tmp"
	f, err := fsys.Create(temporary)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(data, 0); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, fsys.Remove(temporary))
	}
	return fsys.Rename(temporary, name)
}

// IgnoreMissing returns nil for an error that says a name does not exist, and any other unchanged.
func IgnoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
