package seed

import (
	"context"
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab/internal/client"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/lab/internal/seed/fixtures"
	"github.com/minikafka/minikafka/registry"
)

// filling adds the declared topics and the fixtures to one replacement.
type filling struct {
	*Seed
	replacement nodes.Replacement
	files       *fixtures.Folder
	// schemas is the registry as it will be. It is nil if the fixtures have no schema.
	schemas *registry.Draft
	// held are the topics that have their fixtures, though they come from a format that does not mark them.
	held   map[string]bool
	loaded []fixtures.Loaded
}

// replace makes a replacement that ends with the declared topics and the fixtures.
func (s *Seed) replace(ctx context.Context, r nodes.Replacement, files *fixtures.Folder) error {
	if files.HasSchemas() {
		release, err := s.Registry.HoldWrites(ctx)
		if err != nil {
			return err
		}
		defer release()
	}
	f := &filling{Seed: s, replacement: r, files: files}
	if err := f.prepare(ctx); err != nil {
		return err
	}
	r.Fill = f.fill
	if err := s.Nodes.Replace(ctx, r); err != nil {
		return err
	}
	if r.Reset {
		s.Client.Rewind()
	}
	for _, loaded := range f.loaded {
		files.Report(loaded)
	}
	return nil
}

// prepare does what needs no working cluster. So a schema that is refused leaves even the broken nodes as they are.
func (f *filling) prepare(ctx context.Context) (err error) {
	archive := f.replacement.Archive
	if f.files.HasSchemas() {
		var saved []api.Record
		switch {
		case f.keepsSchemas():
			f.schemas, _ = f.Registry.Draft(ctx) // What it last knew will do. fill asks again.
		case archive != nil:
			for r, err := range recordsOf(archive.Batches(registry.Topic)) {
				if err != nil {
					return err
				}
				saved = append(saved, r)
			}
			fallthrough
		default:
			f.schemas = registry.NewDraft(saved, f.Fixtures.Logger)
		}
		if err := f.files.Register(ctx, f.schemas.Registry); err != nil {
			return err
		}
	}
	if archive != nil && !archive.MarksFixtures() {
		f.held, err = f.heldBy(ctx, archive)
	}
	return err
}

func (f *filling) keepsSchemas() bool {
	r := f.replacement
	return r.Spared[registry.Topic] || !r.Reset && !slices.Contains(r.Removed, registry.Topic)
}

func (f *filling) fill(ctx context.Context, d *nodes.Draft) error {
	if err := f.addSchemas(ctx, d); err != nil {
		return err
	}
	if err := d.Create(client.CreateRequest(f.missingTopics(d))); err != nil {
		return err
	}
	for _, t := range f.files.Topics() {
		if !f.replacement.Spared[t.Name] {
			if err := f.addFile(ctx, d, t.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *filling) addSchemas(ctx context.Context, d *nodes.Draft) (err error) {
	if f.schemas == nil {
		return nil
	}
	if f.keepsSchemas() {
		if f.schemas, err = f.Registry.Draft(ctx); err != nil {
			return fmt.Errorf("the registry cannot use its topic %s: %w", registry.Topic, err)
		}
		if err := f.files.Register(ctx, f.schemas.Registry); err != nil {
			return err
		}
	}
	if len(f.schemas.Added()) == 0 {
		return nil
	}
	if d.Metadata().Topics[registry.Topic] == nil {
		topic := client.RegistryTopic(registry.Topic, len(d.Metadata().LiveBrokers()))
		if err := d.Create(client.CreateRequest([]api.Topic{topic})); err != nil {
			return err
		}
	}
	t := d.Metadata().Topics[registry.Topic]
	if err := client.CheckRegistryLog(t, d.Settings().Topic(t.Configs)); err != nil {
		return fmt.Errorf("the registry cannot use its topic %s: %w", registry.Topic, err)
	}
	return fixtures.Append(d, t, 0, f.schemas.Added())
}

// missingTopics lists those that a reset or the fixtures need. A declaration goes before what a file implies.
func (f *filling) missingTopics(d *nodes.Draft) []api.Topic {
	var wanted []api.Topic
	if f.replacement.Reset {
		wanted = slices.Clone(f.Topics)
	}
	for _, t := range f.files.Topics() {
		t.Partitions = max(t.Partitions, d.Settings().Broker().NumPartitions)
		if i := slices.IndexFunc(f.Topics, func(declared api.Topic) bool { return declared.Name == t.Name }); i < 0 {
			wanted = append(wanted, t)
		} else if !f.replacement.Reset {
			wanted = append(wanted, f.Topics[i])
		}
	}
	return slices.DeleteFunc(wanted, func(t api.Topic) bool { return d.Metadata().Topics[t.Name] != nil })
}

func (f *filling) addFile(ctx context.Context, d *nodes.Draft, topic string) error {
	marked := d.Metadata().Topics[topic].HasFixtures
	done, written, err := f.loadedByNote(d, topic)
	if err != nil {
		return err
	}
	if !marked {
		d.MarkFixtures(topic)
	}
	switch {
	case (marked || f.held[topic]) && f.replacement.Archive != nil:
		f.files.ReportSkipped(topic, "is not loaded, since the snapshot holds its records")
	case marked || done:
		f.files.ReportSkipped(topic, "was loaded by an earlier start; minikafka reset loads it again")
	default:
		loaded, err := f.files.Add(ctx, d, topic, written)
		f.loaded = append(f.loaded, loaded)
		return err
	}
	return nil
}
