package seed

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/lab/internal/seed/fixtures"
	"github.com/minikafka/minikafka/registry"
)

// Undo is what a test has changed beside records.
type Undo struct {
	Removed  []string        // The topics that it made.
	Missing  []api.Topic     // Those that must be there afterwards, whatever it did to them.
	Settings *metadata.Image // The metadata from before it, if it changed a setting.
}

// Undo is a reset under clients that stay connected. It empties the topics that stay, mends the nodes and takes back
// skipped time. It then writes the snapshot's records and the fixtures again, at new offsets.
func (s *Seed) Undo(ctx context.Context, u Undo) error {
	files, err := fixtures.Scan(ctx, s.Fixtures)
	if err != nil {
		return err
	}
	spared := nodes.Spared{registry.Topic: s.Registry != nil}
	f := &filling{Seed: s, files: files, undo: &u, replacement: nodes.Replacement{
		Empty: true, Mend: true, Spared: spared, Removed: u.Removed, Settings: u.Settings,
	}}
	if s.Snapshot != "" {
		if f.saved, err = s.stageOwn(spared); err != nil {
			return fmt.Errorf("%s: %w", s.Snapshot, err)
		}
		defer f.saved.Close()
	}
	if err := f.replace(ctx); err != nil {
		return err
	}
	s.Client.Rewind()
	return nil
}

// savedTopics are those of the snapshot whose records an Undo writes again.
func (f *filling) savedTopics() []*metadata.Topic {
	if f.saved == nil {
		return nil
	}
	return slices.DeleteFunc(f.saved.Image.SortedTopics(), func(t *metadata.Topic) bool {
		return metadata.IsInternal(t.Name) || f.replacement.Spared[t.Name]
	})
}

// addSaved keeps the records' timestamps, and so brings the snapshot's skips of time along, as a load does.
func (f *filling) addSaved(d *nodes.Draft) error {
	filled := map[string]bool{}
	for _, saved := range f.savedTopics() {
		t := d.Metadata().Topics[saved.Name]
		f.held[t.Name] = f.held[t.Name] || saved.HasFixtures
		for index := range int32(min(len(saved.Partitions), len(t.Partitions))) {
			for records, err := range partitionRecords(f.saved, t.Name, index) {
				if err == nil {
					err = fixtures.Append(d, t, index, records)
				}
				if err != nil {
					return fmt.Errorf("%s: %s-%d: %w", f.Snapshot, t.Name, index, err)
				}
				filled[t.Name] = true
			}
		}
	}
	var skipped clock.Skipped
	if f.saved != nil {
		skipped = f.saved.SkipsAt(time.Now())
	}
	for name := range d.Metadata().Topics {
		if !filled[name] {
			skipped = skipped.Exempting([]string{name})
		}
	}
	f.skipped = skipped
	return nil
}
