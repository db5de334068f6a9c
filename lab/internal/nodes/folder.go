package nodes

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/replication"
)

// clusterFile marks a folder that holds several nodes, each in node-ID/.
const clusterFile = "minikafka-cluster.json"

type clusterMark struct {
	Brokers int `json:"brokers"`
}

// folder is where the nodes of this process keep their data.
type folder struct {
	dirs      []string // Absolute.
	fs        disk.FS
	ephemeral bool
}

// openFolder chooses the folder for a number of brokers, and returns a configuration that names it.
func openFolder(base *config.Static, brokers int, ephemeral bool) (f *folder, _ *config.Static, err error) {
	f = &folder{fs: disk.OS{SkipSyncs: ephemeral}, ephemeral: ephemeral}
	settings := base.Broker()
	var dir string
	switch {
	case ephemeral:
		if dir, err = os.MkdirTemp("", "minikafka-"); err != nil {
			return nil, nil, err
		}
		f.dirs = []string{dir}
		base, err = base.With("--ephemeral", map[string]string{"log.dirs": dir, "metadata.log.dir": dir})
		return f, base, err
	case brokers > 1 && !settings.IsSet("log.dirs") && !settings.IsSet("log.dir"):
		// Each count has a default of its own, so that a restart with another count just works.
		dir = fmt.Sprintf("%s-%d", settings.LogDirs[0], brokers)
		if base, err = base.With("--brokers", map[string]string{"log.dirs": dir}); err != nil {
			return nil, nil, err
		}
	}
	for _, dir := range base.Broker().LogDirs {
		if dir, err = filepath.Abs(dir); err != nil {
			return nil, nil, err
		}
		f.dirs = append(f.dirs, dir)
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
	if _, err := f.fs.Stat(filepath.Join(f.dirs[0], "meta.properties")); err == nil {
		mark.Brokers = 1
	}
	if mark.Brokers == 0 && brokers > 1 {
		return f.save(clusterFile, &clusterMark{brokers})
	}
	if mark.Brokers != 0 && mark.Brokers != brokers {
		return fmt.Errorf("%s was made for --brokers %d, not %d; start with --brokers %d, "+
			"or choose another folder with --data", f.dirs[0], mark.Brokers, brokers, mark.Brokers)
	}
	return nil
}

// load reads one of the lab's JSON files into what v points at, and leaves that alone if there is none.
func (f *folder) load(name string, v any) error {
	path := filepath.Join(f.dirs[0], name)
	text, err := disk.ReadFile(f.fs, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, v); err != nil {
		return fmt.Errorf("%s is damaged; restore or remove it: %w", path, err)
	}
	return nil
}

func (f *folder) save(name string, v any) error {
	text, err := json.Marshal(v)
	if err == nil {
		err = f.fs.MkdirAll(f.dirs[0])
	}
	if err == nil {
		err = disk.ReplaceFile(f.fs, filepath.Join(f.dirs[0], name), text)
	}
	if err != nil {
		return err
	}
	return f.fs.SyncDir(f.dirs[0])
}

// raftStorage is nil if a node should keep its Raft log in its folder.
func (f *folder) raftStorage() *replication.RaftStorage {
	if f.ephemeral {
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
