package log

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

// A stage's folder, in each of the data folders, has its id between these. No partition's folder can end like that.
const (
	stagePrefix = "minikafka-"
	StageSuffix = ".staged"
)

// Stage builds logs out of sight, which are to replace those of a store. Its folders are laid out like data folders.
// Once it is sealed they hold every file that the logs need, so [Store.TakeStage] has only to rename them.
type Stage struct {
	store *Store
	homes map[*folder]*folder // The data folder around each of the stage's folders.
}

func (d *folder) stage(id uint64) *folder {
	return &folder{fs: d.fs, path: filepath.Join(d.path, fmt.Sprint(stagePrefix, id, StageSuffix))}
}

// BeginStage makes an empty stage, whether or not a store is open on the folders. The caller must Seal or Abandon it.
func (f *Folders) BeginStage(id uint64, o Options) (*Stage, error) {
	staged, homes := &Folders{fs: f.fs, nodeID: f.nodeID}, map[*folder]*folder{}
	for _, home := range f.all {
		if home.failure.Load() != nil {
			continue
		}
		home.creditBytes.Store(0) // So that the volume is measured now.
		d := home.stage(id)
		d.creditBytes.Store(math.MaxInt64) // Room is claimed from the data folder, which has the reserve.
		if err := f.fs.MkdirAll(d.path); err != nil {
			return nil, storageError(err)
		}
		staged.all = append(staged.all, d)
		homes[d] = home
	}
	if len(staged.all) == 0 {
		return nil, fmt.Errorf("%w: every data folder of node %d has failed; restart it", ErrStorage, f.nodeID)
	}
	store, err := Open(staged, o)
	if err != nil {
		return nil, storageError(err)
	}
	store.alarms.stop() // Retention and compaction must wait until the logs are in their place.
	return &Stage{store, homes}, nil
}

// Install makes a log of a copy, which must have a segment. unpack writes the segments into a folder. They are then
// read as after a crash, which rebuilds all else.
func (s *Stage) Install(id ID, c *Copy, unpack func(dir string) error) error {
	s.store.mu.Lock()
	l := newLog(s.store, s.store.emptiestFolder(), id)
	s.store.mu.Unlock()
	var sizeBytes int64
	for _, segment := range c.Segments {
		sizeBytes += segment.SizeBytes + OverheadBytes
	}
	if err := s.homes[l.folder].claimRoom(sizeBytes); err != nil {
		return err
	}
	if err := l.fs().MkdirAll(l.path); err != nil {
		return storageError(err)
	}
	if err := unpack(l.path); err != nil {
		return err
	}
	l.start = record.Offset(max(c.Start, c.Segments[0].Base))
	l.highWatermark = record.Offset(c.HighWatermark)
	l.cleanedTo = record.Offset(c.CleanedTo)
	s.store.add(l)
	if err := l.saveTopicID(); err != nil {
		return storageError(err)
	}
	err := l.load(false)
	l.touched = true
	return storageError(err)
}

// Find returns a staged log for reading, or nil.
func (s *Stage) Find(topic string, number int32) *Log { return s.store.Find(topic, number) }

// SizeBytes is what the staged logs will count against minikafka.disk.max.bytes.
func (s *Stage) SizeBytes() int64 { return s.store.UsedBytes() }

// Seal closes the logs, and makes them durable.
func (s *Stage) Seal() error {
	err := s.store.Close()
	for d, home := range s.homes {
		err = errors.Join(err, d.fs.SyncDir(d.path), d.fs.SyncDir(home.path))
	}
	return storageError(err)
}

// Abandon closes the logs, and leaves their files to [Folders.DiscardStage].
func (s *Stage) Abandon() { s.store.Kill() }

// HasStage reports whether a stage is still to be taken or discarded.
func (f *Folders) HasStage(id uint64) bool {
	for _, d := range f.all {
		if exists(f.fs, d.stage(id).path) {
			return true
		}
	}
	return false
}

// Stages lists the ids of the stages on the disk.
func (f *Folders) Stages() []uint64 {
	var ids []uint64
	for _, d := range f.all {
		entries, _ := f.fs.ReadDir(d.path) // A folder that cannot be read has nothing that could be discarded.
		ids = append(ids, stagesAmong(entries)...)
	}
	return ids
}

func stagesAmong(entries []disk.Entry) (ids []uint64) {
	for _, e := range entries {
		if name, isStage := strings.CutSuffix(e.Name, StageSuffix); isStage {
			if id, err := strconv.ParseUint(strings.TrimPrefix(name, stagePrefix), 10, 64); err == nil {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// DiscardStage removes what is left of a stage.
func (f *Folders) DiscardStage(id uint64) error {
	var err error
	for _, d := range f.all {
		err = errors.Join(err, d.discardStage(id))
	}
	return storageError(err)
}

// discardStage renames the stage first, since a stage that lacks some of its logs would seem to be half taken.
func (d *folder) discardStage(id uint64) error {
	trash := filepath.Join(d.path, trashName("staged"))
	if err := d.rename(d.stage(id).path, trash); err != nil {
		return disk.IgnoreMissing(err)
	}
	if err := d.fs.SyncDir(d.path); err != nil {
		return err
	}
	_ = d.fs.RemoveAll(trash) // The next start removes what this leaves.
	return nil
}
