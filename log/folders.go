package log

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/magiconair/properties"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

const (
	metaFile = "meta.properties"
	lockFile = ".lock"

	// metaVersion is that of Kafka's keys in meta.properties, and formatVersion that of everything in the folder.
	metaVersion   = 1
	formatVersion = 1
	formatKey     = "minikafka.format.version"
)

// Folders is a node's data folders, locked against other processes. It outlives the Stores that are opened on it.
type Folders struct {
	fs     disk.FS
	nodeID int32
	all    []*folder

	mu        sync.Mutex
	clusterID string
}

// folder is one entry of log.dirs.
type folder struct {
	fs   disk.FS
	path string
	lock io.Closer
	meta meta

	volume

	checkpointMu sync.Mutex
	written      [markCount]map[partition]record.Offset // What the checkpoint files hold.
}

// meta is what meta.properties says of a folder, beyond what is checked. It is zero for a new folder.
type meta struct {
	directoryID [16]byte
	clusterID   string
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
	return f, nil
}

func (f *Folders) readMeta(d *folder) error {
	path := filepath.Join(d.path, metaFile)
	data, err := disk.ReadFile(f.fs, path)
	if err != nil || len(data) == 0 { // It is empty if the power failed during the first start.
		return disk.IgnoreMissing(err)
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	p, err := loader.LoadBytes(data)
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	format, owner := p.GetInt(formatKey, 0), p.GetString("node.id", "")
	d.meta.clusterID = p.GetString("cluster.id", "")
	f.clusterID = cmp.Or(f.clusterID, d.meta.clusterID)
	d.meta.directoryID, err = decodeID(p.GetString("directory.id", ""))
	switch {
	case format > formatVersion || p.GetInt("version", 0) > metaVersion:
		return fmt.Errorf("%s is of a newer format than this minikafka reads (version=%d, %s=%d); "+
			"upgrade minikafka or choose an empty log.dirs", path, metaVersion, formatKey, formatVersion)
	case format < 1:
		return fmt.Errorf("%s has no %s, so Apache Kafka wrote it; minikafka cannot read Kafka's cluster metadata, "+
			"so choose an empty log.dirs", path, formatKey)
	case owner != strconv.Itoa(int(f.nodeID)):
		return fmt.Errorf("node.id is %d, but %s belongs to node %s; set node.id=%[3]s or choose an empty log.dirs",
			f.nodeID, d.path, owner)
	case err != nil:
		return fmt.Errorf("%s is damaged: directory.id: %w", path, err)
	case d.meta.clusterID != "":
		return d.checkCluster(f.clusterID)
	}
	return nil
}

func (d *folder) checkCluster(id string) error {
	if d.meta.clusterID != "" && d.meta.clusterID != id {
		return fmt.Errorf("%s belongs to cluster %s, not to cluster %s; choose an empty log.dirs",
			d.path, d.meta.clusterID, id)
	}
	return nil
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
	return nil
}

// format gives a new folder its identity. That needs no sync until the node has joined a cluster.
func (f *Folders) format(d *folder) error {
	if d.meta.directoryID != [16]byte{} {
		return nil
	}
	d.meta.directoryID = randomID()
	return disk.WriteFile(f.fs, filepath.Join(d.path, metaFile), f.encodeMeta(d.meta))
}

func (f *Folders) encodeMeta(m meta) []byte {
	out := fmt.Appendf(nil, "version=%d\n%s=%d\nnode.id=%d\ndirectory.id=%s\n",
		metaVersion, formatKey, formatVersion, f.nodeID, encodeID(m.directoryID))
	if m.clusterID != "" {
		p := properties.NewProperties()
		p.DisableExpansion, p.WriteSeparator = true, "="
		p.MustSet("cluster.id", m.clusterID)
		text := bytes.NewBuffer(out)
		_, _ = p.Write(text, properties.UTF8) // A buffer takes everything.
		return text.Bytes()
	}
	return out
}

// Dirs lists the folders' full paths.
func (f *Folders) Dirs() []string {
	paths := make([]string, len(f.all))
	for i, d := range f.all {
		paths[i] = d.path
	}
	return paths
}

// DirectoryID is the random id that the first folder got when it was new. A node that comes back with another has
// lost its data.
func (f *Folders) DirectoryID() [16]byte { return f.all[0].meta.directoryID }

// ClusterID is the cluster that the folders belong to, or empty if they have joined none.
func (f *Folders) ClusterID() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.clusterID
}

// SetClusterID durably makes the folders part of a cluster. It refuses if they are part of another.
func (f *Folders) SetClusterID(id string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, d := range f.all {
		if err := d.checkCluster(id); err != nil {
			return err
		}
	}
	for _, d := range f.all {
		if d.meta.clusterID == id {
			continue
		}
		if err := d.replace(metaFile, f.encodeMeta(meta{d.meta.directoryID, id})); err != nil {
			return err
		}
		if err := f.fs.SyncDir(d.path); err != nil {
			return err
		}
		d.meta.clusterID = id
	}
	f.clusterID = id
	return nil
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

func randomID() (id [16]byte) {
	_, _ = rand.Read(id[:]) // It never fails.
	return id
}

// encodeID prints an id as Kafka does.
func encodeID(id [16]byte) string { return base64.RawURLEncoding.EncodeToString(id[:]) }

func decodeID(text string) (id [16]byte, _ error) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) != len(id) {
		return id, fmt.Errorf("%q is not an id", text)
	}
	return [16]byte(raw), nil
}
