package log

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/minikafka/minikafka/internal/disk"
)

// strayFolder holds what was set aside, as TIME/TOPIC-N. Nothing in it is ever served or deleted.
const strayFolder = "minikafka-stray"

// Stray is a partition folder that was set aside, because the metadata neither knows it nor shows that it may go.
type Stray struct {
	Path      string
	SizeBytes int64
}

// SetAside takes a log out of the store, moves its folder out of the way, and warns with the reason and the way back.
func (s *Store) SetAside(l *Log, why string) error {
	s.lifecycleMu.Lock()
	defer s.lifecycleMu.Unlock()
	return storageError(s.setAside(l, why))
}

func (s *Store) setAside(l *Log, why string) error {
	if s.stopping.Err() != nil {
		return ErrClosed
	}
	if s.Find(l.id.Topic, l.id.Partition) != l {
		return nil
	}
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.stop()
	if o := l.Offsets(); o.Start < o.End {
		why = fmt.Sprintf("%s. Its offsets %d to %d are not served", why, o.Start, o.End-1)
	}
	if l.hasFolder {
		if err := l.moveAside(why); disk.IgnoreMissing(err) != nil {
			return err
		}
	}
	s.forget(l)
	s.usedBytes.Add(-l.sizeBytes)
	s.alarms.recoveryPoints.setIn(0) // Or the next start would take its entries for a log that was lost.
	s.alarms.highWatermarks.setIn(0)
	return nil
}

// moveAside moves whatever folder is at the log's path. The caller holds writeMu.
func (l *Log) moveAside(why string) error {
	to := l.strayPath()
	if err := l.fs().MkdirAll(filepath.Dir(to)); err != nil {
		return err
	}
	// The new parents must be on the disk before the old name leaves it.
	if err := errors.Join(l.fs().SyncDir(filepath.Dir(filepath.Dir(to))), l.fs().SyncDir(l.folder.path)); err != nil {
		return err
	}
	if err := l.fs().Rename(l.path, to); err != nil {
		return err
	}
	l.logger().Warn(fmt.Sprintf("set %s aside as %s: %s. To read it, run: minikafka import %s --data NEW. "+
		"Or stop, restore the metadata that it belongs to, and move it back", l.path, to, why, filepath.Dir(to)))
	return l.fs().SyncDir(filepath.Dir(to))
}

// strayPath is a free place for the log among the folders that are set aside.
func (l *Log) strayPath() string {
	at := l.store.clock.Now().UTC().Format("20060102-150405")
	path := filepath.Join(l.folder.path, strayFolder, at, l.name())
	for n := 2; exists(l.fs(), path); n++ {
		path = filepath.Join(l.folder.path, strayFolder, fmt.Sprint(at, ".", n), l.name())
	}
	return path
}

func exists(fsys disk.FS, path string) bool {
	_, err := fsys.Stat(path)
	return err == nil
}

// claimPath makes sure that a log's first write overwrites nobody's files. The caller holds writeMu.
func (l *Log) claimPath() error {
	if l.hasFolder {
		return nil
	}
	if l.folder.ignoresCase {
		if err := l.checkNamesakes(); err != nil {
			return err
		}
	}
	if _, err := l.fs().Stat(l.path); err != nil {
		return disk.IgnoreMissing(err)
	}
	return l.moveAside("it appeared while the broker was running")
}

// checkNamesakes is for two topics that were made before a disk that ignores case joined the cluster.
func (l *Log) checkNamesakes() error {
	for _, other := range l.store.Logs() {
		if other != l && strings.EqualFold(other.path, l.path) && exists(l.fs(), other.path) {
			return fmt.Errorf("%s would share its folder with %s, since the disk ignores case in file names; "+
				"delete one of the two topics", l.name(), other.name())
		}
	}
	return nil
}

// Strays lists the folders that are set aside now, by this run or an earlier one.
func (f *Folders) Strays() []Stray {
	var strays []Stray
	for _, d := range f.all {
		for _, batch := range subfolders(f.fs, filepath.Join(d.path, strayFolder)) {
			for _, path := range subfolders(f.fs, batch) {
				strays = append(strays, Stray{path, segmentBytes(f.fs, path)})
			}
		}
	}
	return strays
}

// FindRecords returns the path of a partition folder that holds records, or nothing if there is none.
func (f *Folders) FindRecords() string {
	for _, d := range f.all {
		if path := d.findRecords(); path != "" {
			return path
		}
	}
	return ""
}

func (d *folder) findRecords() string {
	for _, path := range subfolders(d.fs, d.path) {
		if _, isLog := parseFolderName(filepath.Base(path)); isLog && segmentBytes(d.fs, path) > 0 {
			return path
		}
	}
	return ""
}

// subfolders is empty for a folder that cannot be read.
func subfolders(fsys disk.FS, dir string) (paths []string) {
	entries, _ := fsys.ReadDir(dir)
	for _, e := range entries {
		if e.IsDir {
			paths = append(paths, filepath.Join(dir, e.Name))
		}
	}
	return paths
}

// segmentBytes adds up the .log files of a partition folder, as far as they can be read.
func segmentBytes(fsys disk.FS, dir string) (total int64) {
	files, _ := listFolder(fsys, dir)
	for _, base := range files.bases(logSuffix) {
		info, _ := fsys.Stat(filepath.Join(dir, segmentName(base, logSuffix)))
		total += info.SizeBytes
	}
	return total
}
