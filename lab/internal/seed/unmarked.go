package seed

// Folders and archives of the first formats do not mark the topics that have had their fixtures. This file finds out.

import (
	"context"
	"encoding/binary"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/lab/internal/seed/fixtures"
)

// The notes that such a folder has in place of marks. They are read, and never written.
const (
	loadedFile      = "minikafka-fixtures.json"
	startedFromFile = "minikafka-started-from.json"
)

// loadNote is how far a topic's file had come.
type loadNote struct {
	Topic metadata.UUID `json:"topic"` // Its id, with Restored mixed into the first half.
	// From are the partitions' ends before the first record was written. It is empty once the last has been.
	From []int64 `json:"from"`
}

// loadedByNote says whether a topic has all of its file, or else how many records each partition has.
func (f *filling) loadedByNote(d *nodes.Draft, topic string) (done bool, written map[int32]int64, _ error) {
	if f.replacement.Reset || f.replacement.Empty {
		return false, nil, nil
	}
	notes := map[string]loadNote{}
	if err := f.Nodes.ReadNote(loadedFile, &notes); err != nil {
		return false, nil, err
	}
	t := d.Metadata().Topics[topic]
	id := t.ID
	binary.BigEndian.PutUint64(id[:], binary.BigEndian.Uint64(id[:])^t.Restored)
	note := notes[topic]
	if note.Topic != id {
		return false, nil, nil
	}
	written = map[int32]int64{}
	for i, from := range note.From {
		end, err := d.End(topic, int32(i))
		if err != nil {
			return false, nil, err
		}
		written[int32(i)] = end - from
	}
	return note.From == nil, written, nil
}

// heldBy finds the topics whose fixtures an archive holds, by their keys and values.
func (f *filling) heldBy(ctx context.Context, archive *nodes.StagedArchive) (held map[string]bool, err error) {
	held = map[string]bool{}
	for _, wanted := range f.files.Topics() {
		t := archive.Image.Topics[wanted.Name]
		if t == nil || f.replacement.Spared[t.Name] {
			continue
		}
		compacted := f.Settings.Layers(archive.Image.BrokerConfigs[""], nil).Topic(t.Configs).Compact
		if held[t.Name], err = f.files.AreAmong(ctx, t.Name, compacted, topicRecords(archive, t.Name)); err != nil {
			return nil, err
		}
	}
	return held, nil
}

// markHeld returns a Fill that only marks the topics whose fixtures an archive holds, so that the next start does not
// load those again. Fixtures that cannot be read or registered are no reason to refuse the archive.
func (s *Seed) markHeld(ctx context.Context, r nodes.Replacement) func(context.Context, *nodes.Draft) error {
	files, err := fixtures.Scan(ctx, s.Fixtures)
	f := &filling{Seed: s, replacement: r, files: files}
	if err != nil || f.prepare(ctx) != nil {
		return nil
	}
	return func(_ context.Context, d *nodes.Draft) error {
		for topic, held := range f.held {
			if held {
				d.MarkFixtures(topic)
			}
		}
		return nil
	}
}
