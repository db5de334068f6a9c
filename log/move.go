package log

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/quota"
	"github.com/minikafka/minikafka/log/internal/handle"
)

// A log moves to another data folder in these steps, each of them synced:
//
//  1. Its segments are copied into minikafka-moving/ of the new folder, while it goes on serving.
//  2. Writes wait. The last bytes and the small files are copied, and the copy is renamed into minikafka-moved/.
//  3. The old folder is renamed to be deleted. A crash before this undoes the move, and one after it finishes it.
//  4. The copy is renamed to its place, and writes go on.
const (
	movingFolder = "minikafka-moving"
	movedFolder  = "minikafka-moved"

	// Writes wait once a round of copying has found less than lastRoundBytes, or after maxCopyRounds.
	lastRoundBytes = 1 << 20
	maxCopyRounds  = 16
)

// move is one log on its way to another folder.
type move struct {
	log *Log
	to  *folder

	copiedBytes int64 // The log's mu guards it.

	copied      map[*handle.Handle]int64 // How many bytes of each segment the copy has.
	truncations int64
	allowance   quota.Bucket
	finishing   bool
}

// Move starts to move a log to another of the data folders, and returns at once. It replaces a move that is under
// way, so naming the folder that the log is in cancels that. A move does not go on after a restart.
func (s *Store) Move(l *Log, dir string) error {
	to := s.folderAt(dir)
	if to == nil {
		return fmt.Errorf("%s is not one of the data folders %v", dir, s.folders.Dirs())
	}
	if err := s.FolderFailure(dir); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.failure != nil:
		return l.failure
	case l.move == nil || l.move.to != to:
		l.move = &move{log: l, to: to}
		s.alarms.moves.setIn(0)
	}
	return nil
}

// Moving returns the folder that the log is being moved to and the bytes copied so far. dir is empty if it is not.
func (l *Log) Moving() (dir string, copiedBytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.move == nil || l.move.to == l.folder {
		return "", 0
	}
	return l.move.to.path, l.move.copiedBytes
}

// home is the data folder that holds the log, for callers that hold none of its locks.
func (l *Log) home() *folder {
	l.pathMu.RLock()
	defer l.pathMu.RUnlock()
	return l.folder
}

// runMoves makes the moves that were asked for, one at a time.
func (s *Store) runMoves() {
	for _, l := range s.Logs() {
		l.mu.Lock()
		m := l.move
		l.mu.Unlock()
		if m == nil {
			continue
		}
		if err := m.run(s.stopping); err != nil && m.check(s.stopping) == nil {
			l.logger().Error("cannot move the partition, so it stays where it is", "to", m.to.path, "error", err)
		}
		l.mu.Lock()
		if l.move == m {
			l.move = nil
		}
		l.mu.Unlock()
	}
}

// check fails once the move has been replaced, or the log or the store has closed.
func (m *move) check(ctx context.Context) error {
	m.log.mu.Lock()
	defer m.log.mu.Unlock()
	if m.log.move != m {
		return context.Canceled
	}
	return errors.Join(ctx.Err(), m.log.failure)
}

func (m *move) pathIn(stage string) string { return filepath.Join(m.to.path, stage, m.log.name()) }

func (m *move) run(ctx context.Context) (err error) {
	l, fsys := m.log, m.log.fs()
	if l.home() == m.to {
		return nil
	}
	defer func() { err = errors.Join(err, fsys.RemoveAll(filepath.Join(m.to.path, movingFolder))) }()
	if err := errors.Join(fsys.RemoveAll(m.pathIn(movingFolder)), fsys.MkdirAll(m.pathIn(movingFolder))); err != nil {
		return err
	}
	for range maxCopyRounds {
		// A segment may be deleted, compacted or truncated under the copy. The next round makes up for that.
		if sizeBytes, err := m.copySegments(ctx); err == nil && sizeBytes < lastRoundBytes {
			break
		}
	}
	m.finishing = true
	return l.store.withCleanerLock(ctx, m.finish)
}

// copySegments copies what the segments have gained since the last call, and returns how much that was.
func (m *move) copySegments(ctx context.Context) (sizeBytes int64, _ error) {
	if truncations := m.log.truncations.Load(); m.copied == nil || truncations != m.truncations {
		m.copied, m.truncations = map[*handle.Handle]int64{}, truncations
	}
	var totalBytes int64
	for _, s := range m.log.snapshot().segments {
		if done, begun := m.copied[s.file]; !begun || done < s.sizeBytes {
			if err := m.copySegment(ctx, &s, done); err != nil {
				return 0, err
			}
			m.copied[s.file], sizeBytes = s.sizeBytes, sizeBytes+s.sizeBytes-done
		}
		totalBytes += s.sizeBytes
		m.log.mu.Lock()
		m.copiedBytes = totalBytes
		m.log.mu.Unlock()
	}
	return sizeBytes, nil
}

func (m *move) copySegment(ctx context.Context, s *segment, fromByte int64) error {
	source, err := s.file.Acquire()
	if err != nil {
		return err
	}
	defer s.file.Release()
	return m.copyBytes(ctx, source, segmentName(s.base, logSuffix), fromByte, s.sizeBytes)
}

// copyBytes writes a part of a file to the copy of it, and syncs that.
func (m *move) copyBytes(ctx context.Context, source io.ReaderAt, name string, from, upTo int64) error {
	open := m.log.fs().Open
	if from == 0 {
		open = m.log.fs().Create
	}
	target, err := open(filepath.Join(m.pathIn(movingFolder), name))
	if err != nil {
		return err
	}
	for at := from; at < upTo && err == nil; at += lastRoundBytes {
		n := min(lastRoundBytes, upTo-at)
		if err = m.pace(ctx, n); err == nil && !m.to.hasRoom(n) {
			err = fmt.Errorf("%w: the volume of %s has no room for it", ErrFull, m.to.path)
		}
		if err == nil {
			_, err = io.CopyN(io.NewOffsetWriter(target, at), io.NewSectionReader(source, at, n), n)
		}
	}
	return errors.Join(err, target.Sync(), target.Close())
}

// pace is check that first waits for replica.alter.log.dirs.io.max.bytes.per.second to allow more, unless writes wait.
func (m *move) pace(ctx context.Context, sizeBytes int64) error {
	for amount := float64(sizeBytes); ; amount = 0 {
		rate := float64(m.log.store.config.Load().Quotas.FolderMoveRate)
		pause := m.allowance.Take(rate, time.Second, amount, time.Now())
		if err := m.check(ctx); err != nil || pause == 0 || m.finishing {
			return err
		}
		clock.Sleep(ctx, min(pause, quota.Recheck))
	}
}

// finish makes the last three steps. The caller holds the cleaner's lock.
func (m *move) finish(ctx context.Context) error {
	l, s := m.log, m.log.store
	s.lifecycleMu.Lock()
	defer s.lifecycleMu.Unlock()
	l.flushMu.Lock()
	defer l.flushMu.Unlock()
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if err := m.check(ctx); err != nil {
		return err
	}
	from := l.folder
	// The checkpoints of the new folder must have the log's start before the log is there, and nothing else of it.
	if err := s.checkpoint(m.to, allMarks...); err != nil {
		return err
	}
	if l.hasFolder {
		if err := m.completeCopy(ctx); err != nil {
			return err
		}
		old := trash{path: l.trashPath()}
		if err := m.replaceOriginal(old.path); err != nil {
			return l.fail(err) // The next start undoes or finishes the move.
		}
		defer s.discard(old) // Until the checkpoints are rewritten, it shows a start that the log was not lost.
	}
	m.switchOver()
	l.logger().Info("moved the partition to another data folder", "from", from.path, "to", m.to.path)
	s.checkpointQuietly(allMarks...)
	return nil
}

// completeCopy makes the copy hold exactly the files of the log's folder.
func (m *move) completeCopy(ctx context.Context) error {
	l, fsys, dir := m.log, m.log.fs(), m.pathIn(movingFolder)
	if _, err := l.unlink(func(*retired) bool { return true }); err != nil {
		return err
	}
	if _, err := m.copySegments(ctx); err != nil {
		return err
	}
	originals, err := fsys.ReadDir(l.path)
	copies, copiesErr := fsys.ReadDir(dir)
	if err = errors.Join(err, copiesErr); err != nil {
		return err
	}
	for _, e := range copies {
		if _, found := slices.BinarySearchFunc(originals, e, compareNames); !found {
			err = errors.Join(err, fsys.Remove(filepath.Join(dir, e.Name)))
		}
	}
	for _, e := range originals {
		if _, found := slices.BinarySearchFunc(copies, e, compareNames); !found && err == nil {
			err = m.copyFile(ctx, e.Name)
		}
	}
	return errors.Join(err, fsys.SyncDir(dir))
}

func compareNames(a, b disk.Entry) int { return strings.Compare(a.Name, b.Name) }

func (m *move) copyFile(ctx context.Context, name string) error {
	source, err := m.log.fs().Open(filepath.Join(m.log.path, name))
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return m.copyBytes(ctx, source, name, 0, info.SizeBytes)
}

func (m *move) replaceOriginal(trashPath string) error {
	l, fsys, moved := m.log, m.log.fs(), filepath.Join(m.to.path, movedFolder)
	for _, step := range []func() error{
		func() error { return fsys.MkdirAll(moved) },
		func() error { return fsys.Rename(m.pathIn(movingFolder), m.pathIn(movedFolder)) },
		func() error { return errors.Join(fsys.SyncDir(moved), fsys.SyncDir(m.to.path)) },
		func() error { return m.renameOriginal(trashPath) },
		func() error { return fsys.SyncDir(l.folder.path) },
		func() error { return fsys.Rename(m.pathIn(movedFolder), m.pathIn("")) },
		func() error { return errors.Join(fsys.Remove(moved), fsys.SyncDir(m.to.path)) },
	} {
		if err := l.store.retryForDescriptor(step); err != nil {
			return err
		}
	}
	return nil
}

// renameOriginal closes the segments first. Windows renames no folder with an open file, so there it also waits a
// little for the reads that are under way. A read that comes too late waits for writeMu, and then finds the copy.
func (m *move) renameOriginal(to string) (err error) {
	const attempts, pause = 100, 20 * time.Millisecond
	l := m.log
	for _, s := range l.segments {
		s.file.Retire()
	}
	for range attempts {
		err = l.fs().Rename(l.path, to)
		if err == nil || !slices.ContainsFunc(l.segments, func(s *segment) bool { return s.file.IsOpen() }) {
			break
		}
		time.Sleep(pause)
	}
	return err
}

// switchOver points the log at its new folder.
func (m *move) switchOver() {
	l, s := m.log, m.log.store
	s.mu.Lock()
	s.counts[l.folder]--
	s.counts[m.to]++
	s.mu.Unlock()

	l.mu.Lock()
	defer l.mu.Unlock()
	l.pathMu.Lock()
	l.folder, l.path = m.to, m.pathIn("")
	l.pathMu.Unlock()
	segments := make([]*segment, len(l.segments))
	for i, old := range l.segments {
		moved := *old
		moved.file = s.files.Handle(l.file(old.base, logSuffix))
		segments[i] = &moved
	}
	l.setSegments(segments)
	l.unsynced = unsynced{}
}

// finishMoves undoes or finishes the moves that a crash cut short. It runs before any log is loaded.
func (s *Store) finishMoves() error {
	for _, f := range s.folders.all {
		moved := filepath.Join(f.path, movedFolder)
		copies, err := s.fs.ReadDir(moved)
		if disk.IgnoreMissing(err) != nil {
			return err
		}
		for _, e := range copies {
			originalIsThere := slices.ContainsFunc(s.folders.all, func(other *folder) bool {
				_, err := s.fs.Stat(filepath.Join(other.path, e.Name))
				return err == nil
			})
			if originalIsThere {
				continue
			}
			if err := s.fs.Rename(filepath.Join(moved, e.Name), filepath.Join(f.path, e.Name)); err != nil {
				return err
			}
		}
		err = errors.Join(s.fs.RemoveAll(moved), s.fs.RemoveAll(filepath.Join(f.path, movingFolder)))
		if err == nil && len(copies) > 0 {
			err = s.fs.SyncDir(f.path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
