package log

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/checkpoint"
	"github.com/minikafka/minikafka/protocol/record"
)

// mark is an offset that each data folder writes down for all its logs, in one file.
type mark int

const (
	recoveryPoints mark = iota
	highWatermarks
	starts
	cleanerOffsets
	// Kafka's files have no checksums. These two guard those in which one wrong digit would hide or reveal records.
	startCopies
	abortSums
	markCount
)

var (
	allMarks        = []mark{recoveryPoints, highWatermarks, starts, cleanerOffsets}
	checkpointFiles = []string{
		recoveryPoints: "recovery-point-offset-checkpoint",
		highWatermarks: "replication-offset-checkpoint",
		starts:         "log-start-offset-checkpoint",
		cleanerOffsets: "cleaner-offset-checkpoint",
		startCopies:    "minikafka-log-start-copy",
		abortSums:      "minikafka-txnindex-sums",
	}
	// guards are written whenever the mark that they guard is.
	guards = map[mark][]mark{starts: {startCopies}, recoveryPoints: {abortSums}}
)

// partition is how a checkpoint names a log. It lacks the topic id, so an entry must not outlive its log.
type partition struct {
	topic  string
	number int32
}

func (id ID) partition() partition { return partition{id.Topic, id.Partition} }

// The caller of mark holds mu.
func (l *Log) mark(m mark) *record.Offset {
	return [...]*record.Offset{&l.recoveryPoint, &l.highWatermark, &l.start, &l.cleanedTo}[m]
}

// toWrite is what a checkpoint file should say of the log. The caller holds mu.
func (l *Log) toWrite(m mark) record.Offset {
	switch m {
	case startCopies:
		return l.start
	case abortSums:
		return l.sumAborted()
	default:
		return *l.mark(m)
	}
}

// checksumRow is the entry in the copy of the log starts that holds the sum of the others. No topic can have its name.
var checksumRow = partition{topic: "#checksum"}

func checksumOf(offsets map[partition]record.Offset) record.Offset {
	others := maps.Clone(offsets)
	delete(others, checksumRow)
	return record.Offset(crc32.ChecksumIEEE(encodeCheckpoint(others)))
}

// trustedStart takes a log start from the copy, if that has passed its checksum. Without one it takes the lower of the
// two, since retention deletes whatever is below it.
func trustedStart(written *[markCount]map[partition]record.Offset, p partition) record.Offset {
	copied, found := written[startCopies][p]
	if _, checked := written[startCopies][checksumRow]; checked {
		return copied
	}
	if found {
		return min(copied, written[starts][p])
	}
	return written[starts][p]
}

// readCheckpoints fills f.written. A damaged file counts as empty, which costs only time.
func (s *Store) readCheckpoints(f *folder, entries []disk.Entry) error {
	for m, name := range checkpointFiles {
		path := filepath.Join(f.path, name)
		f.written[m] = map[partition]record.Offset{}
		if !slices.Contains(entries, disk.Entry{Name: name}) {
			continue
		}
		data, err := disk.ReadFile(s.fs, path)
		if err != nil {
			return err
		}
		if f.written[m], err = decodeCheckpoint(data); err != nil {
			s.logger.Warn("ignoring a damaged checkpoint", "file", path, "error", err)
		}
	}
	return nil
}

// Checkpoint makes every log's start durable.
func (s *Store) Checkpoint() error {
	if s.stopping.Err() != nil {
		return ErrClosed
	}
	var err error
	for _, f := range s.folders.all {
		err = errors.Join(err, s.checkpoint(f, starts))
	}
	return storageError(err)
}

// checkpointQuietly is for marks that are safe to have out of date.
func (s *Store) checkpointQuietly(marks ...mark) {
	if !s.awaitLoaded() {
		return
	}
	for _, f := range s.folders.all {
		if err := s.checkpoint(f, marks...); err != nil {
			s.logger.Warn("cannot write a checkpoint", "error", err)
		}
	}
}

// awaitLoaded reports whether every folder has been loaded. Background work can begin before that, and a checkpoint
// written then would leave out the logs that are still to come.
func (s *Store) awaitLoaded() bool {
	s.loading.Wait()
	return s.loaded
}

// checkpoint durably rewrites those of a folder's checkpoints that have changed. Offsets of 0 are left out.
func (s *Store) checkpoint(f *folder, marks ...mark) error {
	if f.failure.Load() != nil {
		return nil // Its logs are offline, and the other folders must go on.
	}
	f.checkpointMu.Lock()
	defer f.checkpointMu.Unlock()
	changed := map[mark]map[partition]record.Offset{}
	var writes errgroup.Group
	for _, m := range marks {
		marks = slices.Concat(marks, guards[m])
	}
	for _, m := range marks {
		if offsets := s.collect(f, m); !maps.Equal(offsets, f.written[m]) {
			changed[m] = offsets
			writes.Go(func() error { return f.replace(checkpointFiles[m], encodeCheckpoint(offsets)) })
		}
	}
	err := writes.Wait()
	if err == nil && len(changed) > 0 {
		err = s.fs.SyncDir(f.path)
	}
	for m, offsets := range changed {
		if err != nil { // The disk may hold either version. Note the higher of each, and that neither is sure.
			for p, offset := range f.written[m] {
				offsets[p] = max(offsets[p], offset)
			}
			offsets[partition{}] = 0
		}
		f.written[m] = offsets
	}
	return err
}

func (s *Store) collect(f *folder, m mark) map[partition]record.Offset {
	offsets := map[partition]record.Offset{}
	for _, l := range s.Logs() {
		l.mu.Lock()
		arriving := (m == starts || m == startCopies) && l.move != nil && l.move.to == f
		if offset := l.toWrite(m); (l.folder == f || arriving) && offset > 0 {
			offsets[l.id.partition()] = offset
		}
		l.mu.Unlock()
	}
	if m == startCopies && len(offsets) > 0 {
		offsets[checksumRow] = checksumOf(offsets)
	}
	return offsets
}

// decodeCheckpoint returns an empty map with its error.
func decodeCheckpoint(data []byte) (map[partition]record.Offset, error) {
	offsets := map[partition]record.Offset{}
	rows, err := checkpoint.Decode(data, 3)
	for _, row := range rows {
		number, numberErr := strconv.ParseUint(row[1], 10, 31)
		offset, offsetErr := strconv.ParseUint(row[2], 10, 63)
		offsets[partition{row[0], int32(number)}] = record.Offset(offset)
		err = errors.Join(err, numberErr, offsetErr)
	}
	if sum, found := offsets[checksumRow]; found && err == nil && sum != checksumOf(offsets) {
		err = errors.New("it does not match its checksum")
	}
	if err != nil {
		clear(offsets)
	}
	return offsets, err
}

func encodeCheckpoint(offsets map[partition]record.Offset) []byte {
	lines := make([]string, 0, len(offsets))
	for p, offset := range offsets {
		lines = append(lines, fmt.Sprintf("%s %d %d", p.topic, p.number, offset))
	}
	slices.Sort(lines)
	return checkpoint.Encode(lines)
}

// retractCheckpoints rewrites any checkpoint that claims more for this log than is true: after a truncation, or for a
// deleted log of the same name. It must come before the log is written to.
func (l *Log) retractCheckpoints() error {
	var ahead []mark
	l.folder.checkpointMu.Lock()
	l.mu.Lock()
	for _, m := range allMarks {
		if l.folder.written[m][l.id.partition()] > *l.mark(m) {
			ahead = append(ahead, m)
		}
	}
	l.mu.Unlock()
	l.folder.checkpointMu.Unlock()
	if len(ahead) == 0 {
		return nil
	}
	return l.store.checkpoint(l.folder, ahead...)
}
