//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"text/tabwriter"
	"time"
)

// turnLimit ends a turn that hangs. go test gives up sooner, and says where.
const turnLimit = 15 * time.Minute

// soak is one run, and what it has shown so far.
type soak struct {
	dir string
	out io.Writer

	turns    int
	passed   map[row]int // Of the rows that have had a turn.
	failures []failure
}

type failure struct {
	row
	replay, folder string
}

// run gives each job a turn, again and again. It returns an error if one failed.
func (s *soak) run(ctx context.Context, jobs []job, timeIsUp func() bool) error {
	s.passed = map[row]int{}
	began := time.Now()
	for ctx.Err() == nil && !timeIsUp() {
		if err := s.turn(ctx, jobs[s.turns%len(jobs)]); err != nil {
			return err
		}
	}
	fmt.Fprintf(s.out, "\nSoaked for %v.\n\n", time.Since(began).Round(time.Second))
	if err := s.printCounts(jobs); err != nil {
		return err
	}
	for _, f := range s.failures {
		fmt.Fprintf(s.out, "\n%s failed. Its output and files are in %s. Replay it with:\n  %s\n", f.name, f.folder, f.replay)
	}
	if len(s.failures) > 0 {
		return fmt.Errorf("failures: %d", len(s.failures))
	}
	return nil
}

func (s *soak) turn(ctx context.Context, j job) error {
	s.turns++
	folder := filepath.Join(s.dir, strconv.Itoa(s.turns))
	if err := os.Mkdir(folder, 0o755); err != nil {
		return err
	}
	const seedsOfCI = 1_000_000
	command := j.command(seedsOfCI + rand.Uint64N(1e9))
	began := time.Now()
	output, ended := execute(ctx, command, folder)
	if ctx.Err() != nil { // A turn that was interrupted shows nothing.
		return os.RemoveAll(folder)
	}

	passed, replays := j.read(output)
	if j.falseAlarm != nil && j.falseAlarm.MatchString(output) {
		ended = nil
	}
	// It may not have built, or have crashed. And go test is content with a pattern that matches no test.
	if len(replays) == 0 && (ended != nil || passed == 0) {
		replays = []string{command}
	}
	s.passed[j.row] += passed
	fmt.Fprintf(s.out, "%4.0f s  %s: %d %s passed, %d failed\n", time.Since(began).Seconds(), j.name+j.detail, passed, j.unit, len(replays))
	if len(replays) == 0 {
		return os.RemoveAll(folder)
	}
	for _, replay := range replays {
		s.failures = append(s.failures, failure{j.row, replay, folder})
		fmt.Fprintf(s.out, "        %s\n", replay)
	}
	return os.WriteFile(filepath.Join(folder, "output.txt"), []byte(output), 0o644)
}

// execute runs a shell command whose temporary files go into a folder.
func execute(ctx context.Context, command, folder string) (output string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, turnLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", command)
	cmd.Env = append(os.Environ(), "TMPDIR="+folder)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // With all that it started.
	cmd.WaitDelay = time.Second
	printed, err := cmd.CombinedOutput()
	if cmd.Process != nil {
		_ = cmd.Cancel() // What a crashed test has left running would slow every later turn.
	}
	return string(printed), err
}

func (s *soak) printCounts(jobs []job) error {
	failed := map[row]int{}
	for _, f := range s.failures {
		failed[f.row]++
	}
	table := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Test\tPassed\tFailed")
	printed := map[row]bool{}
	for _, j := range jobs {
		if printed[j.row] {
			continue
		}
		printed[j.row] = true
		if passed, ran := s.passed[j.row]; ran {
			fmt.Fprintf(table, "%s\t%d %s\t%d\n", j.name, passed, j.unit, failed[j.row])
		} else {
			fmt.Fprintf(table, "%s\tnot run\t-\n", j.name)
		}
	}
	return table.Flush()
}
