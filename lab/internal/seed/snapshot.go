package seed

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/lab/internal/snapshot"
)

// startedFromFile marks a folder that is kept as having had its snapshot.
const startedFromFile = "minikafka-started-from.json"

// Groups lets a loaded snapshot's groups be emptied.
type Groups interface {
	Groups(ctx context.Context) (*api.GroupList, error)
	ForceRebalance(ctx context.Context, group string, evict []string) error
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

// Load returns the cluster to an archive.
func (s *Seed) Load(ctx context.Context, from io.Reader) error {
	return s.load(ctx, from, nil, func(context.Context) error { return nil })
}

// load calls more when the cluster holds the archive, and still takes writes.
func (s *Seed) load(ctx context.Context, from io.Reader, spared nodes.Spared, more func(context.Context) error) error {
	return s.Nodes.Snapshots().Load(ctx, from, spared, func(ctx context.Context) error {
		s.Client.Rewind()
		s.evictMembers(ctx)
		return more(ctx)
	})
}

func (s *Seed) loadOwn(ctx context.Context, spared nodes.Spared, more func(context.Context) error) error {
	file, err := os.Open(s.Snapshot)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := s.load(ctx, file, spared, more); err != nil {
		return fmt.Errorf("%s: %w", s.Snapshot, err)
	}
	return nil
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
			_ = s.Groups.ForceRebalance(ctx, g.ID, members)
		}
	}
}

// needsSnapshot reports whether this start is the one to load the snapshot. A restart on kept data is not.
func (s *Seed) needsSnapshot() (bool, error) {
	var loaded string
	if s.Snapshot == "" {
		return false, nil
	}
	if err := s.Nodes.Notes().ReadNote(startedFromFile, &loaded); err != nil {
		return false, err
	}
	switch folder, _ := s.Nodes.Folder(); {
	case loaded != "":
		s.Fixtures.Logger.Info("an earlier start has loaded a snapshot; minikafka reset loads " + s.Snapshot)
		return false, nil
	case len(s.Nodes.Metadata().Topics) > 0:
		return false, fmt.Errorf("%s has topics, which --snapshot would destroy; add --ephemeral, choose another folder "+
			"with --data, or start without it and run minikafka snapshot load %s", folder, s.Snapshot)
	}
	return true, nil
}
