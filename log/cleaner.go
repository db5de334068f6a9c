package log

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

// minCleanerBackoff keeps log.cleaner.backoff.ms=0 from spinning.
const minCleanerBackoff = 5 * time.Millisecond

// errLogChanged ends a pass whose segments were deleted, truncated or closed under it. Nothing is wrong.
var errLogChanged = errors.New("the log changed during compaction")

// cleaner is what a store's passes share.
type cleaner struct {
	running clock.Mutex // Held while logs are being compacted, so that no two passes meet in one log.

	mu        sync.Mutex
	busyUntil time.Time // When the bytes so far would have been moved, at the throttled rate.
}

func (s *Store) cleanerEnabled() bool {
	c := s.config.Load().Cleaner
	return c.Enable && c.Threads > 0
}

// promptCleaner wakes the cleaner at once, unless the user has chosen its pace.
func (s *Store) promptCleaner() {
	if c := s.config.Load(); c.Cleaner.Backoff == defaultCleanerBackoff {
		s.alarms.cleaner.setIn(0)
	} else {
		s.alarms.cleaner.ensure(max(c.Cleaner.Backoff, minCleanerBackoff))
	}
}

// HoldTombstones keeps tombstones and transaction markers, whatever their age, while some replicas are out of sync.
// One that missed their removal would keep the deleted key or the open transaction. No replicas lift the hold.
func (l *Log) HoldTombstones(outOfSync []int32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lifted := len(l.awaited) > 0 && len(outOfSync) == 0
	l.awaited = outOfSync
	if lifted && len(l.segments) > 1 && l.Config() != nil && l.Config().Compact {
		l.store.promptCleaner()
	}
}

// withCleanerLock runs work once no other compaction is running. The context that it passes on ends with the store too.
func (s *Store) withCleanerLock(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.stopping, cancel)()
	if err := s.cleaner.running.LockContext(ctx); err != nil {
		return err
	}
	defer s.cleaner.running.Unlock()
	return work(ctx)
}

// cleanDue compacts logs, the dirtiest first, until none is due.
func (s *Store) cleanDue(ctx context.Context) (events []Event, err error) {
	err = s.withCleanerLock(ctx, func(ctx context.Context) error {
		for ctx.Err() == nil && s.cleanerEnabled() {
			due := s.dirtiest()
			if len(due) == 0 {
				break
			}
			done := make([][]Event, len(due))
			var threads errgroup.Group
			threads.SetLimit(s.config.Load().Cleaner.Threads)
			for i, l := range due {
				threads.Go(func() (err error) {
					done[i], err = l.clean(ctx, false)
					return err
				})
			}
			err := threads.Wait()
			events = append(events, slices.Concat(done...)...)
			if err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	return events, err
}

// dirtiest lists the logs that are due for a pass. If there are compacted logs at all, it sets the next look.
func (s *Store) dirtiest() []*Log {
	var due []*Log
	ratios := map[*Log]float64{}
	for _, l := range s.Logs() {
		if c := l.Config(); c == nil || !c.Compact || c.Held {
			continue
		}
		s.alarms.cleaner.ensure(max(s.config.Load().Cleaner.Backoff, minCleanerBackoff))
		l.mu.Lock()
		skip := len(l.segments) < 2 || l.failure != nil || time.Now().Before(l.due.cleaning)
		l.mu.Unlock()
		if skip {
			continue
		}
		log := l.snapshot()
		l.findHorizons(&log)
		if p := planCompaction(&log, false, l.clock); p.trigger != notDue {
			due, ratios[l] = append(due, l), p.ratio()
		}
	}
	slices.SortStableFunc(due, func(a, b *Log) int { return cmp.Compare(ratios[b], ratios[a]) })
	return due
}

// findHorizons learns the delete horizons of a snapshot's clean segments. A pass notes them as it writes, so this reads
// a segment only once after a restart.
func (l *Log) findHorizons(log *snapshot) {
	for i := 0; log.config.Compact && i < len(log.segments)-1 && log.segments[i].base < log.cleanedTo; i++ {
		s := &log.segments[i]
		if s.horizonKnown {
			continue
		}
		err := s.each(0, smallReadBytes, func(w *walker) error {
			if horizon, stamped := w.batch.DeleteHorizon(); stamped && w.batch.Count() > 0 {
				s.noteHorizon(horizon)
			}
			return nil
		})
		if err == nil {
			l.setHorizon(s, s.horizon)
		}
	}
}

func (s *segment) noteHorizon(horizon int64) {
	if s.horizon < 0 || horizon < s.horizon {
		s.horizon = horizon
	}
}

// setHorizon notes the earliest delete horizon in the segment that s is a copy of.
func (l *Log) setHorizon(s *segment, horizon int64) {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := l.segmentWithBase(s.base); i >= 0 && l.segments[i].file == s.file {
		l.segments[i].horizonKnown, l.segments[i].horizon = true, horizon
	}
}

// Compact rolls the log and compacts it now, whatever its dirty ratio and minimum lag, and even if the cleaner is off.
// Tombstones stay for delete.retention.ms as ever. It does nothing unless cleanup.policy includes compact.
func (l *Log) Compact(ctx context.Context) (events []Event, err error) {
	err = l.store.withCleanerLock(ctx, func(ctx context.Context) error {
		if !l.Config().Compact {
			return nil
		}
		events, err = l.Roll()
		for end, more := l.Offsets().End, true; more && err == nil; {
			var done []Event
			done, err = l.clean(ctx, true)
			events, more = append(events, done...), len(done) > 0 && done[0].NextOffset < end
		}
		return err
	})
	return events, err
}

// clean makes one pass if one is due. The caller holds the cleaner's lock.
func (l *Log) clean(ctx context.Context, requested bool) ([]Event, error) {
	truncations := l.truncations.Load()
	log := l.snapshot()
	l.findHorizons(&log)
	p := planCompaction(&log, requested, l.clock)
	if p.trigger == notDue || !log.config.Compact || log.config.Held {
		return nil, nil
	}
	began := time.Now()
	run := newPass(l, &log, truncations)
	err := run.compact(ctx, &p)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, errLogChanged), err != nil && run.logChanged():
		return nil, nil
	case err != nil:
		l.checkFiles()
		l.mu.Lock()
		l.due.cleaning = time.Now().Add(retryDelay)
		l.mu.Unlock()
		return nil, fmt.Errorf("cannot compact %s: %w", l.name(), err)
	}
	reason := fmt.Sprintf("%s; %s became %s in %s",
		p.describe(log.config), disk.FormatSize(run.readBytes), disk.FormatSize(run.keptBytes), clock.Span(time.Since(began)))
	return []Event{l.report(Event{
		Action: Compacted, BaseOffset: log.segments[0].base, NextOffset: run.end,
		Segments:  sort.Search(len(log.segments), func(i int) bool { return log.segments[i].base >= run.end }),
		SizeBytes: max(run.readBytes-run.keptBytes, 0), Reason: reason,
	})}, nil
}

// throttle holds the cleaner to log.cleaner.io.max.bytes.per.second, reads and writes of all threads together.
func (s *Store) throttle(ctx context.Context, movedBytes int64) error {
	cost := float64(movedBytes) / s.config.Load().Cleaner.MaxBytesPerSecond * float64(time.Second)
	if cost < 1 {
		return ctx.Err()
	}
	c := &s.cleaner
	c.mu.Lock()
	if now := time.Now(); c.busyUntil.Before(now) {
		c.busyUntil = now
	}
	c.busyUntil = c.busyUntil.Add(time.Duration(min(cost, float64(time.Hour))))
	wait := time.Until(c.busyUntil)
	c.mu.Unlock()
	clock.Sleep(ctx, wait)
	return ctx.Err()
}

// markCleaned moves the cleaner's checkpoint, unless the log was truncated since the pass began.
func (l *Log) markCleaned(upTo record.Offset, truncations int64) {
	l.mu.Lock()
	if l.truncations.Load() == truncations {
		l.cleanedTo = upTo
	}
	l.mu.Unlock()
	l.store.checkpointQuietly(cleanerOffsets)
}
