package log

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/producer"
	"github.com/minikafka/minikafka/protocol/record"
)

// Source is a partition folder that a stopped broker left, be it minikafka or Apache Kafka. It is only ever read.
type Source struct {
	ID        ID
	Path      string
	SizeBytes int64
	Start     record.Offset // Records below it were deleted, though their segment is still there.
	// HighWatermark is as it was last written down, so later records may have been committed too.
	HighWatermark record.Offset

	segments  []sourceSegment
	cleanedTo record.Offset
	// abortSum covers the aborts below recoveryPoint. It is 0 if there is none, as in Kafka's folders.
	abortSum, recoveryPoint record.Offset
}

type sourceSegment struct {
	base   record.Offset
	suffix string
}

// FindSources lists the partition folders in a data folder. Given a partition folder, it lists just that.
func FindSources(dir string) ([]Source, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, err
	}
	// A crash may have left a replica's only copy at the last step of a move between folders.
	paths := slices.Concat(subfolders(disk.OS{}, dir), subfolders(disk.OS{}, filepath.Join(dir, movedFolder)))
	if _, isLog := parseFolderName(filepath.Base(dir)); isLog && holdsLog(dir) {
		dir, paths = filepath.Dir(dir), []string{dir}
	}
	var marks [markCount]map[partition]record.Offset
	for m, name := range checkpointFiles {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // Without one, records that were hidden are copied too.
		marks[m], _ = decodeCheckpoint(data)
	}
	var sources []Source
	for _, path := range paths {
		id, isLog := parseFolderName(filepath.Base(path))
		if !isLog || id.Topic == "__cluster_metadata" {
			continue
		}
		s := Source{ID: id, Path: path, HighWatermark: marks[highWatermarks][id.partition()]}
		s.Start, s.cleanedTo = trustedStart(&marks, id.partition()), marks[cleanerOffsets][id.partition()]
		s.abortSum, s.recoveryPoint = marks[abortSums][id.partition()], marks[recoveryPoints][id.partition()]
		if err := s.list(); err != nil {
			return nil, err
		}
		if holdsLog(s.Path) {
			sources = append(sources, s)
		}
	}
	return sources, nil
}

// holdsLog tells a partition folder from one that only has such a name, like node-1.
func holdsLog(dir string) bool {
	files, _ := listFolder(disk.OS{}, dir)
	return len(files) > 0 || exists(disk.OS{}, filepath.Join(dir, metadataFile))
}

func (s *Source) list() error {
	data, _ := os.ReadFile(filepath.Join(s.Path, metadataFile))
	s.ID.TopicID = decodeTopicID(data)
	files, err := listFolder(disk.OS{}, s.Path)
	if err != nil {
		return err
	}
	// A compaction that had finished its .swap file replaces what that covers, as it would have at the next start.
	suffixes := []string{logSuffix + swapSuffix, logSuffix}
	if len(files.bases(logSuffix+cleanedSuffix)) > 0 {
		suffixes = suffixes[1:]
	}
	for _, suffix := range suffixes {
		for _, base := range files.bases(suffix) {
			info, _ := disk.OS{}.Stat(filepath.Join(s.Path, segmentName(base, suffix)))
			s.segments, s.SizeBytes = append(s.segments, sourceSegment{base, suffix}), s.SizeBytes+info.SizeBytes
		}
	}
	slices.SortStableFunc(s.segments, func(a, b sourceSegment) int { return cmp.Compare(a.base, b.base) })
	return nil
}

// read visits the sound batches of one segment.
func (s *Source) read(i int, visit func(record.Batch) error, skipped func()) error {
	below := record.Offset(math.MaxInt64)
	if i+1 < len(s.segments) && s.segments[i].suffix == logSuffix {
		below = s.segments[i+1].base
	}
	path := filepath.Join(s.Path, segmentName(s.segments[i].base, s.segments[i].suffix))
	return ReadBatches(path, s.segments[i].base, below, visit, skipped)
}

// ReadBatches visits the sound batches of a file whose offsets lie from base up to below.
// It calls skipped after damage.
func ReadBatches(path string, base, below record.Offset, visit func(record.Batch) error, skipped func()) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return salvage(file, info.Size(), base, below, visit, skipped)
}

// FirstSegment is the offset at which the oldest segment begins, or 0.
func (s *Source) FirstSegment() record.Offset {
	if len(s.segments) == 0 {
		return 0
	}
	return s.segments[0].base
}

// Tail is the leader epoch of the last batch, and the offset after it. Of two replicas, the higher pair is the newer.
// A log whose records were all deleted ends where it starts.
func (s *Source) Tail() (epoch record.LeaderEpoch, end record.Offset, err error) {
	for i := len(s.segments) - 1; i >= 0 && end == 0 && err == nil; i-- {
		err = s.read(i, func(b record.Batch) error {
			epoch, end = b.LeaderEpoch(), b.NextOffset()
			return nil
		}, func() {})
	}
	return epoch, max(end, s.Start), err
}

// aborts lists what the source's .txnindex files say, in order.
func (s *Source) aborts() (all []producer.Ended) {
	files, _ := listFolder(disk.OS{}, s.Path)
	for _, base := range files.bases(txnIndexSuffix) {
		data, _ := os.ReadFile(filepath.Join(s.Path, segmentName(base, txnIndexSuffix)))
		entries, _ := decodeAborted(data, base)
		all = append(all, entries...)
	}
	return all
}

// listsEveryAbort reports that the .txnindex files miss no abort below an offset.
func (s *Source) listsEveryAbort(upTo record.Offset) bool {
	sum := checksumAborted(0, below(s.aborts(), s.recoveryPoint))
	return upTo <= s.recoveryPoint && record.Offset(sum)+1 == s.abortSum
}

// firstSnapshotFrom returns the state in the first sound snapshot at or after an offset, or else an empty one.
func (s *Source) firstSnapshotFrom(offset record.Offset) producer.State {
	files, _ := listFolder(disk.OS{}, s.Path)
	for _, at := range files.bases(snapshotSuffix) {
		if at < offset {
			continue
		}
		data, _ := os.ReadFile(filepath.Join(s.Path, segmentName(at, snapshotSuffix)))
		if state, err := producer.Restore(data); err == nil {
			return state
		}
	}
	return producer.State{}
}
