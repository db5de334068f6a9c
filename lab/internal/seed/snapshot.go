package seed

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/lab/internal/seed/fixtures"
	"github.com/minikafka/minikafka/lab/internal/snapshot"
)

// Groups lists the groups of a loaded snapshot, which are then emptied.
type Groups interface {
	Groups(ctx context.Context) (*api.GroupList, error)
}

// FitSnapshot returns the number of brokers and the settings for a cluster that is to start from an archive. It adds
// what the archive's cluster was started with, where the settings say nothing else.
func FitSnapshot(path string, brokers int, settings *config.Static) (int, *config.Static, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, nil, err
	}
	defer file.Close()
	archive, err := snapshot.Read(file)
	if err != nil {
		return 0, nil, fmt.Errorf("%s: %w", path, err)
	}
	if brokers != 0 && brokers != len(archive.Nodes) {
		return 0, nil, fmt.Errorf("%s was saved with --brokers %d, not %d; leave that flag out",
			path, len(archive.Nodes), brokers)
	}
	values := map[string]string{"node.id": fmt.Sprint(archive.Nodes[0].ID)}
	maps.Copy(values, archive.Settings)
	for _, e := range settings.Layers(nil, nil).DescribeBroker() {
		if e.Source == config.SourceStatic { // Perhaps under another name, such as log.retention.hours.
			delete(values, e.Key)
		}
	}
	settings, err = settings.With(path, values)
	return len(archive.Nodes), settings, err
}

// Save writes an archive of the cluster.
func (s *Seed) Save(ctx context.Context, to io.Writer) error {
	return s.Nodes.Snapshots().Save(ctx, to)
}

// CheckLoad refuses what is no archive, or by its manifest one of another cluster.
func (s *Seed) CheckLoad(from io.Reader) error {
	archive, err := snapshot.Read(from)
	if err != nil {
		return err
	}
	archive.KeepLocalSettings(s.Nodes.Metadata())
	if _, err := archive.KeepTopicDefaults(s.Nodes.Config(), false); err != nil {
		return err
	}
	return s.Nodes.Snapshots().Check(archive.Manifest)
}

// Load returns the cluster to an archive. It does all of that, or nothing.
func (s *Seed) Load(ctx context.Context, from io.Reader) error {
	if s.uploading.Swap(true) {
		return refusal.Conflictf("another snapshot is being loaded; try again when that has ended")
	}
	defer s.uploading.Store(false)
	archive, err := snapshot.Read(from)
	if err != nil {
		return err
	}
	archive.KeepLocalSettings(s.Nodes.Metadata())
	defaults, err := archive.KeepTopicDefaults(s.Nodes.Config(), false)
	if err != nil {
		return err
	}
	staged, err := s.Nodes.Snapshots().Stage(archive, nil)
	if err != nil {
		return err
	}
	defer staged.Close()
	r := nodes.Replacement{Reset: true, Mend: true, Archive: staged, Loaded: s.evictMembers}
	if !archive.MarksFixtures() {
		r.Fill = s.markHeld(ctx, r)
	}
	if err := s.Nodes.Replace(ctx, r); err != nil {
		return err
	}
	s.Client.Rewind()
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		s.Fixtures.Logger.Info(fmt.Sprintf("%s is %s until the next reset, as in the snapshot's cluster", key, defaults[key]))
	}
	return nil
}

// loadOwn adds the snapshot that the cluster was started with to a replacement, and makes that.
func (s *Seed) loadOwn(ctx context.Context, r nodes.Replacement, files *fixtures.Folder) error {
	staged, err := s.stageOwn(r.Spared)
	if err != nil {
		return fmt.Errorf("%s: %w", s.Snapshot, err)
	}
	defer staged.Close()
	staged.FromStart = true
	r.Reset, r.Mend, r.Archive, r.Loaded = true, true, staged, s.evictMembers
	return s.replace(ctx, r, files)
}

func (s *Seed) stageOwn(spared nodes.Spared) (*nodes.StagedArchive, error) {
	file, err := os.Open(s.Snapshot)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	archive, err := snapshot.Read(file)
	if err != nil {
		return nil, err
	}
	// This cluster has those defaults already. But its folder may be started again without the snapshot.
	if _, kept := s.Nodes.Folder(); kept {
		if _, err := archive.KeepTopicDefaults(s.Settings, true); err != nil {
			return nil, err
		}
	}
	return s.Nodes.Snapshots().Stage(archive, spared)
}

// evictMembers removes the consumers that were connected at the save, or new ones would wait out their sessions.
// A group whose coordinator cannot write, as in a snapshot of a broken cluster, keeps them.
func (s *Seed) evictMembers(ctx context.Context) {
	if s.Nodes.Metadata().Topics[metadata.OffsetsTopic] == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	list, err := s.Groups.Groups(ctx)
	if err != nil {
		return
	}
	for _, g := range list.Groups {
		var members []string
		for _, m := range g.Members {
			members = append(members, m.ID)
		}
		if members != nil {
			_ = s.Nodes.Gateway().ForceRebalance(ctx, g.ID, members)
		}
	}
}

// needsSnapshot reports whether this start is the one to load the snapshot. A restart on kept data is not.
func (s *Seed) needsSnapshot() (bool, error) {
	var loaded string
	if s.Snapshot == "" {
		return false, nil
	}
	if err := s.Nodes.ReadNote(startedFromFile, &loaded); err != nil {
		return false, err
	}
	folder, _ := s.Nodes.Folder()
	switch {
	case loaded != "" || s.Nodes.Metadata().Origin.FromSnapshot:
		s.Fixtures.Logger.Info("an earlier start has loaded a snapshot; minikafka reset loads " + s.Snapshot)
		return false, nil
	case len(s.Nodes.Metadata().Topics) > 0:
		return false, fmt.Errorf("%s has topics, which --snapshot would destroy; add --ephemeral, choose another folder "+
			"with --data, or start without it and run minikafka snapshot load %s", folder, s.Snapshot)
	}
	return true, nil
}
