package log

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
)

// retired is a segment that has left the log, and whose files wait as .deleted for file.delete.delay.ms.
type retired struct {
	segment
	at    time.Time
	delay time.Duration
}

// applyRetention deletes the segments that retention picks. With spareOld, it leaves those that are only too old.
func (l *Log) applyRetention(spareOld bool) ([]Event, error) {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if l.failure != nil || l.Config() == nil {
		return nil, nil
	}
	log := l.snapshot()
	var reasons []string
	for i, v := range judgeRetention(&log, l.clock) {
		if !v.deleted || spareOld && v.rule == byTime || v.isOnHold(log.config) {
			break
		}
		reasons = append(reasons, fmt.Sprintf("%s; the space returns in %s, after %s", v.describe(&log, &log.segments[i]),
			clock.Span(log.config.FileDeleteDelay), log.config.Setting("file.delete.delay.ms")))
	}
	return l.deleteOldest(reasons)
}

// deleteOldest deletes one segment for each reason. The caller holds writeMu.
func (l *Log) deleteOldest(reasons []string) (events []Event, err error) {
	if len(reasons) == 0 {
		return nil, nil
	}
	if len(reasons) == len(l.segments) {
		if err := l.roll(l.end, rollExpired); err != nil {
			return nil, err
		}
	}
	if l.unsynced.folder && len(reasons) == len(l.segments)-1 {
		// The active segment's name is about to be all that remembers the log's end.
		if err := l.syncFolder(); err != nil {
			return nil, l.fail(err)
		}
	}
	for i, reason := range reasons {
		s := l.segments[i]
		if err = l.retire(s); err != nil {
			break
		}
		l.warn("cannot remove a snapshot", l.removeFiles(s.base, snapshotSuffix))
		events = append(events, l.report(s.event(Deleted, reason)))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.deletedBytes += l.sizeBytes
	l.setSegments(slices.Clone(l.segments[len(events):]))
	l.deletedBytes -= l.sizeBytes
	l.moveStart(l.segments[0].base)
	return events, err
}

// retire renames a segment's files to .deleted. Readers that have it open read on. The caller holds writeMu.
func (l *Log) retire(s *segment) error {
	// Compaction may have retired an earlier segment of this name.
	if _, err := l.unlink(func(r *retired) bool { return r.base == s.base }); err != nil {
		return err
	}
	rename := func(suffix string) error {
		return disk.IgnoreMissing(l.fs().Rename(l.file(s.base, suffix), l.file(s.base, suffix+deletedSuffix)))
	}
	// A crash may fall between any two. Indexes can be rebuilt, so they go before the records; the list of aborted
	// transactions cannot, so it goes after.
	if err := errors.Join(rename(indexSuffix), rename(timeIndexSuffix)); err != nil {
		return err
	}
	if err := disk.IgnoreMissing(s.file.Rename(l.file(s.base, logSuffix+deletedSuffix))); err != nil {
		return err
	}
	l.warn("cannot rename a transaction index", rename(txnIndexSuffix))
	l.touched, l.unsynced.folder = true, true
	delay := l.Config().FileDeleteDelay
	l.mu.Lock()
	l.retired = append(l.retired, retired{*s, l.store.clock.Now(), delay})
	l.mu.Unlock()
	l.store.alarms.unlink.setIn(delay)
	return nil
}

// unlink removes the chosen retired segments from the disk. The caller holds writeMu.
func (l *Log) unlink(chosen func(*retired) bool) (events []Event, err error) {
	var waiting []retired
	for _, r := range l.retired {
		if err == nil && chosen(&r) {
			r.file.Retire()
			err = l.removeFiles(r.base, indexSuffix+deletedSuffix, timeIndexSuffix+deletedSuffix,
				txnIndexSuffix+deletedSuffix, logSuffix+deletedSuffix)
			if err == nil {
				l.store.usedBytes.Add(-r.sizeBytes)
				events = append(events, l.report(r.event(Unlinked, "it was deleted "+clock.Span(l.store.clock.Since(r.at))+" ago")))
				continue
			}
		}
		waiting = append(waiting, r)
	}
	if len(events) > 0 {
		l.mu.Lock()
		l.retired = waiting
		l.mu.Unlock()
	}
	return events, err
}

// unlinkDue removes the files whose delay is over, or with early set all that wait.
func (s *Store) unlinkDue(early bool) (events []Event) {
	var waiting []*Log
	for _, l := range s.Logs() {
		l.mu.Lock()
		if len(l.retired) > 0 {
			waiting = append(waiting, l)
		}
		l.mu.Unlock()
	}
	if len(waiting) > 0 {
		// After this, only the checkpoint can tell a later start that retention took these offsets, and not a hand.
		s.checkpointQuietly(starts)
	}
	for _, l := range waiting {
		l.writeMu.Lock()
		if l.failure == nil {
			done, err := l.unlink(func(r *retired) bool {
				left := r.delay - s.clock.Since(r.at)
				if left > 0 && !early {
					s.alarms.unlink.setIn(left)
				}
				return left <= 0 || early
			})
			events = append(events, done...)
			if err != nil {
				l.warn("cannot remove a deleted segment", err)
				s.alarms.unlink.setIn(retryDelay)
			}
		}
		l.writeMu.Unlock()
	}
	return events
}
