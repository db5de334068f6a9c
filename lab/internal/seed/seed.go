// Package seed gives a cluster what it is to begin with, at its start and again after each reset: a snapshot, the
// declared topics and the fixtures, in that order.
package seed

import (
	"context"
	"sync/atomic"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/lab/internal/client"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/lab/internal/seed/fixtures"
	"github.com/minikafka/minikafka/registry"
)

// Seed is what a cluster begins with.
type Seed struct {
	Nodes    *nodes.Set
	Client   *client.Client
	Groups   Groups
	Registry *registry.Registry // Nil if it is off.

	Snapshot string         // The path of an archive, or empty.
	Settings *config.Static // Those that the user gave, without the archive's.
	Topics   []api.Topic
	Fixtures fixtures.Options

	uploading atomic.Bool // An archive is being read for Load.
}

// Start adds whatever is missing at a start. The files are those that fixtures.Scan found for s.Fixtures.
func (s *Seed) Start(ctx context.Context, files *fixtures.Folder) error {
	needed, err := s.needsSnapshot()
	if err != nil {
		return err
	}
	if needed {
		return s.loadOwn(ctx, nodes.Replacement{}, files)
	}
	if err := s.Client.Declare(ctx, s.Topics); err != nil {
		return err
	}
	if s.Fixtures.Dir != "" {
		if err := s.Nodes.CheckOneProcess("--fixtures"); err != nil {
			return err
		}
		if err := s.replace(ctx, nodes.Replacement{}, files); err != nil {
			return err
		}
	}
	return s.Nodes.RestoreLeaders(ctx)
}

// Declare replaces the declared topics, and creates those that are missing.
func (s *Seed) Declare(ctx context.Context, topics []api.Topic) error {
	if err := s.Client.Declare(ctx, topics); err != nil {
		return err
	}
	return s.Nodes.Gateway().Change(ctx, func(context.Context) error { // A reset reads them under the same lock.
		s.Topics = topics
		return nil
	})
}

// Reset removes what has happened since the start. It does all of that, or nothing.
func (s *Seed) Reset(ctx context.Context, o api.ResetOptions) error {
	if err := s.Nodes.CheckOneProcess("reset"); err != nil {
		return err
	}
	spared, err := s.Nodes.Spare(o.Except)
	if err != nil {
		return err
	}
	files, err := fixtures.Scan(ctx, s.Fixtures)
	if err != nil {
		return err
	}
	r := nodes.Replacement{Reset: !o.KeepTopics, Empty: o.KeepTopics, Mend: !o.KeepTopics || o.Mend, Spared: spared}
	if o.Schemas {
		delete(spared, registry.Topic)
		r.Removed = []string{registry.Topic}
	} else if s.Registry != nil && s.Nodes.Metadata().Topics[registry.Topic] != nil {
		spared[registry.Topic] = true // Clients remember the ids of schemas.
	}
	if r.Reset && s.Snapshot != "" {
		return s.loadOwn(ctx, r, files)
	}
	return s.replace(ctx, r, files)
}
