package replication

import (
	"errors"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/replication/internal/quorum"
)

// raftFolder holds the voter's files, inside metadata.log.dir.
const raftFolder = "__cluster_metadata-raft"

// RaftStorage is a voter's Raft log. It outlives the voter, so that a test can restart one on it.
type RaftStorage struct{ storage *quorum.Storage }

// MemoryRaftStorage keeps the log in memory.
func MemoryRaftStorage() *RaftStorage { return &RaftStorage{quorum.MemoryStorage()} }

// Copy returns a copy in memory, which a test can put back later.
func (s *RaftStorage) Copy() (*RaftStorage, error) {
	copied, err := s.storage.Copy()
	return &RaftStorage{copied}, err
}

// Close releases the files.
func (s *RaftStorage) Close() error { return s.storage.Close() }

// OpenNodeRaftStorage finds a node's log and opens it. It refuses, and changes nothing, if the log is damaged, was made
// for other voters, or is a sole voter's and is missing while the folders hold records.
func OpenNodeRaftStorage(fsys disk.FS, c *config.Broker, folders *log.Folders, l *slog.Logger) (*RaftStorage, error) {
	parent := c.MetadataLogDir
	if !c.IsSet("metadata.log.dir") { // It began in the first of log.dirs, and another may have been put first since.
		if i := slices.IndexFunc(c.LogDirs, func(dir string) bool {
			info, _ := fsys.Stat(filepath.Join(dir, raftFolder, quorum.LogFile))
			return info.SizeBytes > 0
		}); i >= 0 {
			parent = c.LogDirs[i]
		}
	}
	folder := quorum.Folder{Dir: filepath.Join(parent, raftFolder), Records: recordsIn(folders), Logger: l}
	for _, v := range c.Voters {
		folder.Voters = append(folder.Voters, v.ID)
	}
	_, missing := fsys.Stat(folder.Dir)
	storage, err := folder.Open()
	if err != nil {
		return nil, err
	}
	if missing != nil {
		if err := errors.Join(fsys.SyncDir(folder.Dir), fsys.SyncDir(parent)); err != nil {
			return nil, errors.Join(err, storage.Close())
		}
	}
	return &RaftStorage{storage}, nil
}

func recordsIn(folders *log.Folders) quorum.Records {
	return quorum.Records{Dirs: folders.Dirs(), Find: folders.FindRecords}
}

// ReadMetadata returns what the Raft log in a stopped node's data folder says, and changes nothing.
func ReadMetadata(dataDir string) (*metadata.Image, error) {
	return quorum.ReadImage(filepath.Join(dataDir, raftFolder))
}

// WriteMetadata gives a new data folder the Raft log of a cluster of one node, which begins with a change.
func WriteMetadata(dataDir string, nodeID int32, first metadata.Change) error {
	dir := filepath.Join(dataDir, raftFolder)
	storage, err := quorum.OpenStorage(dir)
	if err != nil {
		return err
	}
	return errors.Join(storage.Seed(nodeID, first), storage.Close(), disk.OS{}.SyncDir(dir), disk.OS{}.SyncDir(dataDir))
}
