package seed

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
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

	// These are set only in an Undo.
	undo    *Undo
	saved   *nodes.StagedArchive // The snapshot, if the cluster was started with one.
	skipped clock.Skipped
}

// replace makes a replacement that ends with the declared topics and the fixtures.
func (s *Seed) replace(ctx context.Context, r nodes.Replacement, files *fixtures.Folder) error {
	f := &filling{Seed: s, replacement: r, files: files}
	return f.replace(ctx)
}

func (f *filling) replace(ctx context.Context) error {
	s, r, files := f.Seed, f.replacement, f.files
	if files.HasSchemas() {
		release, err := s.Registry.HoldWrites(ctx)
		if err != nil {
			return err
		}
		defer release()
	}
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
	archive := cmp.Or(f.replacement.Archive, f.saved)
	f.held = map[string]bool{}
	if f.files.HasSchemas() {
		var saved []api.Record
		switch {
		case f.keepsSchemas():
			f.schemas, _ = f.Registry.Draft(ctx) // What it last knew will do. fill asks again.
		case archive != nil:
			for r, err := range topicRecords(archive, registry.Topic) {
				if err != nil {
					return err
				}
				saved = append(saved, r)
			}
			fallthrough
		default:
			f.schemas = registry.NewDraft(saved, f.Fixtures.SchemaLevel, f.Fixtures.Logger)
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
	if f.undo != nil {
		if err := f.addSaved(d); err != nil {
			return err
		}
		defer func() { d.SetSkips(f.skipped) }()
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
	if f.undo != nil {
		wanted = slices.Clone(f.undo.Missing)
	}
	for _, t := range f.savedTopics() {
		wanted = append(wanted, api.TopicOf(t))
	}
	fromFiles := f.files.Topics()
	for _, declared := range f.Topics {
		hasFile := slices.ContainsFunc(fromFiles, func(t api.Topic) bool { return t.Name == declared.Name })
		if f.replacement.Reset || f.undo != nil || hasFile {
			wanted = append(wanted, declared)
		}
	}
	for _, t := range fromFiles {
		t.Partitions = max(t.Partitions, d.Settings().Broker().NumPartitions)
		wanted = append(wanted, t)
	}
	listed := map[string]bool{}
	return slices.DeleteFunc(wanted, func(t api.Topic) bool {
		needless := listed[t.Name] || d.Metadata().Topics[t.Name] != nil
		listed[t.Name] = true
		return needless
	})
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
	case marked && f.replacement.Archive != nil, f.held[topic]:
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
