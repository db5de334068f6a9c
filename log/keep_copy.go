package log

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

// KeepCopy copies the segments that hold an offset and those after it among the folders that are set aside. It is for
// sound records that are about to be cut off. A failure is only logged, so that a full disk does not stop the cut.
func (l *Log) KeepCopy(from record.Offset) {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	var bases []record.Offset
	for _, s := range l.segments[l.segmentAt(from):] {
		bases = append(bases, s.base)
	}
	l.keepCopy(bases)
}

// The caller of keepCopy holds writeMu, or is loading the log.
func (l *Log) keepCopy(bases []record.Offset) {
	to := l.strayPath()
	err := l.fs().MkdirAll(to)
	names := []string{metadataFile}
	for _, base := range bases {
		names = append(names, segmentName(base, logSuffix))
	}
	for _, name := range names {
		if err == nil {
			err = disk.IgnoreMissing(copyFile(l.fs(), filepath.Join(l.path, name), filepath.Join(to, name)))
		}
	}
	for dir := to; err == nil && dir != filepath.Dir(l.folder.path); dir = filepath.Dir(dir) {
		err = l.fs().SyncDir(dir)
	}
	if err != nil {
		l.warn("cannot keep a copy of the records that are cut off", errors.Join(err, l.fs().RemoveAll(to)))
		return
	}
	l.logger().Warn(fmt.Sprintf("kept a copy of the records that are cut off in %s. To read them, run: "+
		"minikafka import %s --data NEW", to, filepath.Dir(to)))
}

func copyFile(fsys disk.FS, from, to string) error {
	in, err := fsys.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := fsys.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.NewOffsetWriter(out, 0), io.NewSectionReader(in, 0, math.MaxInt64))
	return errors.Join(err, out.Sync(), out.Close())
}

// hasSoundBatchAfter reports that the damage at which a segment's scan ended is more than a torn last write.
func (s *segment) hasSoundBatchAfter() bool {
	f, err := s.file.Acquire()
	if err != nil {
		return false
	}
	defer s.file.Release()
	info, err := f.Stat()
	if err != nil {
		return false
	}
	rest := io.NewSectionReader(f, s.sizeBytes, info.SizeBytes-s.sizeBytes)
	found := func(record.Batch) error { return errStop }
	return errors.Is(salvage(rest, rest.Size(), s.next, math.MaxInt64, found, func() {}), errStop)
}
