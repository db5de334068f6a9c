package log

import (
	"encoding/hex"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
)

const trashSuffix = "-delete"

// trash is the folder of a deleted log, renamed and not yet removed.
type trash struct {
	path      string
	sizeBytes int64
}

// isTrash is strict, because whatever it matches is removed.
func isTrash(name string) bool {
	rest, ok := strings.CutSuffix(name, trashSuffix)
	unique := strings.TrimPrefix(filepath.Ext(rest), ".")
	return ok && len(unique) == 32 && strings.Trim(unique, "0123456789abcdef") == ""
}

// Delete closes a log and renames its folder, which is then removed in the background. If the rename fails, as it
// does on Windows while a fetch has a segment open, that is tried again in the background too.
func (s *Store) Delete(l *Log) error {
	s.lifecycleMu.Lock()
	defer s.lifecycleMu.Unlock()
	return storageError(s.delete(l))
}

func (s *Store) delete(l *Log) error {
	if s.stopping.Err() != nil {
		return ErrClosed
	}
	if s.Find(l.id.Topic, l.id.Partition) != l {
		return nil
	}
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.stop()
	s.undeleted[l] = struct{}{}
	stats := l.Stats()
	folder := trash{l.trashPath(), stats.SizeBytes + stats.AwaitingUnlinkBytes}
	err := l.moveFolder(folder.path)
	if disk.IgnoreMissing(err) != nil {
		s.alarms.undeleted.setIn(time.Second)
		return err
	}
	delete(s.undeleted, l)
	s.forget(l)
	if err == nil || folder.sizeBytes > 0 {
		s.discard(folder)
	}
	return nil
}

// moveFolder renames the folder of a stopped log. The caller holds writeMu.
func (l *Log) moveFolder(to string) error {
	if !l.hasFolder {
		return fs.ErrNotExist
	}
	return l.folder.rename(l.path, to)
}

func (s *Store) forget(l *Log) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.logs, l.id.partition())
	s.sorted = nil
	s.counts[l.folder]--
}

// trashPath is a new name for the log's folder, under which it is to be removed.
func (l *Log) trashPath() string { return filepath.Join(l.folder.path, trashName(l.name())) }

func trashName(name string) string {
	const maxNameBytes = 200 // With the suffixes, it must fit in the 255 bytes of a file name.
	unique := randomID()
	return fmt.Sprintf("%.*s.%s%s", maxNameBytes, name, hex.EncodeToString(unique[:]), trashSuffix)
}

func (s *Store) retryDeletions() {
	s.lifecycleMu.Lock()
	defer s.lifecycleMu.Unlock()
	for l := range s.undeleted {
		_ = s.delete(l) // The first failure was reported, and each sets the alarm again.
	}
}

func (s *Store) emptyTrash() {
	s.trashMu.Lock()
	defer s.trashMu.Unlock()
	s.mu.Lock()
	folders := s.trash
	s.trash = nil
	s.mu.Unlock()
	if len(folders) == 0 {
		return
	}
	s.checkpointQuietly(allMarks...) // Or the next start would take their entries for logs that were lost.
	for _, t := range folders {
		if err := s.fs.RemoveAll(t.path); err != nil {
			s.logger.Warn("cannot remove the folder of a deleted partition; the next start tries again", "error", err)
		}
		s.usedBytes.Add(-t.sizeBytes)
	}
}

func (s *Store) discard(folders ...trash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trash = append(s.trash, folders...)
	if len(s.trash) > 0 {
		s.alarms.trash.setIn(0)
	}
}
