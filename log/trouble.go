package log

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

// probeFile is written and removed again, to learn whether a folder still takes writes.
const probeFile = "minikafka-probe"

// Trouble delivers a value after any log has gone offline or lost records. It has one reader.
func (s *Store) Trouble() <-chan struct{} { return s.trouble }

func (s *Store) announceTrouble() {
	select {
	case s.trouble <- struct{}{}:
	default:
	}
}

// Offline is why the log serves nothing until the broker restarts, or nil.
func (l *Log) Offline() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if errors.Is(l.failure, ErrStorage) {
		return l.failure
	}
	return nil
}

// FirstHole is the first offset that the log has lost to a missing or damaged file, or record.NoOffset.
func (l *Log) FirstHole() record.Offset {
	if hole := l.firstHole.Load(); hole != nil {
		return *hole
	}
	return record.NoOffset
}

// AcceptHoles makes FirstHole forget the losses so far.
func (l *Log) AcceptHoles() { l.firstHole.Store(nil) }

// SkipLostEnd is for a log that has lost its last records since a clean stop, and has no replica to copy them from. It
// steps over their offsets, because a consumer that has passed those would miss any new records there.
func (l *Log) SkipLostEnd() error {
	l.writeMu.Lock()
	end, stoppedAt := l.end, l.stoppedAt
	l.stoppedAt = 0
	l.writeMu.Unlock()
	if end >= stoppedAt {
		return nil
	}
	last, err := placeholder(stoppedAt-1, max(l.EpochAt(end-1), 0), l.store.clock.Now().UnixMilli())
	if err != nil {
		return err
	}
	return l.AppendReplicated(last)
}

// noteHole records a loss. The caller holds writeMu, or is loading the log.
func (l *Log) noteHole(from record.Offset) {
	if first := l.FirstHole(); first == record.NoOffset || from < first {
		l.firstHole.Store(&from)
	}
	l.store.announceTrouble()
}

// CheckDisk looks into an error that a write returned. If the data folder takes no writes, all its logs go offline.
// If only the log's own folder takes none, this log does.
func (l *Log) CheckDisk(writeErr error) {
	if !errors.Is(writeErr, ErrStorage) || errors.Is(writeErr, ErrFull) || l.home().failure.Load() != nil {
		return
	}
	if err := probe(l.fs(), l.Dir()); isLasting(err) {
		l.store.failFolder(l.home(), err)
		return
	}
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if err := disk.IgnoreMissing(probe(l.fs(), l.path)); isLasting(err) {
		_ = l.fail(err) // The caller has an error already.
	}
}

func probe(fsys disk.FS, dir string) error {
	path := filepath.Join(dir, probeFile)
	if err := disk.WriteFile(fsys, path, []byte{0}); err != nil {
		_ = fsys.Remove(path)
		return err
	}
	return disk.IgnoreMissing(fsys.Remove(path)) // Another log may be probing too.
}

func isLasting(err error) bool {
	return err != nil && !disk.IsFull(err) && !disk.IsOutOfDescriptors(err)
}

// checkFolders notices a data folder that was removed, replaced or locked away while others are left. Its open files
// would go on taking writes that nobody can read again.
func (s *Store) checkFolders() {
	for _, f := range s.folders.all {
		if len(s.folders.all) == 1 || f.failure.Load() != nil {
			continue
		}
		// With the dot, this fails unless the name is a folder that may be entered.
		if _, err := s.fs.Stat(f.path + string(filepath.Separator) + "."); isLasting(err) {
			s.failFolder(f, err)
		}
	}
}

// failFolder takes a folder's logs offline, and keeps new ones out of it. The caller must not hold a log's lock.
func (s *Store) failFolder(f *folder, cause error) {
	failure := fmt.Errorf("%w: the data folder %s is offline until the broker restarts: %w", ErrStorage, f.path, cause)
	if !f.failure.CompareAndSwap(nil, &failure) {
		return
	}
	s.logger.Error("a data folder has failed; its partitions are offline on this broker, and other replicas take over; "+
		"repair it or take it out of log.dirs, and restart the broker", "folder", f.path, "error", cause)
	for _, l := range s.Logs() {
		l.writeMu.Lock()
		l.mu.Lock()
		if l.folder == f && l.failure == nil {
			l.failure = failure
		}
		l.mu.Unlock()
		l.writeMu.Unlock()
	}
	s.announceTrouble()
}

// FolderFailure is why one of the data folders is offline, or nil.
func (s *Store) FolderFailure(dir string) error {
	if f := s.folderAt(dir); f != nil && f.failure.Load() != nil {
		return *f.failure.Load()
	}
	return nil
}

// folderAt is the entry of log.dirs with that full path, or nil.
func (s *Store) folderAt(dir string) *folder {
	for _, f := range s.folders.all {
		if f.path == filepath.Clean(dir) {
			return f
		}
	}
	return nil
}

// emptiestFolder is where a new log goes: the working folder with the fewest logs. The caller holds s.mu.
func (s *Store) emptiestFolder() *folder {
	best := s.folders.all[0]
	for _, f := range s.folders.all {
		if f.failure.Load() == nil && (best.failure.Load() != nil || s.counts[f] < s.counts[best]) {
			best = f
		}
	}
	return best
}
