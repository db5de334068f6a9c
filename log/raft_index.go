package log

import (
	"fmt"
	"path/filepath"

	"github.com/minikafka/minikafka/internal/disk"
)

// raftIndexFile holds the index of the last Raft entry that the node's voter has applied. It says it twice, so that
// damage shows.
const raftIndexFile = "minikafka-raft-index"

// RaftIndex is the highest index that any folder has noted, or 0. A Raft log that ends before it is an older copy.
func (f *Folders) RaftIndex() (highest uint64) {
	for _, d := range f.all {
		var index, again uint64
		data, _ := disk.ReadFile(f.fs, filepath.Join(d.path, raftIndexFile))
		if _, err := fmt.Sscan(string(data), &index, &again); err == nil && index == again {
			highest = max(highest, index)
		}
	}
	return highest
}

// NoteRaftIndex does not sync, and ignores a failure. A note that is behind only lets an older copy go unnoticed.
func (f *Folders) NoteRaftIndex(index uint64) {
	for _, d := range f.all {
		_ = disk.WriteFile(f.fs, filepath.Join(d.path, raftIndexFile), fmt.Appendln(nil, index, index))
	}
}
