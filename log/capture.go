package log

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/logcopy"
	"github.com/minikafka/minikafka/log/internal/handle"
	"github.com/minikafka/minikafka/protocol/record"
)

// Capture takes logs as they are at one instant, so that a transaction's marker is never there without its records.
// The logs go on serving. The copies keep their files open until they are closed.
func Capture(logs []*Log) (copies []*logcopy.Log, err error) {
	for err = handle.ErrRetired; errors.Is(err, handle.ErrRetired); { // A segment went before it could be opened.
		if copies, err = capture(logs); err != nil {
			logcopy.Close(copies)
		}
	}
	return copies, err
}

func capture(logs []*Log) ([]*logcopy.Log, error) {
	copies, segments := make([]*logcopy.Log, len(logs)), make([][]segment, len(logs))
	var failure error
	truncations := make([]int64, len(logs))
	for _, l := range logs {
		l.mu.Lock()
	}
	for i, l := range logs {
		copies[i] = &logcopy.Log{
			Topic: l.id.Topic, Partition: l.id.Partition,
			Start: int64(l.start), HighWatermark: int64(l.highWatermark), CleanedTo: int64(l.cleanedTo),
		}
		for _, s := range l.segments {
			segments[i] = append(segments[i], *s)
		}
		truncations[i], failure = l.truncations.Load(), errors.Join(failure, l.failure)
		l.mu.Unlock()
	}
	for i, l := range logs {
		for _, s := range segments[i] {
			if failure != nil {
				return copies, failure
			}
			open := &Range{SizeBytes: int(s.sizeBytes), log: l, truncations: truncations[i], handle: s.file}
			if open.file, failure = s.file.Acquire(); failure == nil {
				copies[i].Segments = append(copies[i].Segments, logcopy.Segment{
					Base: int64(s.base), SizeBytes: s.sizeBytes, NewestMs: s.newest(),
					Data: io.NewSectionReader(open, 0, s.sizeBytes), Close: open.Release,
				})
			}
		}
	}
	return copies, failure
}

// Capture takes logs from the folders of a broker that is not running. It leaves out those that have no folder.
func (f *Folders) Capture(ids []ID) (copies []*logcopy.Log, err error) {
	for _, d := range f.all {
		var marks [markCount]map[partition]record.Offset
		for m, name := range checkpointFiles {
			data, _ := disk.ReadFile(f.fs, filepath.Join(d.path, name))
			marks[m], _ = decodeCheckpoint(data) // One that is missing or damaged counts as empty, as at a start.
		}
		for _, id := range ids {
			dir, p := filepath.Join(d.path, id.String()), id.partition()
			if data, _ := disk.ReadFile(f.fs, filepath.Join(dir, metadataFile)); decodeTopicID(data) != id.TopicID {
				continue
			}
			c := &logcopy.Log{
				Topic: id.Topic, Partition: id.Partition, Start: int64(trustedStart(&marks, p)),
				HighWatermark: int64(marks[highWatermarks][p]), CleanedTo: int64(marks[cleanerOffsets][p]),
			}
			if copies = append(copies, c); err == nil {
				err = f.openSegments(dir, c)
			}
		}
	}
	if err != nil {
		logcopy.Close(copies)
	}
	return copies, err
}

func (f *Folders) openSegments(dir string, into *logcopy.Log) error {
	files, err := listFolder(f.fs, dir)
	if err != nil {
		return err
	}
	for _, base := range files.bases(logSuffix) {
		file, err := f.fs.Open(filepath.Join(dir, segmentName(base, logSuffix)))
		if err != nil {
			return err
		}
		info, err := file.Stat()
		into.Segments = append(into.Segments, logcopy.Segment{
			Base: int64(base), SizeBytes: info.SizeBytes, NewestMs: info.Modified.UnixMilli(),
			Data: io.NewSectionReader(file, 0, info.SizeBytes), Close: func() { _ = file.Close() },
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Install makes a log of a folder that holds nothing but the segments of a copy, and that lies on the volume of the
// first data folder. It reads them as after a crash, which rebuilds all else. Call CheckpointAll after the last.
func (s *Store) Install(id ID, dir string, c *logcopy.Log) error {
	s.lifecycleMu.Lock()
	defer s.lifecycleMu.Unlock()
	if s.Find(id.Topic, id.Partition) != nil {
		return fmt.Errorf("%s exists already", id)
	}
	l := newLog(s, s.folders.all[0], id)
	l.start, l.highWatermark = record.Offset(c.Start), record.Offset(c.HighWatermark)
	l.cleanedTo = record.Offset(c.CleanedTo)
	if len(c.Segments) > 0 {
		l.start = max(l.start, record.Offset(c.Segments[0].Base))
	}
	if err := s.fs.Rename(dir, l.path); err != nil {
		return err
	}
	if err := errors.Join(l.saveTopicID(), l.load(false)); err != nil {
		l.stop()
		return errors.Join(err, s.fs.RemoveAll(l.path))
	}
	s.add(l)
	return nil
}

// CheckpointAll makes every log's start durable, with its high watermark and the cleaner's place.
func (s *Store) CheckpointAll() (err error) {
	for _, f := range s.folders.all {
		err = errors.Join(err, s.checkpoint(f, allMarks...))
	}
	return storageError(err)
}
