package log

// Taking a stage can be interrupted anywhere, and is then simply done again. For as long as the stage's folder exists,
// its checkpoints say which logs it had. One that they list and that has left the stage is in its place already.

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/minikafka/minikafka/internal/disk"
)

// sealedStage is the part of a stage that lies in one data folder.
type sealedStage struct {
	*folder
	home    *folder
	waiting []ID               // The logs that are still in it.
	moved   map[partition]bool // The logs that have been renamed into the data folder.
}

func (s *Store) readStage(home *folder, id uint64) (*sealedStage, error) {
	stage := &sealedStage{folder: home.stage(id), home: home, moved: map[partition]bool{}}
	entries, err := s.fs.ReadDir(stage.path)
	if err != nil {
		return nil, err
	}
	if err := s.readCheckpoints(stage.folder, entries); err != nil {
		return nil, err
	}
	for _, m := range []mark{recoveryPoints, highWatermarks} {
		for p := range stage.written[m] {
			stage.moved[p] = true
		}
	}
	for _, e := range entries {
		if log, isLog := parseFolderName(e.Name); isLog && e.IsDir {
			stage.waiting = append(stage.waiting, log)
			delete(stage.moved, log.partition())
		}
	}
	return stage, nil
}

// movedFromStages finds the logs of a data folder whose marks are still in a stage's checkpoints, and not in its own.
func (s *Store) movedFromStages(home *folder, entries []disk.Entry) (map[partition]*folder, error) {
	sources := map[partition]*folder{}
	for _, id := range stagesAmong(entries) {
		stage, err := s.readStage(home, id)
		if errors.Is(err, fs.ErrNotExist) { // It was discarded just now.
			continue
		}
		if err != nil {
			return nil, err
		}
		for p := range stage.moved {
			sources[p] = stage.folder
		}
	}
	return sources, nil
}

// TakeStage deletes the logs of the topics that a stage replaces, and puts the stage's logs in their place. Nobody may
// use those topics until it has succeeded.
func (s *Store) TakeStage(id uint64, isReplaced func(topic string) bool) error {
	s.lifecycleMu.Lock()
	defer s.lifecycleMu.Unlock()
	var stages []*sealedStage
	for _, home := range s.folders.all {
		stage, err := s.readStage(home, id)
		if disk.IgnoreMissing(err) != nil {
			return storageError(err)
		}
		if stage != nil {
			stages = append(stages, stage)
		}
	}
	// Each step is done in every folder before the next, since a new log may lie in another folder than the old one.
	for _, step := range []func(*sealedStage) error{
		func(stage *sealedStage) error { return s.deleteReplaced(stage, isReplaced) },
		func(stage *sealedStage) error { return s.moveIn(stage, isReplaced) },
		func(stage *sealedStage) error { return s.checkpoint(stage.home, allMarks...) },
		func(stage *sealedStage) error { return stage.home.discardStage(id) },
	} {
		for _, stage := range stages {
			if err := step(stage); err != nil {
				return storageError(err)
			}
		}
	}
	return nil
}

func (s *Store) deleteReplaced(stage *sealedStage, isReplaced func(topic string) bool) error {
	for _, l := range s.Logs() {
		if l.home() == stage.home && isReplaced(l.id.Topic) && !stage.moved[l.id.partition()] {
			if err := s.delete(l); err != nil {
				return err
			}
		}
	}
	return s.fs.SyncDir(stage.home.path)
}

func (s *Store) moveIn(stage *sealedStage, isReplaced func(topic string) bool) error {
	for _, id := range slices.DeleteFunc(stage.waiting, func(id ID) bool { return !isReplaced(id.Topic) }) {
		to := filepath.Join(stage.home.path, id.String())
		if err := stage.home.rename(filepath.Join(stage.path, id.String()), to); err != nil {
			return err
		}
		stage.moved[id.partition()] = true
	}
	if err := errors.Join(s.fs.SyncDir(stage.home.path), s.fs.SyncDir(stage.path)); err != nil {
		return err
	}
	for p := range stage.moved {
		if s.Find(p.topic, p.number) != nil {
			continue
		}
		l := newLog(s, stage.home, ID{Topic: p.topic, Partition: p.number})
		if err := l.loadWithMarksOf(stage.folder, true); err != nil {
			l.stop()
			return err
		}
		s.add(l)
	}
	return nil
}
