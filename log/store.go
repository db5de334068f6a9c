package log

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/handle"
)

const (
	// parallelSyncs is how many syncs are in flight at once, to share the filesystem's commits.
	parallelSyncs = 16

	cleanMarkFile = ".kafka_cleanshutdown"
)

// Options are what a Store needs besides its folders. Each may be left out.
type Options struct {
	Config *config.Broker
	Clock  clock.Clock
	Logger *slog.Logger
	// StartsMoved is called in the background soon after the start of any log has moved, one call at a time.
	StartsMoved func(context.Context)
}

// Store is all the logs of one node, and their background work. It is safe for concurrent use.
type Store struct {
	fs                    disk.FS
	folders               *Folders
	clock                 clock.Clock
	logger, cleanerLogger *slog.Logger
	config                atomic.Pointer[config.Broker]
	files                 *handle.Pool
	alarms                alarms
	cleaner               cleaner
	stopping              context.Context //nolint:containedctx // It is the store's lifetime, not a request's.
	cancel                context.CancelFunc

	loading       sync.WaitGroup
	loaded        bool // Set before loading is done, unless Open fails.
	cleanShutdown bool
	dataMissing   atomic.Bool
	usedBytes     atomic.Int64
	trouble       chan struct{}

	reclaimMu  sync.Mutex // Held while room is made on a full disk.
	warnedFull time.Time

	trashMu sync.Mutex // Held while deleted folders are removed.

	lifecycleMu sync.Mutex        // Held while a log is created or deleted, and taken before any lock of a log.
	undeleted   map[*Log]struct{} // Deleted, but with their folders still in place.

	mu     sync.Mutex // Taken last.
	logs   map[partition]*Log
	sorted []*Log // The logs in order, or nil if that must be worked out again.
	counts map[*folder]int
	trash  []trash
}

// Open loads the logs in the folders, and recovers them unless the last Store was closed cleanly.
// A log's background work starts once [Store.Log] has given it its settings.
func Open(folders *Folders, o Options) (*Store, error) {
	if o.Config == nil {
		o.Config = config.Defaults().Broker()
	}
	if o.Clock == nil {
		o.Clock = new(clock.Wall)
	}
	logger := cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	s := &Store{
		fs: folders.fs, folders: folders, clock: o.Clock, cleanShutdown: true,
		logger: logger.With("logger", "log"), cleanerLogger: logger.With("logger", "cleaner"),
		logs: map[partition]*Log{}, undeleted: map[*Log]struct{}{}, counts: map[*folder]int{},
		cleaner: cleaner{running: clock.NewMutex()}, trouble: make(chan struct{}, 1),
	}
	s.config.Store(o.Config)
	s.stopping, s.cancel = context.WithCancel(context.Background())
	s.initAlarms(o.StartsMoved)
	s.files = handle.NewSharedPool(s.fs, maxOpenFiles(), func() { s.alarms.sweep.ensure(sweepInterval) })
	if err := s.finishMoves(); err != nil {
		return nil, err
	}
	if err := s.loadFolders(); err != nil {
		s.Kill()
		return nil, err
	}
	s.reportFolders()
	s.alarms.retention.setIn(o.Config.Log.InitialTaskDelay)
	s.alarms.producers.setIn(o.Config.Log.ProducerIDExpirationCheckInterval)
	return s, nil
}

func (s *Store) loadFolders() error {
	s.loading.Add(1)
	defer s.loading.Done()
	for _, f := range s.folders.all {
		if err := s.loadFolder(f); err != nil {
			return err
		}
	}
	s.loaded = true
	return nil
}

// Folders is where the store keeps its logs.
func (s *Store) Folders() *Folders { return s.folders }

// CleanShutdown reports whether the last Store on these folders was closed with everything synced.
func (s *Store) CleanShutdown() bool { return s.cleanShutdown }

// DataMissing reports whether any log has turned out to lack records that it once had.
func (s *Store) DataMissing() bool { return s.dataMissing.Load() }

// SetConfig changes the node's settings.
func (s *Store) SetConfig(c *config.Broker) {
	if old := s.config.Swap(c); old.Cleaner != c.Cleaner {
		s.alarms.cleaner.setIn(0)
	}
}

// Log returns the log with that id, and gives it its settings. A new one has no files until its first write.
// A log of the same name but another topic id is set aside, so a caller who knows that it was deleted says so first.
func (s *Store) Log(id ID, c *config.Topic) (*Log, error) {
	s.lifecycleMu.Lock()
	defer s.lifecycleMu.Unlock()
	if s.stopping.Err() != nil {
		return nil, ErrClosed
	}
	l := s.Find(id.Topic, id.Partition)
	displaced := false
	if _, undeleted := s.undeleted[l]; undeleted || l != nil && l.ID() != id {
		var err error
		switch {
		case undeleted:
			l, err = nil, s.delete(l)
		case isDamagedID(l.ID().TopicID, id.TopicID):
			err = l.adopt(id)
		default:
			displaced = true
			l, err = nil, s.setAside(l, "its topic id is not that of the cluster's topic of that name")
		}
		if err != nil {
			return nil, storageError(err)
		}
	}
	if l == nil {
		s.mu.Lock()
		emptiest := s.emptiestFolder()
		s.mu.Unlock()
		l = newLog(s, emptiest, id)
		s.add(l)
	}
	if displaced { // Its own folder may have been where the other one was.
		l.noteHole(0)
	}
	l.SetConfig(c)
	return l, nil
}

// isDamagedID reports whether the topic id of a folder is missing, or so nearly a topic's that it must have been that.
// Ids are random, so two of them never share that many bytes.
func isDamagedID(found, topics [16]byte) bool {
	same := 0
	for i := range found {
		if found[i] == topics[i] && found[i] != 0 {
			same++
		}
	}
	return found == [16]byte{} || same >= len(found)*3/4
}

// adopt gives a topic id to a log whose partition.metadata was lost or damaged.
func (l *Log) adopt(id ID) error {
	l.logger().Warn(filepath.Join(l.path, metadataFile) + " is missing or damaged; the folder takes the id of its topic")
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.mu.Lock()
	l.id.TopicID = id.TopicID
	l.mu.Unlock()
	l.touched = true
	return disk.IgnoreMissing(l.saveTopicID())
}

func (s *Store) add(l *Log) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logs[l.id.partition()], s.sorted = l, nil
	s.counts[l.folder]++
}

// Find returns the log of a partition, or nil if this node has none.
func (s *Store) Find(topic string, number int32) *Log {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logs[partition{topic, number}]
}

// Logs lists the logs by topic and partition. The caller must not change the list.
func (s *Store) Logs() []*Log {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sorted == nil {
		s.sorted = slices.SortedFunc(maps.Values(s.logs), func(a, b *Log) int {
			return cmp.Or(cmp.Compare(a.id.Topic, b.id.Topic), cmp.Compare(a.id.Partition, b.id.Partition))
		})
	}
	return s.sorted
}

// halt ends the background work, and reports whether this call did.
func (s *Store) halt() bool {
	s.lifecycleMu.Lock()
	first := s.stopping.Err() == nil
	s.cancel()
	s.lifecycleMu.Unlock()
	s.alarms.stop()
	s.cleaner.running.Lock() // A compaction that was asked for may still be winding up.
	defer s.cleaner.running.Unlock()
	return first
}

// Close syncs every log and marks the folders as cleanly shut down, so that the next start need not read them.
func (s *Store) Close() error {
	if !s.halt() {
		return nil
	}
	for _, f := range s.folders.all {
		if space, err := s.fs.Space(f.path); err == nil && space.FreeBytes < marginBytes {
			f.releaseReserve() // For the indexes and snapshots.
		}
	}
	var closing errgroup.Group
	closing.SetLimit(parallelSyncs)
	for _, l := range s.Logs() {
		closing.Go(func() error {
			if err := l.close(); !errors.Is(err, ErrClosed) {
				return err
			}
			return nil
		})
	}
	err := closing.Wait()
	for _, f := range s.folders.all {
		if err = errors.Join(err, s.checkpoint(f, allMarks...)); err == nil {
			// If the power fails before this reaches the disk, the next start only does more than it had to.
			err = disk.WriteFile(s.fs, filepath.Join(f.path, cleanMarkFile), []byte(`{"version":0,"brokerEpoch":-1}`))
		}
	}
	s.emptyTrash()
	return storageError(err)
}

// Kill stops as a crash would: nothing is synced, checkpointed or marked clean.
func (s *Store) Kill() {
	s.halt()
	for _, l := range s.Logs() {
		l.writeMu.Lock()
		l.stop()
		l.writeMu.Unlock()
	}
}
