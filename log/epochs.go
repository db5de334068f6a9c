package log

import (
	"path/filepath"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

const epochFile = "leader-epoch-checkpoint"

// BeginEpoch notes that this replica leads from the log's end on, and returns the offset at which the epoch began.
// It touches no file: an epoch matters after a restart only if it has records, and the first of them saves it.
func (l *Log) BeginEpoch(epoch record.LeaderEpoch) record.Offset {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.epochs.Assign(epoch, l.end)
	_, start := l.epochs.Latest()
	return start
}

// LatestEpoch is the newest leader epoch that the log knows, or record.NoLeaderEpoch.
func (l *Log) LatestEpoch() record.LeaderEpoch {
	l.mu.Lock()
	defer l.mu.Unlock()
	epoch, _ := l.epochs.Latest()
	return epoch
}

// EpochAt is the leader epoch of an offset, or record.NoLeaderEpoch.
func (l *Log) EpochAt(offset record.Offset) record.LeaderEpoch {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.epochs.At(offset)
}

// EndOfEpoch returns the newest known epoch that is not above the given one, and the offset at which it ends.
// Both are -1 for an epoch that is newer than all that the log knows.
func (l *Log) EndOfEpoch(epoch record.LeaderEpoch) (record.LeaderEpoch, record.Offset) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.epochs.End(epoch, l.end)
}

// saveEpochs writes the epochs if they have changed. The caller holds writeMu.
func (l *Log) saveEpochs() error {
	l.mu.Lock()
	if !l.epochs.Changed || l.active() == nil {
		l.mu.Unlock()
		return nil
	}
	data := l.epochs.Encode()
	l.epochs.Changed = false
	l.mu.Unlock()

	path := filepath.Join(l.path, epochFile)
	l.unsynced.add(path)
	err := disk.WriteFile(l.fs(), path, data)
	if err != nil {
		l.mu.Lock()
		l.epochs.Changed = true
		l.mu.Unlock()
	}
	return err
}
