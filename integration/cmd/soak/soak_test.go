//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/minikafka/minikafka/integration/kit"
)

// soakTurns returns what was printed, with runs of spaces as one.
func soakTurns(ctx context.Context, t *testing.T, turns int, jobs ...job) (s *soak, printed string, _ error) {
	t.Helper()
	var out strings.Builder
	s = &soak{dir: t.TempDir(), out: &out}
	err := s.run(ctx, jobs, func() bool { return s.turns == turns })
	return s, strings.Join(strings.Fields(out.String()), " "), err
}

func mentions(t *testing.T, printed string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(printed, part) {
			t.Errorf("%q is missing from %q", part, printed)
		}
	}
}

var passing = histories("Good", 5, `touch "$TMPDIR/left"; echo '--- PASS: Test/seed_%d (0s)' # %d`)

func TestJobsTakeTurnsAndLeaveNothingWhenTheyPass(t *testing.T) {
	other := passing
	other.name = "Other"
	s, printed, err := soakTurns(t.Context(), t, 3, passing, other)
	kit.Must(t, err)
	mentions(t, printed, "Good 2 histories 0", "Other 1 histories 0")
	left, err := os.ReadDir(s.dir)
	kit.Must(t, err)
	kit.Equal(t, "folders left", len(left), 0)
}

func TestAFailureKeepsItsFilesAndNamesItsSeedAndTheSoakGoesOn(t *testing.T) {
	failing := histories("Bad", 5, `touch "$TMPDIR/trace"; echo '    --- FAIL: Test/seed_77 (0s)'; exit 1 # %d %d`)
	s, printed, err := soakTurns(t.Context(), t, 2, failing, passing)
	kit.Equal(t, "the error", fmt.Sprint(err), "failures: 1")
	folder := filepath.Join(s.dir, "1")
	mentions(t, printed, "Bad 0 histories 1", "Good 1 histories 0", "exit 1 # 77 1", folder)
	for _, name := range []string{"trace", "output.txt"} {
		_, err := os.Stat(filepath.Join(folder, name))
		kit.Must(t, err)
	}
}

func TestATurnThatCrashesOrRunsNothingFails(t *testing.T) {
	for _, command := range []string{"true", "echo '--- PASS: Test/seed_1 (0s)'; false"} {
		_, printed, err := soakTurns(t.Context(), t, 1, histories("Odd", 5, command+" # %d %d"))
		kit.Equal(t, "the error", fmt.Sprint(err), "failures: 1")
		mentions(t, printed, "Replay it with: "+command)
	}
}

func TestAnInterruptedTurnCountsAsNotRun(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupted := passing
	interrupted.name = "Late"
	interrupted.command = func(uint64) string {
		interrupt()
		return "false"
	}
	_, printed, err := soakTurns(ctx, t, 9, passing, interrupted)
	kit.Must(t, err)
	mentions(t, printed, "Good 1 histories 0", "Late not run")
}

func TestWhatATurnLeavesRunningIsEnded(t *testing.T) {
	folder := t.TempDir()
	pipe := filepath.Join(folder, "pipe")
	kit.Must(t, syscall.Mkfifo(pipe, 0o600))
	heard := make(chan string)
	go func() {
		said, err := os.ReadFile(pipe) // It returns when the process that holds the pipe has ended.
		heard <- fmt.Sprint(string(said), err)
	}()
	_, err := execute(t.Context(), `exec >"$TMPDIR/pipe" 2>&1; (sleep 30; echo still running) &`, folder)
	kit.Must(t, err)
	kit.Equal(t, "what it said", <-heard, "<nil>")
}

func TestEachKindOfOutputIsRead(t *testing.T) {
	for _, c := range []struct {
		job    job
		output string
		passed int
		replay string
	}{
		{twin(50), "seed 9 is unexplained\n46 of 50 histories alike, 3 with only deliberate differences", 49, "-seed 9 -histories 1 -v"},
		{applications(3), "a.go:1: at -seed 12, kept /tmp/a\n--- FAIL: T (1s)\n  --- PASS: T/Java (1s)\n    --- PASS: T/Java/writes#01 (1s)\n    --- FAIL: T/Sarama/writes (1s)", 1, "-seed 12 -seeds 1"},
		{kills("", ""), "a.go:1: fault at 1 s\na.go:1: fault at 2 s\nPASS\n", 2, ""},
		{kills("", ""), "a.go:1: fault at 1 s\nFAIL\n", 0, ""},
		{fuzzer("./log", "FuzzLoad"), "gathering baseline coverage: 88/286 completed\nPASS\n", 88, ""},
		{fuzzer("./log", "FuzzLoad"), "execs: 5 (1/sec)\nexecs: 80 (9/sec)\n go test -run=FuzzLoad/ab12\n", 80, "go test ./log -run FuzzLoad/ab12"},
	} {
		passed, replays := c.job.read(c.output)
		replay := strings.Join(replays, "\n")
		if passed != c.passed || !strings.HasSuffix(replay, c.replay) || (replay == "") != (c.replay == "") {
			t.Errorf("%q: got %d and %q, want %d and %q", c.output, passed, replay, c.passed, c.replay)
		}
	}
}

func TestTheEndOfAFuzzersTimeIsNoFailure(t *testing.T) {
	for cause, failures := range map[string]int{"context deadline exceeded": 0, "fuzzing process hung": 1} {
		j := fuzzer("./log", "FuzzLoad")
		j.command = func(uint64) string {
			return `printf 'execs: 5\n--- FAIL: FuzzLoad (10.11s)\n    ` + cause + `\nFAIL\n'; false`
		}
		s, _, _ := soakTurns(t.Context(), t, 1, j)
		kit.Equal(t, "failures after "+cause, len(s.failures), failures)
	}
}

func TestEveryFuzzTargetIsFound(t *testing.T) {
	jobs, err := fuzzJobs(fstest.MapFS{
		"log/a_test.go": {Data: []byte("func FuzzA(f *testing.F) {}\nfunc TestB(t *testing.T) {}\nfunc FuzzC(f *testing.F) {}")},
		"log/a.go":      {Data: []byte("func FuzzD() {}")},
	})
	kit.Must(t, err)
	var details string
	for _, j := range jobs {
		details += j.detail
	}
	kit.Equal(t, "the jobs", details, ", FuzzA in ./log, FuzzC in ./log")
}

func TestADurationNeedsItsUnit(t *testing.T) {
	for _, args := range [][]string{nil, {"20"}, {"0s"}, {"1h", "2h"}} {
		mentions(t, fmt.Sprint(run(args)), "as in integration/soak 20m")
	}
}
