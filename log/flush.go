package log

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/handle"
	"github.com/minikafka/minikafka/protocol/record"
)

// unsynced is what the next sync must cover, besides the segments above the recovery point.
type unsynced struct {
	files  []string
	folder bool // The log's folder has new or missing names.
	parent bool // The log's folder is itself new.
}

func (u *unsynced) add(path string) {
	u.folder = true
	if !slices.Contains(u.files, path) {
		u.files = append(u.files, path)
	}
}

// restore takes back what a sync was to cover, and did not.
func (u *unsynced) restore(taken unsynced) {
	for _, path := range taken.files {
		u.add(path)
	}
	u.folder, u.parent = u.folder || taken.folder, u.parent || taken.parent
}

func (l *Log) needsSync() bool {
	c := l.Config()
	l.mu.Lock()
	defer l.mu.Unlock()
	waiting := int64(l.end - l.recoveryPoint)
	return waiting >= c.FlushMessages || waiting > 0 && c.FlushInterval == 0
}

// Sync returns once everything below an offset would survive a loss of power. Callers that arrive during one sync share
// the next. If a sync fails the log goes offline, since the system may have dropped the pages that it could not write.
func (l *Log) Sync(upTo record.Offset) error {
	l.flushMu.Lock()
	defer l.flushMu.Unlock()
	l.mu.Lock()
	done, failure := upTo <= l.recoveryPoint, l.failure
	l.mu.Unlock()
	if done || failure != nil {
		return failure
	}
	return l.flush()
}

// The caller of flush holds flushMu.
func (l *Log) flush() error {
	l.writeMu.Lock()
	work, err := l.beginFlush()
	l.writeMu.Unlock()
	if err != nil {
		return storageError(err)
	}
	if err := work.run(l); err != nil {
		l.writeMu.Lock()
		defer l.writeMu.Unlock()
		if !disk.IsOutOfDescriptors(err) {
			return l.fail(err)
		}
		l.unsynced.restore(work.unsynced) // No sync was refused, so the pages are all still there.
		l.mu.Lock()
		defer l.mu.Unlock()
		l.flushSoon()
		return storageError(err)
	}
	return nil
}

// flushWork is a sync that has been planned under the log's locks, and runs without them.
type flushWork struct {
	unsynced
	segments    []*segment
	end         record.Offset
	truncations int64
}

// The caller of beginFlush holds writeMu.
func (l *Log) beginFlush() (flushWork, error) {
	if l.failure != nil {
		return flushWork{}, l.failure
	}
	if err := l.saveEpochs(); err != nil {
		return flushWork{}, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	work := flushWork{unsynced: l.unsynced, end: l.end, truncations: l.truncations.Load()}
	work.segments = l.segments[l.segmentAt(l.recoveryPoint):]
	l.unsynced, l.due.flush = unsynced{}, time.Time{}
	return work, nil
}

func (w flushWork) run(l *Log) error {
	var syncs errgroup.Group // Side by side, they share the filesystem's commits.
	syncs.SetLimit(parallelSyncs)
	results := make([]error, len(w.files)+len(w.segments))
	for i, path := range w.files {
		syncs.Go(func() error {
			results[i] = syncFile(l.fs(), path)
			return nil
		})
	}
	for i, s := range w.segments {
		if failed := disk.IgnoreMissing(s.sync()); !errors.Is(failed, handle.ErrRetired) {
			results[len(w.files)+i] = failed
		}
	}
	_ = syncs.Wait() // They all return nil.
	err := worstFailure(results)
	if err == nil && w.folder {
		err = disk.IgnoreMissing(l.fs().SyncDir(l.path))
	}
	if err == nil && w.parent {
		err = l.fs().SyncDir(l.folder.path)
	}
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if w.truncations == l.truncations.Load() {
		l.recoveryPoint = w.end
		l.store.alarms.recoveryPoints.ensure(l.store.config.Load().Log.CheckpointInterval)
	}
	return nil
}

// worstFailure picks a failure of the disk before a want of descriptors, which must not hide one.
func worstFailure(results []error) error {
	for _, err := range results {
		if err != nil && !disk.IsOutOfDescriptors(err) {
			return err
		}
	}
	return cmp.Or(results...)
}

func syncFile(fsys disk.FS, path string) error {
	f, err := fsys.Open(path)
	if err != nil {
		return disk.IgnoreMissing(err) // It has been deleted since.
	}
	return errors.Join(f.Sync(), f.Close())
}

// flushDelay is how long an append may stay unsynced: flush.ms, up to the next visit of the scheduler if one is set.
func flushDelay(c *config.Topic, schedulerInterval time.Duration) time.Duration {
	if schedulerInterval > config.Forever-c.FlushInterval || c.FlushInterval == 0 {
		return c.FlushInterval
	}
	return (c.FlushInterval + schedulerInterval - 1).Truncate(schedulerInterval)
}

// The caller of flushBy holds mu.
func (l *Log) flushBy(t time.Time) {
	if l.due.flush.IsZero() || t.Before(l.due.flush) {
		l.due.flush = t
		l.store.alarms.flush.setBy(t)
	}
}

// flushDue syncs the logs whose time has come.
func (s *Store) flushDue() {
	for _, l := range s.Logs() {
		l.mu.Lock()
		due := l.due.flush
		if l.failure != nil {
			due = time.Time{}
		}
		l.mu.Unlock()
		switch {
		case due.IsZero() || s.stopping.Err() != nil:
		case time.Until(due) > 0:
			s.alarms.flush.setBy(due)
		default:
			l.flushMu.Lock()
			if err := l.flush(); err != nil {
				l.warn("cannot sync", err)
				s.alarms.flush.setIn(retryDelay)
			}
			l.flushMu.Unlock()
		}
	}
}

// close leaves the log as a clean start expects it, and stops it.
func (l *Log) close() error {
	l.flushMu.Lock()
	defer l.flushMu.Unlock()
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	defer l.stop()
	if l.failure != nil || !l.touched {
		return l.failure
	}
	return l.store.retryForDescriptor(l.seal)
}

// seal needs flushMu and writeMu.
func (l *Log) seal() error {
	if err := l.dropLost(); err != nil || l.active() == nil {
		return err
	}
	if err := errors.Join(l.sealIndexes(l.active()), l.saveProducers(l.end)); err != nil {
		return err
	}
	work, err := l.beginFlush()
	if err == nil {
		if err = work.run(l); err != nil {
			l.unsynced.restore(work.unsynced)
		}
	}
	return err
}

// flushSoon asks for a sync that nothing waits for, late enough to cover a run of such changes. The caller holds mu.
func (l *Log) flushSoon() { l.flushBy(time.Now().Add(time.Second)) }
