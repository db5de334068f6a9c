package log

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/log/internal/handle"
	"github.com/minikafka/minikafka/protocol/record"
)

// Capture takes logs as they are at one instant, so that a transaction's marker is never there without its records.
// The logs go on serving. The copies can be read until they are closed, even if their segments are deleted meanwhile.
func Capture(logs []*Log) (copies []*Copy, err error) {
	for err = handle.ErrRetired; errors.Is(err, handle.ErrRetired); { // A segment went before it could be opened.
		if copies, err = capture(logs); err != nil {
			CloseCopies(copies)
		}
	}
	return copies, err
}

func capture(logs []*Log) ([]*Copy, error) {
	copies, segments := make([]*Copy, len(logs)), make([][]segment, len(logs))
	var failure error
	truncations := make([]int64, len(logs))
	for _, l := range logs {
		l.mu.Lock()
	}
	for i, l := range logs {
		copies[i] = &Copy{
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
			var pin handle.Pin
			if pin, failure = s.file.Pin(); failure == nil {
				copies[i].Segments = append(copies[i].Segments, SegmentCopy{
					Base: int64(s.base), SizeBytes: s.sizeBytes, NewestMs: s.newest(),
					Data: io.NewSectionReader(capturedFile{pin, l, truncations[i]}, 0, s.sizeBytes), Close: pin.Release,
				})
			}
		}
	}
	return copies, failure
}

// capturedFile is a segment of a log that goes on serving.
type capturedFile struct {
	pin         handle.Pin
	log         *Log
	truncations int64
}

func (f capturedFile) ReadAt(buffer []byte, at int64) (int, error) {
	n, err := f.pin.ReadAt(buffer, at)
	if errors.Is(err, handle.ErrRetired) || f.log.truncations.Load() != f.truncations {
		return 0, fmt.Errorf("%s was truncated, deleted or closed while it was copied; try again", f.log.ID())
	}
	return n, err
}

// Capture takes logs from the folders of a broker that is not running. It leaves out those that have no folder.
func (f *Folders) Capture(ids []ID) (copies []*Copy, err error) {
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
			c := &Copy{
				Topic: id.Topic, Partition: id.Partition, Start: int64(trustedStart(&marks, p)),
				HighWatermark: int64(marks[highWatermarks][p]), CleanedTo: int64(marks[cleanerOffsets][p]),
			}
			copies = append(copies, c)
			if err == nil {
				err = f.listSegments(dir, c)
			}
		}
	}
	if err != nil {
		CloseCopies(copies)
	}
	return copies, err
}

func (f *Folders) listSegments(dir string, into *Copy) error {
	files, err := listFolder(f.fs, dir)
	if err != nil {
		return err
	}
	unpooled := handle.NewPool(f.fs, 0, nil) // It opens a file for each read.
	for _, base := range files.bases(logSuffix) {
		path := filepath.Join(dir, segmentName(base, logSuffix))
		info, err := f.fs.Stat(path)
		if err != nil {
			return err
		}
		pin, err := unpooled.Handle(path).Pin()
		if err != nil {
			return err
		}
		into.Segments = append(into.Segments, SegmentCopy{
			Base: int64(base), SizeBytes: info.SizeBytes, NewestMs: info.Modified.UnixMilli(),
			Data: io.NewSectionReader(pin, 0, info.SizeBytes), Close: pin.Release,
		})
	}
	return nil
}
