package log

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/epoch"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

// ID names a log. Topic names are reused, so the topic id is what tells a log from its namesake.
type ID struct {
	Topic     string
	Partition int32
	TopicID   [16]byte
}

// String is the name of the log's folder, such as orders-0.
func (id ID) String() string { return id.Topic + "-" + strconv.Itoa(int(id.Partition)) }

// Offsets are the four marks of a log, taken at one moment.
type Offsets struct {
	Start         record.Offset // The first offset that may be read.
	LastStable    record.Offset // Below it, every transaction is decided.
	HighWatermark record.Offset // Below it, every record is replicated.
	End           record.Offset // The offset that the next record will get.
}

// Stats are a log's size, and what has left it since it was opened.
type Stats struct {
	SizeBytes           int64
	Segments            int
	AwaitingUnlinkBytes int64 // In .deleted files, and not part of SizeBytes.
	DeletedBytes        int64
	CompactedBytes      int64
	FirstDirty          record.Offset // Compaction has been through everything below it.
}

// Log is one partition. It is safe for concurrent use.
//
// Take its locks in the order flushMu, writeMu, mu. Readers take only mu, which is never held across I/O.
type Log struct {
	store *Store
	clock clock.Clock // The store's, for this topic.

	// These two change when the log moves, under all of its locks. So any one of them is enough to read them.
	pathMu sync.RWMutex // Taken last.
	folder *folder
	path   string

	config      atomic.Pointer[config.Topic] // Nil until the log is asked for; till then nothing deletes from it.
	truncations atomic.Int64                 // Counts the times that offsets were given up, to be written again.
	firstHole   atomic.Pointer[record.Offset]
	warned      warned

	flushMu sync.Mutex // Held across a sync, so that those who wait share the next one.

	writeMu   sync.Mutex // Held across any change to the files.
	unsynced  unsynced
	hasFolder bool          // The folder at its path is its own. Nothing may touch one that is not.
	touched   bool          // The indexes and the snapshot on disk are not those that a clean start expects.
	holes     []hole        // What has been reported as lost. See takeHoles.
	stoppedAt record.Offset // Its end at the last stop, if that was clean. See SkipLostEnd.

	mu sync.Mutex
	// These change under both writeMu and mu, so either is enough to read them.
	id        ID
	failure   error      // Why the log is closed or offline.
	segments  []*segment // Empty until the first write. The slice is replaced, never changed.
	retired   []retired  // Likewise.
	end       record.Offset
	sizeBytes int64
	// These need mu.
	start, highWatermark record.Offset
	recoveryPoint        record.Offset // Everything below it is synced.
	cleanedTo            record.Offset // The cleaner's checkpoint: where the dirty part begins.
	epochs               epoch.Cache
	producers            producer.State
	appendEnds, readEnds places
	due                  schedule
	awaited              []int32 // The replicas for which tombstones are kept.
	move                 *move
	deletedBytes         int64
	compactedBytes       int64
}

// schedule is when the background work next looks at a log, besides the periodic checks. Zero is never.
type schedule struct {
	retention time.Time
	sizeCheck bool // A check is wanted now, but must spare segments that are only old.
	flush     time.Time
	cleaning  time.Time // After a failure, the cleaner stays away until then.
}

func newLog(s *Store, f *folder, id ID) *Log {
	return &Log{store: s, clock: s.clock.Of(id.Topic), folder: f, id: id, path: filepath.Join(f.path, id.String())}
}

// ID names the log.
func (l *Log) ID() ID {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.id
}

// Dir is the entry of log.dirs that holds the log's folder.
func (l *Log) Dir() string { return l.home().path }

// Config is the settings in force.
func (l *Log) Config() *config.Topic { return l.config.Load() }

// Offsets returns the log's marks.
func (l *Log) Offsets() Offsets {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.offsets()
}

func (l *Log) offsets() Offsets {
	stable := max(l.start, l.producers.LastStable(l.highWatermark))
	return Offsets{Start: l.start, LastStable: stable, HighWatermark: l.highWatermark, End: l.end}
}

// SizeBytes is the size of the log's segments, without their indexes.
func (l *Log) SizeBytes() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sizeBytes
}

// Stats returns the log's counters.
func (l *Log) Stats() Stats {
	l.mu.Lock()
	defer l.mu.Unlock()
	stats := Stats{
		SizeBytes: l.sizeBytes, Segments: len(l.segments), DeletedBytes: l.deletedBytes, CompactedBytes: l.compactedBytes,
		FirstDirty: max(l.cleanedTo, l.start),
	}
	for _, r := range l.retired {
		stats.AwaitingUnlinkBytes += r.sizeBytes
	}
	return stats
}

// SetHighWatermark moves the high watermark, up or down, but not outside the log. It reports whether it moved.
func (l *Log) SetHighWatermark(offset record.Offset) bool {
	l.mu.Lock()
	offset = min(max(offset, l.start), l.end)
	moved := offset != l.highWatermark
	l.highWatermark = offset
	l.producers.Replicated(offset)
	l.mu.Unlock()
	if moved {
		l.store.alarms.highWatermarks.ensure(l.store.config.Load().Replication.HighWatermarkCheckpointInterval)
	}
	return moved
}

// AdvanceStart hides the records below an offset, which must not be above the high watermark. Retention then deletes
// their segments. The new start is durable after [Store.Checkpoint].
func (l *Log) AdvanceStart(offset record.Offset) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.failure != nil:
		return l.failure
	case offset > l.highWatermark:
		return fmt.Errorf("%w: %d is above the high watermark, %d", ErrOffsetOutOfRange, offset, l.highWatermark)
	case offset > l.start:
		l.moveStart(offset)
		l.checkSizeSoon()
	}
	return nil
}

// The caller of moveStart holds mu.
func (l *Log) moveStart(offset record.Offset) {
	l.start = max(l.start, offset)
	l.highWatermark = max(l.highWatermark, l.start)
	l.epochs.DropBefore(l.start)
	l.store.alarms.starts.ensure(startCheckpointDelay)
}

// The caller of setSegments holds both locks.
func (l *Log) setSegments(segments []*segment) {
	l.segments, l.sizeBytes = slices.Clip(segments), 0
	for _, s := range segments {
		l.sizeBytes += s.sizeBytes
	}
}

// active is the segment being written, or nil before the first write.
func (l *Log) active() *segment {
	if len(l.segments) == 0 {
		return nil
	}
	return l.segments[len(l.segments)-1]
}

// fail takes the log offline, for a failure after which its files may not be what it believes. The caller holds
// writeMu.
func (l *Log) fail(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil {
		l.failure = fmt.Errorf("%w: %s is offline until the broker restarts: %w", ErrStorage, l.id, err)
		l.logger().Error("the partition is offline until the broker restarts", "error", err)
		l.store.announceTrouble()
	}
	return l.failure
}

// stop refuses all further use and lets go of the files. The caller holds writeMu.
func (l *Log) stop() {
	l.mu.Lock()
	l.failure = ErrClosed
	l.mu.Unlock()
	for _, s := range l.segments {
		s.file.Retire()
	}
}

func (l *Log) fs() disk.FS { return l.store.fs }

func (l *Log) name() string { return ID{Topic: l.id.Topic, Partition: l.id.Partition}.String() }

func (l *Log) logger() *slog.Logger { return l.store.logger.With("partition", l.name()) }

// snapshot is a log at one moment: all that the rules need to know.
type snapshot struct {
	Offsets
	segments  []segment
	sizeBytes int64
	cleanedTo record.Offset
	awaited   []int32
	config    *config.Topic
}

func (l *Log) snapshot() snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := snapshot{
		Offsets: l.offsets(), sizeBytes: l.sizeBytes, cleanedTo: l.cleanedTo, awaited: l.awaited, config: l.Config(),
	}
	s.segments = make([]segment, len(l.segments))
	for i, seg := range l.segments {
		s.segments[i] = *seg
	}
	return s
}
