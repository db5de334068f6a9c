package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/remote"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/shrink"
	"github.com/minikafka/minikafka/internal/handoff"
)

// errTimeUp is the status of a search that ended before its last seed, as timeout(1) has it.
const errTimeUp console.ExitError = 124

// searchFlags make a run of many attempts: first for a seed that fails, and then for its fewest faults.
type searchFlags struct {
	Shrink  bool          `help:"After a failure under chaos, find the fewest faults that still fail."`
	MaxTime time.Duration `default:"10m" placeholder:"DURATION" help:"How long --chaos FIRST..LAST and --shrink may take."`

	lastSeed *int64 // Of a range.
}

// takeSeeds leaves the first seed in place of a range.
func (f *searchFlags) takeSeeds(seeds *string) error {
	from, to, isRange := strings.Cut(*seeds, "..")
	if !isRange {
		return nil
	}
	first, firstErr := strconv.ParseInt(from, 10, 64)
	last, lastErr := strconv.ParseInt(to, 10, 64)
	if firstErr != nil || lastErr != nil || last < first {
		return fmt.Errorf("the seeds of chaos are %q; write the lower one first, as in 1..50", *seeds)
	}
	*seeds, f.lastSeed = from, &last
	return nil
}

func (f *searchFlags) isSearch() bool { return f.Shrink || f.lastSeed != nil }

// search keeps the command's output to itself, but for that of the seed that fails.
type search struct {
	*runner
	output *os.File
}

func (f *searchFlags) search(ctx context.Context, r *runner) error {
	switch {
	case r.options.Chaos == nil:
		return errors.New("--shrink needs --chaos SEED, or a range such as --chaos 1..50")
	case f.lastSeed != nil && len(r.options.Chaos.Faults) > 0:
		return errors.New("with --chaos-faults, every seed does the same; drop it, or the range of seeds")
	case f.MaxTime <= 0:
		return fmt.Errorf("--max-time is %v; give a time such as 10m", f.MaxTime)
	}
	ctx, cancel := context.WithTimeout(ctx, f.MaxTime)
	defer cancel()
	output, err := os.CreateTemp("", "minikafka-output-")
	if err != nil {
		return err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	s := search{r, output}

	failure, err := s.findSeed(ctx, *cmp.Or(f.lastSeed, r.options.Chaos.Seed))
	if failure == nil {
		return err
	}
	if _, err := io.Copy(os.Stdout, io.NewSectionReader(output, 0, math.MaxInt64)); err != nil {
		return err
	}
	outcome := r.verdict(failure, os.Stderr)
	if f.Shrink {
		s.shrink(ctx, failure)
	}
	return outcome
}

func sayf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, console.Printable(fmt.Sprintf(format, args...)))
}

// try is an attempt that has run to its own end.
func (s search) try(ctx context.Context, chaos *api.ChaosOptions) (*attempt, error) {
	if len(s.signals) > 0 {
		return nil, console.ExitError(1)
	}
	if _, err := s.output.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	if err := s.output.Truncate(0); err != nil {
		return nil, err
	}
	a, err := s.attempt(ctx, chaos, s.output)
	switch {
	case ctx.Err() != nil && (err != nil || a.cutShort):
		sayf("The time is up. Allow more with --max-time.")
		return nil, errTimeUp
	case err != nil:
		return nil, err
	case a.cutShort:
		return nil, cmp.Or(a.status, 1)
	}
	return a, nil
}

// findSeed returns the first attempt that fails, or else the search's outcome.
func (s search) findSeed(ctx context.Context, last int64) (*attempt, error) {
	shaken := slices.Contains(s.options.Waive, api.NotShaken)
	for seed := *s.options.Chaos.Seed; ; seed++ {
		chaos := *s.options.Chaos
		chaos.Seed = new(seed)
		a, err := s.try(ctx, &chaos)
		switch {
		case err != nil:
			sayf("Seed %d did not finish.", seed)
			return nil, err
		case a.failed():
			sayf("Seed %d failed.", seed)
			return a, nil
		case a.unshaken():
			sayf("Seed %d passed, but no client met a fault.", seed)
		default:
			sayf("Seed %d passed.", seed)
			shaken = true
		}
		if seed == last {
			break
		}
	}
	if !shaken {
		sayf("%s: %s", api.NotShaken, api.NotShakenText)
		return nil, remote.ErrFindings
	}
	sayf("No seed failed.")
	return nil, nil //nolint:nilnil // No attempt failed, and the search went well.
}

// shrink says what it finds. The run has failed in any case, so an error only ends it early.
func (s search) shrink(ctx context.Context, failure *attempt) {
	test, chaos := failure.culprit()
	pinned := func(faults []api.ChaosFault) *api.ChaosOptions {
		if len(faults) == 0 { // Without any chaos from the run, a suite would take that of its own options.
			return &api.ChaosOptions{Seed: chaos.Seed, Test: "no test has this name"}
		}
		return &api.ChaosOptions{Seed: chaos.Seed, Faults: shrink.Pins(faults), Test: test}
	}
	result, err := shrink.Fewest(chaos.Faults, func(faults []api.ChaosFault) (bool, error) {
		a, err := s.try(ctx, pinned(faults))
		if err != nil {
			return false, err
		}
		failed := a.failed()
		if test != "" { // Another test's failure is another matter.
			failed = slices.ContainsFunc(a.results, func(r handoff.Result) bool { return r.Test == test && r.Failed })
		}
		outcome := "passed"
		if failed {
			outcome = "failed"
		}
		sayf("With %d of the %d faults, it %s.", len(faults), len(chaos.Faults), outcome)
		return failed, nil
	})
	if _, isStatus := errors.AsType[console.ExitError](err); err != nil && !isStatus {
		sayf("%v", err)
	}
	if len(result.Faults) == 0 {
		return
	}
	if err != nil {
		sayf("The fewest faults so far that fail: %d of %d.", len(result.Faults), len(chaos.Faults))
	} else {
		sayf("The fewest faults that fail: %d of %d. They failed again in %d of %d runs.",
			len(result.Faults), len(chaos.Faults), result.FailedAgain, shrink.Checks)
	}
	for _, f := range result.Faults {
		sayf("  %s", shrink.Describe(f))
	}
	sayf("Replay with: %s", s.replay(*pinned(result.Faults)))
	sayf("For a regression test, pin the faults: %s", strings.Join(shrink.Pins(result.Faults), ","))
}
