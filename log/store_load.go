package log

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/internal/disk"
)

// loadFolder loads the logs of one data folder, side by side.
func (s *Store) loadFolder(f *folder) error {
	entries, err := s.fs.ReadDir(f.path)
	if err = errors.Join(err, s.readCheckpoints(f, entries)); err != nil {
		return err
	}
	clean := slices.Contains(entries, disk.Entry{Name: cleanMarkFile})
	s.cleanShutdown = s.cleanShutdown && clean
	if clean { // It must be gone for good before anything is written.
		if err := errors.Join(s.fs.Remove(filepath.Join(f.path, cleanMarkFile)), s.fs.SyncDir(f.path)); err != nil {
			return err
		}
	}
	staged, err := s.movedFromStages(f, entries)
	if err != nil {
		return err
	}
	logs, deleted := s.sortEntries(f, entries)
	var loading errgroup.Group
	loading.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, l := range logs {
		loading.Go(func() error { return l.loadWithMarksOf(cmp.Or(staged[l.id.partition()], f), clean) })
	}
	err = loading.Wait()
	for _, l := range logs {
		if twin := s.Find(l.id.Topic, l.id.Partition); twin != nil {
			l.stop()
			err = errors.Join(err, fmt.Errorf("%s and %s are the same partition; remove one of them", twin.path, l.path))
			continue
		}
		s.add(l)
	}
	if err != nil {
		return err
	}
	if len(deleted) == 0 {
		s.reportLostFolders(f)
	}
	for _, l := range logs {
		err = errors.Join(err, l.retractCheckpoints())
	}
	s.discard(deleted...)
	return err
}

// loadWithMarksOf loads a log by what the checkpoints of a folder say of it.
func (l *Log) loadWithMarksOf(f *folder, clean bool) error {
	for _, m := range allMarks {
		*l.mark(m) = f.written[m][l.id.partition()]
	}
	l.start = trustedStart(&f.written, l.id.partition())
	home := l.folder
	l.folder = f
	err := l.load(clean)
	l.folder = home
	if err != nil {
		return fmt.Errorf("cannot load %s: %w", l.path, err)
	}
	return nil
}

// sortEntries picks out the folders of logs and of deleted logs, and warns of whatever is not ours.
func (s *Store) sortEntries(f *folder, entries []disk.Entry) (logs []*Log, deleted []trash) {
	for _, e := range entries {
		id, isLog := parseFolderName(e.Name)
		switch {
		case e.IsDir && isLog:
			logs = append(logs, newLog(s, f, id))
		case e.IsDir && isTrash(e.Name):
			deleted = append(deleted, trash{path: filepath.Join(f.path, e.Name)})
		case !isOurs(e.Name):
			s.logger.Warn("skipping an entry of the data folder that is not a partition", "path", filepath.Join(f.path, e.Name))
		}
	}
	return logs, deleted
}

func parseFolderName(name string) (ID, bool) {
	const topicCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	dash := strings.LastIndexByte(name, '-')
	number, err := strconv.ParseUint(name[dash+1:], 10, 31)
	id := ID{Topic: name[:max(dash, 0)], Partition: int32(number)}
	return id, err == nil && id.Topic != "" && id.String() == name && strings.Trim(id.Topic, topicCharacters) == ""
}

func isOurs(name string) bool {
	name = strings.TrimSuffix(name, ".tmp")
	return slices.Contains(checkpointFiles, name) || name == metaFile || name == lockFile || name == cleanMarkFile ||
		name == ".gitignore" || strings.HasPrefix(name, "minikafka-") || strings.HasPrefix(name, "__cluster_metadata")
}

// reportLostFolders names the partitions that the checkpoints know of, and that have no folder.
func (s *Store) reportLostFolders(f *folder) {
	reported := map[partition]bool{}
	for _, m := range []mark{recoveryPoints, highWatermarks} {
		for p := range f.written[m] {
			if s.Find(p.topic, p.number) == nil && !reported[p] {
				reported[p] = true
				end := max(f.written[recoveryPoints][p], f.written[highWatermarks][p])
				newLog(s, f, ID{Topic: p.topic, Partition: p.number}).reportLost(f.written[starts][p], end, "its folder is missing")
			}
		}
	}
}
