package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
)

// A plan is a folder, which has each of these files only if it needs it. The third is the skipsFile that is to follow.
const (
	planPattern = "minikafka-*.plan"
	planFile    = "plan.json"
	spoolFile   = "batches"
)

// plan is what remains to be done when a replacement has been committed. Each step can be done again after a crash.
type plan struct {
	id      uint64
	skipped *clock.Skipped // Nil if the skips stay as they are.

	Spared  []string            `json:"spared,omitempty"`  // Their open transactions are to be aborted.
	Appends map[string]*appends `json:"appends,omitempty"` // By topic. The batches are in the spoolFile.
}

// appends says where in a topic the plan's batches go.
type appends struct {
	Topic metadata.UUID   `json:"topic"`
	From  map[int32]int64 `json:"from"` // By partition, an offset before which there is none of them.
}

func planName(id uint64) string { return strings.Replace(planPattern, "*", fmt.Sprint(id), 1) }

// planPath lies beside the skipsFile, so that a rename can replace that.
func (s *Set) planPath(id uint64, file string) string {
	if dir, found := s.folder.find(planName(id)); found {
		return filepath.Join(dir, file)
	}
	skips, _ := s.folder.find(skipsFile)
	return filepath.Join(filepath.Dir(skips), planName(id), file)
}

func (s *Set) planFolders() (names []string) {
	for _, dir := range s.folder.dirs {
		entries, _ := s.folder.fs.ReadDir(dir) // A folder that is not there yet has no plan.
		for _, e := range entries {
			if isPlan, _ := filepath.Match(planPattern, e.Name); isPlan {
				names = append(names, e.Name)
			}
		}
	}
	return names
}

func (s *Set) writePlan(p *plan) error {
	hasSteps := len(p.Spared) > 0 || len(p.Appends) > 0
	if s.folder.ephemeral || !hasSteps && p.skipped == nil {
		return nil
	}
	if p.skipped != nil {
		if err := s.writeNote(s.planPath(p.id, skipsFile), p.skipped); err != nil {
			return err
		}
	}
	if hasSteps {
		if err := s.writeNote(s.planPath(p.id, planFile), p); err != nil {
			return err
		}
	}
	return s.folder.fs.SyncDir(filepath.Dir(s.planPath(p.id, "")))
}

// removePlan takes the planFile first, since it must never be found without its batches.
func (s *Set) removePlan(name string) {
	dir, found := s.folder.find(name)
	if !found {
		return
	}
	fsys := s.folder.fs
	err := disk.IgnoreMissing(fsys.Remove(filepath.Join(dir, planFile)))
	if err == nil {
		err = fsys.SyncDir(dir)
	}
	if err == nil {
		err = fsys.RemoveAll(dir)
	}
	if err != nil {
		s.logger.Warn(fmt.Sprintf("cannot remove %s, so the next start will: %v", dir, err))
	}
}

// finish carries out the plan of the replacement that was committed last, and removes every plan.
func (s *Set) finish(ctx context.Context, p *plan) error {
	err := s.carryOut(ctx, p)
	if err != nil && !errors.Is(err, refusal.ErrInvalid) { // What is invalid would stop every later start too.
		return fmt.Errorf("the change is committed but not finished; remove the cause, and then restart or reset: %w", err)
	}
	for _, name := range s.planFolders() {
		s.removePlan(name)
	}
	return err
}

func (s *Set) carryOut(ctx context.Context, p *plan) error {
	if err := s.keepSkipsOf(p); err != nil {
		return err
	}
	if err := s.Exclusively(ctx, s.awaitStable); err != nil {
		return err
	}
	if len(p.Spared) > 0 {
		abort := func(ctx context.Context) error { return s.abortOpenTransactions(ctx, p.Spared) }
		if err := s.Exclusively(ctx, abort); err != nil {
			return err
		}
	}
	if len(p.Appends) > 0 {
		if err := s.appendSpool(ctx, p); err != nil {
			return err
		}
	}
	return s.Exclusively(ctx, s.awaitFollowers)
}

func (s *Set) keepSkipsOf(p *plan) error {
	if p.skipped == nil || s.folder.ephemeral {
		return nil
	}
	planned := s.planPath(p.id, skipsFile)
	dir := filepath.Dir(s.planPath(p.id, ""))
	fsys := s.folder.fs
	if err := s.usingReserve(func() error { return fsys.Rename(planned, filepath.Join(dir, skipsFile)) }); err != nil {
		return err
	}
	return cmp.Or(fsys.SyncDir(dir), fsys.SyncDir(filepath.Dir(planned)))
}

// resumeReplacement runs at a start, when each broker has taken the stage that was committed. Any other is given up.
func (s *Set) resumeReplacement(ctx context.Context) error {
	for _, n := range s.nodes {
		for _, id := range n.Folders().Stages() {
			if err := n.Folders().DiscardStage(id); err != nil {
				return err
			}
		}
	}
	if len(s.planFolders()) == 0 {
		return nil
	}
	p := &plan{id: s.Metadata().Origin.Replacement}
	if err := s.ReadNote(filepath.Join(planName(p.id), planFile), p); err != nil {
		return err
	}
	skipped := s.clock.Skipped()
	planned := filepath.Join(planName(p.id), skipsFile)
	if _, found := s.folder.find(planned); found {
		var err error
		if skipped, err = s.readSkips(planned); err != nil {
			return err
		}
		p.skipped = &skipped
	}
	s.clock.Set(skipped)
	if len(p.Appends) > 0 {
		s.logger.Info("finishing a load of fixtures that was cut short")
	}
	return s.exclusivelyForLong(ctx, func(ctx context.Context) error { return s.finish(ctx, p) })
}
