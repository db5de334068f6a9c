//go:build unix

// Command soak runs fresh seeds of every random test in turn, until the time is up. integration/soak starts it.
//
// It prints a line for each turn, and then the counts. For each failure, it prints the command that replays it, and the
// folder that holds its output and whatever the test kept. The last turn is finished, so a soak ends a little late.
// Ctrl-C ends it at once, with the counts so far.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	const usage = "give one duration with its unit, as in integration/soak 20m"
	if len(args) != 1 {
		return fmt.Errorf("got %d arguments: %s", len(args), usage)
	}
	duration, err := time.ParseDuration(args[0])
	if err != nil || duration <= 0 {
		return fmt.Errorf("cannot soak for %q: %s", args[0], usage)
	}
	fuzzers, err := fuzzJobs(os.DirFS("."))
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "soak-")
	if err != nil {
		return err
	}
	defer os.Remove(dir) // It stays if it holds a failure.

	ctx, stop := signal.NotifyContext(context.Background(), endingSignals()...)
	defer stop()
	began := time.Now()
	s := &soak{dir: dir, out: os.Stdout}
	return s.run(ctx, append(seededJobs(), fuzzers...), func() bool { return time.Since(began) >= duration })
}

// endingSignals do not reach a turn, which has a process group of its own. So the soak must catch them and end it.
func endingSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup, the soak outlives its terminal.
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}
