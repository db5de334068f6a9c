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

	segments  []sourceSegment
	cleanedTo record.Offset
}

type sourceSegment struct {
	base   record.Offset
	suffix string
}

// FindSources lists the partition folders in a data folder. Given a partition folder, it lists just that.
func FindSources(dir string) ([]Source, error) {
	entries, err := disk.OS{}.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if _, isLog := parseFolderName(filepath.Base(dir)); isLog && holdsLog(dir) {
		dir, entries = filepath.Dir(dir), []disk.Entry{{Name: filepath.Base(dir), IsDir: true}}
	}
	var marks [markCount]map[partition]record.Offset
	for m, name := range checkpointFiles {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // Without one, records that were hidden are copied too.
		marks[m], _ = decodeCheckpoint(data)
	}
	var sources []Source
	for _, e := range entries {
		id, isLog := parseFolderName(e.Name)
		if !isLog || !e.IsDir || id.Topic == "__cluster_metadata" {
			continue
		}
		s := Source{ID: id, Path: filepath.Join(dir, e.Name)}
		s.Start, s.cleanedTo = trustedStart(&marks, id.partition()), marks[cleanerOffsets][id.partition()]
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
	file, err := os.Open(filepath.Join(s.Path, segmentName(s.segments[i].base, s.segments[i].suffix)))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	below := record.Offset(math.MaxInt64)
	if i+1 < len(s.segments) && s.segments[i].suffix == logSuffix {
		below = s.segments[i+1].base
	}
	return salvage(file, info.Size(), s.segments[i].base, below, visit, skipped)
}

// Tail is the leader epoch of the last batch, and the offset after it. Of two replicas, the higher pair is the newer.
func (s *Source) Tail() (epoch record.LeaderEpoch, end record.Offset, err error) {
	for i := len(s.segments) - 1; i >= 0 && end == 0 && err == nil; i-- {
		err = s.read(i, func(b record.Batch) error {
			epoch, end = b.LeaderEpoch(), b.NextOffset()
			return nil
		}, func() {})
	}
	return epoch, end, err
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
