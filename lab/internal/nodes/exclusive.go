package nodes

import (
	"context"
	"errors"
	"time"

	"github.com/minikafka/minikafka/internal/refusal"
)

var errClosed = errors.New("the cluster is closed")

// onAllNodes is Exclusively for a change that must reach every node.
func (s *Set) onAllNodes(ctx context.Context, name string, do func(context.Context) error) error {
	if err := s.CheckOneProcess(name); err != nil {
		return err
	}
	return s.Exclusively(ctx, do)
}

// inOneProcess reports whether every node of the cluster is in this process.
func (s *Set) inOneProcess() bool {
	settings := s.nodes[0].Config()
	return len(s.nodes) > 1 ||
		settings.IsBroker && settings.IsController && len(settings.Voters) == 1 && len(s.Metadata().Brokers) <= 1
}

// CheckOneProcess refuses a verb that must reach every node, unless they are all in this process.
func (s *Set) CheckOneProcess(verb string) error {
	if !s.inOneProcess() {
		return refusal.Conflictf("%s needs all nodes in one process, but this cluster has one process per node; "+
			"start it with minikafka --brokers N", verb)
	}
	return nil
}

// verbTimeout bounds a verb whose context does not.
const verbTimeout = time.Minute

// holdsVerbLock marks the context of a verb, so that it can call other verbs.
type holdsVerbLock struct{}

// Exclusively runs one change to the cluster at a time. Verbs that do calls with its context are part of that change.
func (s *Set) Exclusively(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, verbTimeout)
	defer cancel()
	return s.exclusivelyForLong(ctx, do)
}

// exclusivelyForLong is Exclusively for a change whose time grows with the data, and so has no limit.
func (s *Set) exclusivelyForLong(ctx context.Context, do func(context.Context) error) error {
	if ctx.Value(holdsVerbLock{}) == s {
		return do(ctx)
	}
	ctx, cancel := context.WithCancel(context.WithValue(ctx, holdsVerbLock{}, s))
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	if s.verbMu.LockContext(ctx) == nil {
		defer s.verbMu.Unlock()
		if s.ctx.Err() == nil {
			return do(ctx)
		}
	}
	if s.ctx.Err() != nil {
		return errClosed
	}
	return ctx.Err()
}
