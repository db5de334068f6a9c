package log

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

const lockFile = ".lock"

// Folders is a node's data folders, locked against other processes. It outlives the Stores that are opened on it.
type Folders struct {
	fs     disk.FS
	nodeID int32
	all    []*folder

	mu        sync.Mutex
	clusterID string
	ids       [][16]byte // The directory ids of the folders, from the one that the node has had longest.
	accidents []accident // What OpenFolders found amiss, until a Store has reported it.
}

// folder is one entry of log.dirs.
type folder struct {
	fs   disk.FS
	path string
	lock io.Closer
	meta meta

	unlabelled  bool // It is new, and has no meta.properties yet.
	ignoresCase bool

	volume
	failure atomic.Pointer[error] // Why it is offline, if it is.

	checkpointMu sync.Mutex
	written      [markCount]map[partition]record.Offset // What the checkpoint files hold.
}

// OpenFolders creates the folders that are missing and locks them all. It refuses one that is in use, that belongs to
// another node or to Apache Kafka, or that has a newer format, and leaves it as it was.
func OpenFolders(fsys disk.FS, dirs []string, nodeID int32) (*Folders, error) {
	f := &Folders{fs: fsys, nodeID: nodeID}
	for _, dir := range dirs {
		path, err := filepath.Abs(dir)
		if err != nil {
			return nil, err
		}
		if slices.Contains(f.Dirs(), path) {
			return nil, fmt.Errorf("log.dirs names %s twice", path)
		}
		f.all = append(f.all, &folder{fs: fsys, path: path})
	}
	if len(f.all) == 0 {
		return nil, errors.New("log.dirs names no folder")
	}
	// They are read before the lock so that a refusal touches nothing, and after it because only then are they sure.
	for _, step := range []func(*folder) error{f.readMeta, (*folder).createAndLock, f.readMeta, f.format} {
		for _, d := range f.all {
			if err := step(d); err != nil {
				return nil, errors.Join(err, f.Close())
			}
		}
	}
	f.orderFolders()
	return f, nil
}

func (d *folder) createAndLock() error {
	var parents []string // Of the folders about to be made.
	for path := d.path; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := d.fs.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		parents = append(parents, filepath.Dir(path))
	}
	err := d.fs.MkdirAll(d.path)
	for _, parent := range parents {
		if err == nil {
			err = d.fs.SyncDir(parent)
		}
	}
	if err == nil {
		d.lock, err = d.fs.Lock(filepath.Join(d.path, lockFile))
	}
	switch {
	case errors.Is(err, disk.ErrLocked):
		return fmt.Errorf("the data folder %s is in use by another broker; stop that one, "+
			"or choose another folder with --data or log.dirs", d.path)
	case err != nil:
		return fmt.Errorf("cannot use %s as a data folder: %w", d.path, err)
	}
	d.ignoresCase = exists(d.fs, filepath.Join(d.path, strings.ToUpper(lockFile)))
	return nil
}

// Dirs lists the folders' full paths.
func (f *Folders) Dirs() []string {
	paths := make([]string, len(f.all))
	for i, d := range f.all {
		paths[i] = d.path
	}
	return paths
}

// IgnoreCase reports whether any of the folders is on a disk where file names ignore case.
func (f *Folders) IgnoreCase() bool {
	return slices.ContainsFunc(f.all, func(d *folder) bool { return d.ignoresCase })
}

// Close unlocks the folders. Close or kill their Store first.
func (f *Folders) Close() error {
	var err error
	for _, d := range f.all {
		if d.lock != nil {
			err = errors.Join(err, d.lock.Close())
			d.lock = nil
		}
	}
	return err
}

// replace rewrites one of the folder's own files, out of the reserve if it must.
func (d *folder) replace(name string, data []byte) error {
	path := filepath.Join(d.path, name)
	err := disk.ReplaceFile(d.fs, path, data)
	if disk.IsFull(err) && d.releaseReserve() {
		err = disk.ReplaceFile(d.fs, path, data)
	}
	return err
}

// rename moves something within the folder, out of the reserve if the new name needs a block.
func (d *folder) rename(from, to string) error {
	err := d.fs.Rename(from, to)
	if disk.IsFull(err) && d.releaseReserve() {
		err = d.fs.Rename(from, to)
	}
	return err
}
