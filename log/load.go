package log

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/epoch"
	"github.com/minikafka/minikafka/protocol/record"
)

const (
	metadataFile   = "partition.metadata"
	metadataPrefix = "version: 0\ntopic_id: "
)

// listing is the base offsets in a log's folder, in order, by suffix.
type listing map[string][]record.Offset

func (l *Log) list() (listing, error) { return listFolder(l.fs(), l.path) }

func listFolder(fsys disk.FS, dir string) (listing, error) {
	entries, err := fsys.ReadDir(dir)
	files := listing{}
	for _, e := range entries {
		if len(e.Name) > offsetDigits && !e.IsDir {
			if base, err := strconv.ParseUint(e.Name[:offsetDigits], 10, 63); err == nil {
				suffix := e.Name[offsetDigits:]
				files[suffix] = append(files[suffix], record.Offset(base))
			}
		}
	}
	return files, err
}

func (f listing) bases(suffix string) []record.Offset { return f[suffix] }

func (f listing) has(base record.Offset, suffix string) bool {
	_, found := slices.BinarySearch(f[suffix], base)
	return found
}

// load reads a log's folder. The marks hold what the checkpoints said. Nobody else knows of the log yet, so what it
// calls needs no lock.
func (l *Log) load(clean bool) error {
	l.hasFolder = true
	data, err := disk.ReadFile(l.fs(), filepath.Join(l.path, metadataFile))
	if disk.IgnoreMissing(err) != nil {
		return err
	}
	l.id.TopicID = decodeTopicID(data)
	if l.id.TopicID == [16]byte{} {
		l.store.dataMissing.Store(true) // It may yet be set aside, and by then the controller has asked.
	}
	files, err := l.list()
	if err != nil {
		return err
	}
	deleting := len(files.bases(logSuffix+deletedSuffix)) > 0
	if files, err = l.finishInterrupted(files); err != nil {
		return err
	}
	bases := files.bases(logSuffix)
	l.end = l.start
	if len(bases) > 0 {
		l.end = bases[0]
		if !deleting {
			l.reportLost(l.start, bases[0], "their segment files are missing")
		}
	}
	saved, torn, err := l.readAborted(files)
	if err != nil {
		return err
	}
	abortsKnown := !torn && l.listsEveryAbort(saved)
	trusted, err := l.openTrusted(files, clean)
	if err != nil {
		return err
	}
	if err := errors.Join(l.loadEpochs(), l.restoreProducers(files.bases(snapshotSuffix))); err != nil {
		return err
	}
	known := max(l.recoveryPoint, l.highWatermark)
	if clean {
		l.stoppedAt = l.recoveryPoint
	}
	if err := l.recover(files, bases[trusted:]); err != nil {
		return err
	}
	l.reportLost(l.end, known, "the log ends before its checkpoint")
	l.store.usedBytes.Add(l.sizeBytes)
	if err := l.checkAborted(trusted, torn); err != nil {
		return err
	}
	if err := l.dropUnmarked(l.unconfirmed(saved)); err != nil {
		return err
	}
	doubtful := slices.DeleteFunc(l.takeHoles(), func(h hole) bool { return abortsKnown && h.upTo <= l.recoveryPoint })
	if err := l.dropUndecided(doubtful); err != nil {
		return err
	}
	return l.fitMarksToSegments(files)
}

// decodeTopicID reads partition.metadata. The id is zero if the file is damaged.
func decodeTopicID(data []byte) (id [16]byte) {
	if encoded, ok := strings.CutPrefix(string(data), metadataPrefix); ok {
		id, _ = decodeID(strings.TrimSpace(encoded))
	}
	return id
}

// openTrusted opens the segments that were synced along with their indexes, reading only their ends.
// It returns how many there are.
func (l *Log) openTrusted(files listing, clean bool) (int, error) {
	bases := files.bases(logSuffix)
	var segments []*segment
	for i, base := range bases {
		last := i == len(bases)-1
		if !clean && (last || bases[i+1] >= l.recoveryPoint) {
			break
		}
		s, err := l.openSegment(base, files)
		if errors.Is(err, errBadIndex) || errors.Is(err, record.ErrCorrupt) || err == nil && !last && s.next > bases[i+1] {
			s.file.Retire()
			if last {
				break
			}
			s, err = l.rescanClosed(s, bases[i+1])
		}
		if err != nil {
			return 0, err
		}
		l.reportLost(l.end, base, "their segment files are missing or damaged")
		segments, l.end = append(segments, s), s.next
	}
	l.setSegments(segments)
	return len(segments), nil
}

// openSegment learns a segment's extent from its indexes, and checks that against the batches after the last entry.
func (l *Log) openSegment(base record.Offset, files listing) (*segment, error) {
	s := l.newSegment(base, l.store.files.Handle(l.file(base, logSuffix)))
	info, err := l.fs().Stat(l.file(base, logSuffix))
	if err != nil {
		return s, err
	}
	s.sizeBytes, s.modifiedMs = info.SizeBytes, info.Modified.UnixMilli()
	s.uncheckedTo = s.sizeBytes
	if files.has(base, txnIndexSuffix) {
		data, err := disk.ReadFile(l.fs(), l.file(base, txnIndexSuffix))
		if err != nil {
			return s, err
		}
		s.aborted, _ = decodeAborted(data, base) // A damaged one counts as empty, until checkAborted rebuilds it.
		s.abortedSaved = len(s.aborted)
	}
	lastOffset, _, offsetErr := s.offsets.load(l.fs(), l.file(base, indexSuffix))
	lastTime, timed, timeErr := s.times.load(l.fs(), l.file(base, timeIndexSuffix))
	if err := errors.Join(offsetErr, timeErr); err != nil || s.sizeBytes == 0 {
		return s, errors.Join(err, s.checkEmpty())
	}
	newest, err := s.readEnds(lastOffset)
	if err != nil {
		return s, err
	}
	s.maxTimestamp, s.indexedTimestamp, s.maxTimestampAt = lastTime.key, lastTime.key, base+record.Offset(lastTime.value)
	if !timed || s.maxTimestamp < max(s.firstTimestamp, newest, 1) || s.maxTimestampAt >= s.next {
		return s, errBadIndex // Retention would act on this timestamp.
	}
	return s, nil
}

func (s *segment) checkEmpty() error {
	if s.sizeBytes == 0 && s.offsets.savedBytes+s.times.savedBytes > 0 {
		return errBadIndex
	}
	return nil
}

// readEnds reads a segment's first header, and those from its last index entry on. It returns the newest
// timestamp of those.
func (s *segment) readEnds(last indexEntry) (newest int64, _ error) {
	err := s.each(0, record.HeaderBytes, func(w *walker) error {
		s.firstTimestamp = w.batch.MaxTimestamp()
		return errStop
	})
	if err != nil {
		return 0, err
	}
	if last.value >= s.sizeBytes || last.value == 0 && s.offsets.savedBytes > 0 {
		return 0, errBadIndex
	}
	s.sinceIndexBytes = s.sizeBytes - last.value
	err = s.each(last.value, smallReadBytes, func(w *walker) error {
		if w.position == last.value && last.value > 0 && w.batch.LastOffset() != s.base+record.Offset(last.key) {
			return errBadIndex
		}
		err := s.follows(w.batch)
		s.next = w.batch.NextOffset()
		if w.batch.Count() > 0 {
			newest = max(newest, w.batch.MaxTimestamp())
		}
		return err
	})
	return newest, err
}

// loadEpochs finds the epochs of the trusted segments.
func (l *Log) loadEpochs() error {
	if l.sizeBytes == 0 {
		return nil
	}
	data, err := disk.ReadFile(l.fs(), filepath.Join(l.path, epochFile))
	if disk.IgnoreMissing(err) != nil {
		return err
	}
	if l.epochs, err = epoch.Decode(data); err == nil {
		l.epochs.DropFrom(l.end)
		return nil
	}
	l.touched = true
	for _, s := range l.segments {
		err := s.each(0, smallReadBytes, func(w *walker) error {
			l.epochs.Assign(w.batch.LeaderEpoch(), w.batch.BaseOffset())
			return nil
		})
		if ignoreDamage(err) != nil {
			return err
		}
	}
	return nil
}

// fitMarksToSegments fits the marks to the segments that were found, and removes files that belong to none.
func (l *Log) fitMarksToSegments(files listing) error {
	for _, suffix := range []string{indexSuffix, timeIndexSuffix, txnIndexSuffix} {
		for _, base := range files.bases(suffix) {
			if files.has(base, logSuffix) {
				continue
			}
			if suffix == indexSuffix && base >= l.end {
				l.store.dataMissing.Store(true)
				l.logger().Error(fmt.Sprintf("any offsets from %d on are lost; the rest of the partition is still served", base),
					"reason", "the file "+segmentName(base, logSuffix)+" is missing")
			}
			if err := l.removeFiles(base, suffix); err != nil {
				return err
			}
		}
	}
	if len(l.segments) > 0 {
		l.start = min(max(l.start, l.segments[0].base), l.end)
	}
	l.highWatermark = min(max(l.highWatermark, l.start), l.end)
	l.recoveryPoint, l.cleanedTo = min(l.recoveryPoint, l.end), min(l.cleanedTo, l.end)
	l.epochs.DropBefore(l.start)
	l.producers.Replicated(l.highWatermark)
	return l.pruneSnapshots(files.bases(snapshotSuffix))
}
