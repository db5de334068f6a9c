package log

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
)

const (
	// While these two settings have Kafka's defaults, the store is prompt when asked and otherwise as patient as Kafka.
	// Tests that replay old timestamps pass on Kafka only because its check is slow.
	defaultRetentionCheckInterval = 5 * time.Minute
	defaultCleanerBackoff         = 15 * time.Second

	// A prompt store checks a short retention this often within its length, but no faster than the minimum.
	checksPerRetention = 10
	minCheckInterval   = 100 * time.Millisecond

	startCheckpointDelay = time.Second
	// retryDelay is how long work that has failed waits before it is tried again.
	retryDelay = 15 * time.Second
	// sweepInterval is how long a file stays open after its last use, at least.
	sweepInterval = time.Second
)

// alarms are the store's background work. Only the two periodic checks ring on an idle store.
type alarms struct {
	retention, promptRetention, unlink, trash         alarm
	cleaner, flush, producers, sweep, moves           alarm
	highWatermarks, recoveryPoints, starts, undeleted alarm

	all     []*alarm
	running sync.WaitGroup
}

func (s *Store) initAlarms(startsMoved func(context.Context)) {
	a := &s.alarms
	for alarm, task := range map[*alarm]func(){
		&a.retention:       s.checkRetention,
		&a.promptRetention: s.checkPrompted,
		&a.unlink:          func() { s.unlinkDue(false) },
		&a.trash:           s.emptyTrash,
		&a.undeleted:       s.retryDeletions,
		&a.cleaner:         s.runCleaner,
		&a.flush:           s.flushDue,
		&a.producers:       s.expireProducers,
		&a.moves:           s.runMoves,
		&a.sweep:           s.sweep,
		&a.highWatermarks:  func() { s.checkpointQuietly(highWatermarks) },
		&a.recoveryPoints:  func() { s.checkpointQuietly(recoveryPoints) },
		&a.starts: func() {
			s.checkpointQuietly(starts)
			if startsMoved != nil {
				startsMoved(s.stopping)
			}
		},
	} {
		alarm.task, alarm.running = task, &a.running
		a.all = append(a.all, alarm)
	}
}

// stop returns once no task is running or will run.
func (a *alarms) stop() {
	for _, alarm := range a.all {
		alarm.stop()
	}
	a.running.Wait()
}

func (s *Store) isPrompt() bool {
	return s.config.Load().Log.RetentionCheckInterval == defaultRetentionCheckInterval
}

// SetConfig changes the topic's settings for this log.
func (l *Log) SetConfig(c *config.Topic) {
	old := l.config.Swap(c)
	if old == c {
		return
	}
	l.noticeSettings(old, c)
	l.mu.Lock()
	defer l.mu.Unlock()
	changed := old != nil && (old.Held != c.Held ||
		old.Delete != c.Delete || old.Retention != c.Retention || old.RetentionBytes != c.RetentionBytes)
	if changed && l.store.isPrompt() {
		l.checkRetentionIn(0)
	}
	if l.sizeBytes > 0 {
		l.scheduleAfterAppend(c)
	}
	l.due.cleaning = (time.Time{})
	if c.Compact && len(l.segments) > 1 {
		l.store.promptCleaner()
	}
}

// scheduleAfterAppend plans the work that a log with records needs. The caller holds mu.
func (l *Log) scheduleAfterAppend(c *config.Topic) {
	if c.FlushInterval != config.Forever && l.due.flush.IsZero() && l.recoveryPoint < l.end {
		l.flushBy(time.Now().Add(flushDelay(c, l.store.config.Load().Log.FlushSchedulerInterval)))
	}
	if interval, short := promptInterval(c); short && l.due.retention.IsZero() && l.store.isPrompt() {
		l.checkRetentionIn(interval)
	}
}

// promptInterval is how often a prompt store checks a topic, and whether that is sooner than the periodic check.
func promptInterval(c *config.Topic) (_ time.Duration, short bool) {
	interval := max(c.Retention/checksPerRetention, minCheckInterval)
	return interval, c.Delete && c.Retention >= 0 && interval < defaultRetentionCheckInterval
}

// The caller of checkRetentionIn holds mu.
func (l *Log) checkRetentionIn(d time.Duration) {
	l.due.retention = time.Now().Add(d)
	l.store.alarms.promptRetention.setBy(l.due.retention)
}

// The caller of checkSizeSoon holds mu.
func (l *Log) checkSizeSoon() {
	if l.store.isPrompt() {
		l.due.sizeCheck = true
		l.store.alarms.promptRetention.setIn(0)
	}
}

// checkRetention is the periodic check.
func (s *Store) checkRetention() {
	s.alarms.retention.setIn(s.config.Load().Log.RetentionCheckInterval)
	for _, l := range s.Logs() {
		l.checkFiles()
		_, err := l.applyRetention(false)
		l.warn("cannot apply retention", err)
	}
	s.watchSpace()
}

// checkPrompted checks the logs that have asked for it.
func (s *Store) checkPrompted() {
	for _, l := range s.Logs() {
		l.mu.Lock()
		due := l.due
		full := !due.retention.IsZero() && time.Until(due.retention) <= 0
		l.due.sizeCheck = false
		if full {
			l.due.retention = time.Time{}
		} else if !due.retention.IsZero() {
			s.alarms.promptRetention.setBy(due.retention)
		}
		l.mu.Unlock()
		if !full && !due.sizeCheck {
			continue
		}
		_, err := l.applyRetention(!full)
		l.warn("cannot apply retention", err)
		l.mu.Lock()
		if c := l.Config(); c != nil && l.sizeBytes > 0 {
			l.scheduleAfterAppend(c)
		}
		l.mu.Unlock()
	}
}

func (s *Store) runCleaner() {
	if _, err := s.cleanDue(s.stopping); err != nil && s.stopping.Err() == nil {
		s.cleanerLogger.Error("compaction failed, and will be tried again", "error", err)
	}
}

func (s *Store) expireProducers() {
	s.alarms.producers.setIn(s.config.Load().Log.ProducerIDExpirationCheckInterval)
	for _, l := range s.Logs() {
		l.expireProducers()
	}
}

// sweep runs while any file is open, which is while the store is in use.
func (s *Store) sweep() {
	s.checkFolders()
	for _, l := range s.Logs() {
		l.checkOpenFiles()
	}
	s.watchSpace()
	if s.files.Sweep() {
		s.alarms.sweep.setIn(sweepInterval)
	}
}

// RunDue does now all the background work that is due, and returns what it did. It also names the segments that a
// timestamp in the future or a hold keeps, since skipping time does not help those.
func (s *Store) RunDue(ctx context.Context) ([]Event, error) {
	var events []Event
	var failures error
	for _, l := range s.Logs() {
		l.checkFiles()
		l.expireProducers()
		deleted, err := l.applyRetention(false)
		events, failures = append(append(events, deleted...), l.kept()...), errors.Join(failures, err)
	}
	compacted, err := s.cleanDue(ctx)
	return append(append(events, compacted...), s.unlinkDue(false)...), errors.Join(failures, err)
}

func (l *Log) kept() (events []Event) {
	log := l.snapshot()
	if log.config == nil || !log.config.Delete {
		return nil
	}
	for i, v := range judgeRetention(&log, l.clock) {
		var reason string
		switch {
		case v.deleted && v.isOnHold(log.config):
			reason = "it is due, but on hold; lift that with " + HowToLiftHold(l.id.Topic)
		case v.age < 0 && log.config.Retention >= 0:
			reason = "its newest timestamp is " + clock.Span(v.age.Abs()) + " in the future"
		default:
			continue
		}
		events = append(events, l.report(log.segments[i].event(Kept, reason)))
	}
	return events
}
