// Package seed gives a cluster what it is to begin with, at its start and again after each reset: a snapshot, the
// declared topics and the fixtures, in that order.
package seed

import (
	"context"
	"path/filepath"

	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/client"
	"github.com/minikafka/minikafka/lab/internal/fixtures"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/lab/internal/registry"
)

// Seed is what a cluster begins with.
type Seed struct {
	Nodes    *nodes.Set
	Client   *client.Client
	Groups   Groups
	Registry *registry.Registry // Nil if it is off.

	Snapshot string // The path of an archive, or empty.
	Topics   []api.Topic
	Fixtures fixtures.Options
}

// Plant adds whatever is missing at a start. The files are those that fixtures.Scan found for s.Fixtures.
func (s *Seed) Plant(ctx context.Context, files *fixtures.Folder) error {
	fill := func(ctx context.Context) error {
		return s.fill(ctx, files, func(string) fixtures.Need { return fixtures.Once })
	}
	switch needed, err := s.needsSnapshot(); {
	case err != nil:
		return err
	case needed:
		if err := s.loadOwn(ctx, nil, fill); err != nil {
			return err
		}
		return s.Nodes.Notes().WriteNote(startedFromFile, filepath.Base(s.Snapshot))
	}
	if err := fill(ctx); err != nil {
		return err
	}
	return s.Nodes.RestoreLeaders(ctx)
}

func (s *Seed) fill(ctx context.Context, files *fixtures.Folder, need func(topic string) fixtures.Need) error {
	if err := s.Client.Declare(ctx, s.Topics); err != nil || s.Fixtures.Dir == "" {
		return err
	}
	if err := s.Nodes.CheckOneProcess("--fixtures"); err != nil {
		return err
	}
	return s.loadFixtures(ctx, files, need)
}

func (s *Seed) loadFixtures(ctx context.Context, files *fixtures.Folder, need func(topic string) fixtures.Need) error {
	if err := files.Register(ctx, s.Registry); err != nil {
		return err
	}
	return files.Load(ctx, s.Client, s.Nodes.Notes(), need)
}

func (s *Seed) hasSchemas() bool { return s.Nodes.Metadata().Topics[registry.Topic] != nil }

// spareSchemas keeps the registry's topic through a reset, since clients remember ids. It refuses fixtures whose
// schemas the registry would then refuse.
func (s *Seed) spareSchemas(ctx context.Context, o api.ResetOptions, files *fixtures.Folder, spared nodes.Spared,
) error {
	if o.Schemas {
		delete(spared, registry.Topic)
	} else if s.Registry != nil && s.hasSchemas() {
		spared[registry.Topic] = true
		return files.Try(ctx, s.Registry)
	}
	return nil
}

// Reset removes what has happened since the start. It reads the fixtures first, so that a bad line destroys nothing.
func (s *Seed) Reset(ctx context.Context, o api.ResetOptions) error {
	return s.Nodes.Exclusively(ctx, func(ctx context.Context) error {
		spared, err := s.Nodes.Spare(o.Except)
		if err != nil {
			return err
		}
		files, err := fixtures.Scan(ctx, s.Fixtures)
		if err != nil {
			return err
		}
		if err := s.spareSchemas(ctx, o, files, spared); err != nil {
			return err
		}
		need := func(topic string) fixtures.Need {
			if spared[topic] {
				return fixtures.Never
			}
			return fixtures.Again
		}
		fill := func(ctx context.Context) error { return s.fill(ctx, files, need) }
		if o.KeepTopics && o.Mend {
			if err := s.Nodes.Mend(ctx); err != nil {
				return err
			}
		}
		switch {
		case o.KeepTopics:
			if err := s.Nodes.EmptyTopics(ctx, spared); err != nil {
				return err
			}
			if o.Schemas && s.hasSchemas() {
				if err := s.Client.DeleteTopic(ctx, registry.Topic); err != nil {
					return err
				}
			}
			return s.loadFixtures(ctx, files, need)
		case s.Snapshot != "":
			return s.loadOwn(ctx, spared, fill)
		}
		if err := s.Nodes.Reset(ctx, spared); err != nil {
			return err
		}
		s.Client.Rewind()
		return fill(ctx)
	})
}
