// Package seed gives a cluster what it is to begin with, at its start and again after each reset: the declared topics
// and the fixtures.
package seed

import (
	"context"

	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/client"
	"github.com/minikafka/minikafka/lab/internal/fixtures"
	"github.com/minikafka/minikafka/lab/internal/nodes"
)

// Seed is what a cluster begins with.
type Seed struct {
	Nodes    *nodes.Set
	Client   *client.Client
	Topics   []api.Topic
	Fixtures fixtures.Options
}

// Plant adds whatever is missing at a start. The files are those that fixtures.Scan found for s.Fixtures.
func (s *Seed) Plant(ctx context.Context, files *fixtures.Folder) error {
	if err := s.Client.Declare(ctx, s.Topics); err != nil {
		return err
	}
	if s.Fixtures.Dir != "" {
		if err := s.Nodes.CheckOneProcess("--fixtures"); err != nil {
			return err
		}
	}
	return files.Load(ctx, s.Client, s.Nodes.Notes(), func(string) fixtures.Need { return fixtures.Once })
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
		if o.KeepTopics {
			err = s.Nodes.EmptyTopics(ctx, spared)
		} else if err = s.Nodes.Reset(ctx, spared); err == nil {
			s.Client.Rewind()
			err = s.Client.Declare(ctx, s.Topics)
		}
		if err != nil {
			return err
		}
		return files.Load(ctx, s.Client, s.Nodes.Notes(), func(topic string) fixtures.Need {
			if spared[topic] {
				return fixtures.Never
			}
			return fixtures.Again
		})
	})
}
