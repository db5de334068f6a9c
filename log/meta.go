package log

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/magiconair/properties"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/textfile"
)

const (
	metaFile = "meta.properties"

	// metaVersion is that of Kafka's keys in meta.properties, and formatVersion the newest of everything in the folder.
	// A folder stays at version 1 until it holds something that needs more.
	metaVersion   = 1
	formatVersion = 2
	formatKey     = "minikafka.format.version"
	checksumKey   = "minikafka.checksum"
	siblingsKey   = "minikafka.directory.ids"
)

// meta is what meta.properties says of a folder, beyond what is checked. It is zero for a new folder.
type meta struct {
	directoryID [16]byte
	clusterID   string
	siblings    string // The directory ids of all the node's folders, oldest first, if it has several.
	format      int
}

func (m meta) checksum(nodeID string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Appendln(nil, nodeID, m.directoryID, m.clusterID, m.siblings)))
}

// accident is something that happened to the folders while the node was stopped.
type accident struct {
	text        string
	dataMissing bool
}

func (f *Folders) readMeta(d *folder) error {
	path := filepath.Join(d.path, metaFile)
	data, err := disk.ReadFile(f.fs, path)
	if err != nil || len(data) == 0 { // It is empty if the power failed during the first start.
		return disk.IgnoreMissing(err)
	}
	damaged := func(cause error) error {
		return fmt.Errorf("%s is damaged: %w; restore it, or remove it and the next start writes a new one", path, cause)
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	p, err := loader.LoadReader(textfile.Reader(bytes.NewReader(data)))
	if err != nil {
		return damaged(err)
	}
	text := func(key string) string { return strings.TrimSpace(p.GetString(key, "")) }
	format, _ := strconv.Atoi(text(formatKey))
	d.meta.format = format
	nodeID, owner, checksum := strconv.Itoa(int(f.nodeID)), text("node.id"), text(checksumKey)
	d.meta.clusterID, d.meta.siblings = text("cluster.id"), text(siblingsKey)
	f.clusterID = cmp.Or(f.clusterID, d.meta.clusterID)
	d.meta.directoryID, err = decodeID(text("directory.id"))
	switch {
	case format > formatVersion || p.GetInt("version", 0) > metaVersion:
		return fmt.Errorf("%s is of a newer format than this minikafka reads (version=%d, %s=%d); "+
			"upgrade minikafka or choose an empty log.dirs", path, metaVersion, formatKey, formatVersion)
	case format < 1 && !bytes.Contains(data, []byte("minikafka.")):
		return fmt.Errorf("%s has no %s, so Apache Kafka wrote it; minikafka cannot read Kafka's cluster metadata. "+
			"Choose an empty log.dirs, or copy the records into one with: minikafka import %s --data NEW",
			path, formatKey, d.path)
	case format < 1 || owner == "":
		return damaged(fmt.Errorf("it lacks %s or node.id", formatKey))
	case owner != nodeID && checksum != d.meta.checksum(nodeID): // If that fits, it is node.id that is damaged.
		return fmt.Errorf("node.id is %d, but %s belongs to node %s, as its %s says; set node.id=%[3]s or choose an empty "+
			"log.dirs. To read its records apart from its cluster, run: minikafka import %[2]s --data NEW",
			f.nodeID, d.path, owner, metaFile)
	case err != nil:
		return damaged(fmt.Errorf("directory.id: %w", err))
	case checksum != "" && checksum != d.meta.checksum(owner):
		return damaged(fmt.Errorf("its values do not match its %s, a line to remove if you edit them", checksumKey))
	}
	return d.checkCluster(f.clusterID)
}

func (d *folder) checkCluster(id string) error {
	if d.meta.clusterID != "" && d.meta.clusterID != id {
		return fmt.Errorf("%s belongs to cluster %s, not to cluster %s, as its %s says; choose an empty log.dirs",
			d.path, d.meta.clusterID, id, metaFile)
	}
	return nil
}

// format gives a new folder its identity, which Label or SetClusterID then writes.
func (f *Folders) format(d *folder) error {
	if d.meta.directoryID != [16]byte{} {
		return nil
	}
	path := filepath.Join(d.path, metaFile)
	if d.findRecords() != "" {
		f.accidents = append(f.accidents, accident{text: path + " was missing or empty, so the folder has a new one"})
	}
	d.meta.directoryID, d.meta.format = randomID(), 1
	d.unlabelled = true
	return nil
}

// Label marks the new folders as this node's, for one that may not call SetClusterID soon. That needs no sync until the
// node has joined a cluster.
func (f *Folders) Label() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, d := range f.all {
		if !d.unlabelled {
			continue
		}
		if err := disk.WriteFile(f.fs, filepath.Join(d.path, metaFile), f.encodeMeta(d.meta)); err != nil {
			return err
		}
		d.unlabelled = false
	}
	return nil
}

// orderFolders puts the folders in the order in which the node got them, whatever order log.dirs has, and notices
// those that it had and has no more.
func (f *Folders) orderFolders() {
	var known, fresh []string
	for _, d := range f.all {
		known = append(known, strings.FieldsFunc(d.meta.siblings, func(r rune) bool { return r == ',' })...)
	}
	present := map[string][16]byte{}
	for _, d := range f.all {
		id := encodeID(d.meta.directoryID)
		present[id] = d.meta.directoryID
		if d.meta.clusterID == "" {
			fresh = append(fresh, id)
		} else {
			known = append(known, id)
		}
	}
	all := slices.Concat(known, fresh)
	for i, text := range all {
		switch id, found := present[text]; {
		case slices.Contains(all[:i], text):
		case found:
			f.ids = append(f.ids, id)
		default:
			f.accidents = append(f.accidents, accident{dataMissing: true, text: fmt.Sprintf(
				"the data folder with directory.id=%s is gone: it was emptied, or is no longer in log.dirs. Any records in it "+
					"are lost to this node. If it still exists, stop and put it back in log.dirs before more is written", text)})
		}
	}
}

// reportFolders passes on what OpenFolders found amiss.
func (s *Store) reportFolders() {
	s.folders.mu.Lock()
	defer s.folders.mu.Unlock()
	for _, a := range s.folders.accidents {
		s.logger.Warn(a.text)
		if a.dataMissing {
			s.dataMissing.Store(true)
		}
	}
	s.folders.accidents = nil
}

// encodeMeta puts the checksum before what it covers, so that a file that was cut short does not pass for an old one.
func (f *Folders) encodeMeta(m meta) []byte {
	nodeID := strconv.Itoa(int(f.nodeID))
	out := fmt.Appendf(nil, "version=%d\n%s=%d\n%s=%s\nnode.id=%s\ndirectory.id=%s\n",
		metaVersion, formatKey, m.format, checksumKey, m.checksum(nodeID), nodeID, encodeID(m.directoryID))
	if m.siblings != "" {
		out = fmt.Appendf(out, "%s=%s\n", siblingsKey, m.siblings)
	}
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

// DirectoryID is the random id that the node's oldest folder got when it was new. A node that comes back with another
// has lost its data.
func (f *Folders) DirectoryID() [16]byte { return f.ids[0] }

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
	var siblings []string
	for _, id := range f.ids {
		if len(f.ids) > 1 {
			siblings = append(siblings, encodeID(id))
		}
	}
	for _, d := range f.all {
		if err := f.writeMeta(d, meta{d.meta.directoryID, id, strings.Join(siblings, ","), d.meta.format}); err != nil {
			return err
		}
	}
	f.clusterID = id
	return nil
}

// RaiseFormat durably marks the folders as holding something of a format version, so that an older minikafka refuses
// them before it changes anything.
func (f *Folders) RaiseFormat(version int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var errs []error
	for _, d := range f.all {
		m := d.meta
		m.format = max(m.format, version)
		errs = append(errs, f.writeMeta(d, m))
	}
	return errors.Join(errs...)
}

// The caller of writeMeta holds mu.
func (f *Folders) writeMeta(d *folder, m meta) error {
	if d.meta == m {
		return nil
	}
	if err := d.replace(metaFile, f.encodeMeta(m)); err != nil {
		return err
	}
	if err := f.fs.SyncDir(d.path); err != nil {
		return err
	}
	d.meta, d.unlabelled = m, false
	return nil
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
