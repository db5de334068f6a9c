package nodes

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/replication"
)

// clusterFile marks a folder that holds several nodes, each in node-ID/.
const clusterFile = "minikafka-cluster.json"

// metaFile marks the folder of one node.
const metaFile = "meta.properties"

type clusterMark struct {
	Brokers int `json:"brokers"`
}

// folder is where the nodes of this process keep their data.
type folder struct {
	dirs      []string // Absolute.
	fs        disk.FS
	ephemeral bool
}

// TemporaryFolder gives the settings that an ephemeral cluster must have. They name a folder that does not exist yet.
func TemporaryFolder() (map[string]string, error) {
	dir, err := filepath.Abs(filepath.Join(os.TempDir(), "minikafka-"+rand.Text()[:10]))
	return map[string]string{"log.dirs": dir, "metadata.log.dir": dir}, err
}

// openFolder chooses the folder for a number of brokers, and returns a configuration that names it.
func openFolder(o Options) (f *folder, _ *config.Static, err error) {
	base, brokers, ephemeral := o.Config, o.Brokers, o.Ephemeral
	f = &folder{fs: cmp.Or[disk.FS](o.FS, disk.OS{SkipSyncs: ephemeral}), ephemeral: ephemeral}
	settings := base.Broker()
	var dir string
	switch {
	case ephemeral:
		if err := os.Mkdir(settings.MetadataLogDir, 0o700); err != nil { // Close removes it, so it must be new.
			return nil, nil, err
		}
		f.dirs = []string{settings.MetadataLogDir}
		return f, base, nil
	case brokers > 1 && !settings.IsSet("log.dirs") && !settings.IsSet("log.dir"):
		// Each count has a default of its own, so that a restart with another count just works.
		dir = fmt.Sprintf("%s-%d", settings.LogDirs[0], brokers)
		if base, err = base.With("--brokers", map[string]string{"log.dirs": dir}); err != nil {
			return nil, nil, err
		}
	}
	if err := checkNotMisnamed(slices.Concat(settings.LogDirs, []string{settings.MetadataLogDir})...); err != nil {
		return nil, nil, err
	}
	for _, dir := range base.Broker().LogDirs {
		if dir, err = filepath.Abs(dir); err != nil {
			return nil, nil, err
		}
		f.dirs = append(f.dirs, dir)
	}
	if len(settings.Voters) <= 1 {
		if err := f.checkNotOneOfMany(); err != nil {
			return nil, nil, err
		}
	}
	return f, base, f.claim(brokers)
}

func (f *folder) String() string { return strings.Join(f.dirs, ", ") }

// claim refuses a folder that was made for another number of brokers, and marks a new one.
func (f *folder) claim(brokers int) error {
	var mark clusterMark
	if err := f.load(clusterFile, &mark); err != nil {
		return err
	}
	witness, marked := f.find(clusterFile)
	if path, found := f.find(metaFile); found {
		witness, mark.Brokers = path, 1
	}
	if mark.Brokers == 0 { // The file may be lost, and then the nodes' own folders tell.
		nodes, _ := fs.Glob(os.DirFS(f.dirs[0]), "node-*/"+metaFile)
		witness, marked, mark.Brokers = "its node-N folders", false, len(nodes)
	}
	if mark.Brokers != 0 && mark.Brokers != brokers {
		return fmt.Errorf("%s was made for --brokers %d, not %d, going by %s; start with --brokers %[2]d, "+
			"or choose another folder with --data", f, mark.Brokers, brokers, witness)
	}
	if !marked && brokers > 1 {
		path, _ := f.find(clusterFile)
		return f.replace(path, fmt.Appendf(nil, `{"brokers":%d}`, brokers))
	}
	return nil
}

// checkNotOneOfMany refuses to start one node-ID/ of a cluster as a cluster by itself.
func (f *folder) checkNotOneOfMany() error {
	for _, dir := range f.dirs {
		var mark clusterMark
		parent := folder{dirs: []string{filepath.Dir(dir)}, fs: f.fs}
		if strings.HasPrefix(filepath.Base(dir), "node-") && parent.load(clusterFile, &mark) == nil && mark.Brokers > 1 {
			return fmt.Errorf("%s is one node of a cluster of %d, and cannot start without the Raft log of the other voters. "+
				"Start them all with --data %s --brokers %[2]d, or copy this node's records into a new data folder with: "+
				"minikafka import %[1]s --data NEW", dir, mark.Brokers, parent.dirs[0])
		}
	}
	return nil
}

// find looks for a file in each of the folders, since log.dirs may have been reordered. A new one goes in the first.
func (f *folder) find(name string) (path string, found bool) {
	for _, dir := range f.dirs {
		if _, err := f.fs.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name), true
		}
	}
	return filepath.Join(f.dirs[0], name), false
}

// raftStorage is nil if a node should keep its Raft log in its folder.
func (s *Set) raftStorage(node int32) *replication.RaftStorage {
	if s.options.Raft != nil {
		return s.options.Raft[node]
	}
	if s.folder.ephemeral {
		return replication.MemoryRaftStorage()
	}
	return nil
}

func (f *folder) close() error {
	if f.ephemeral {
		return f.fs.RemoveAll(f.dirs[0])
	}
	return nil
}

// Folder names where the data is, and says whether it is kept after Close.
func (s *Set) Folder() (path string, kept bool) { return s.folder.String(), !s.folder.ephemeral }

// Dirs are the parts of Folder.
func (s *Set) Dirs() []string { return slices.Clone(s.folder.dirs) }
