//go:build unix

package main

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// row is a line of the counts.
type row struct{ name, unit string }

// job is a test that takes turns with the others. A turn should last under a minute on two cores.
type job struct {
	row
	detail  string // Tells apart the jobs of one row.
	command func(seed uint64) string
	// read counts what passed in a turn's output, and gives a command for each failure that it can single out.
	read func(output string) (passed int, replays []string)
	// falseAlarm matches the output of a turn whose exit code says that it failed, though it did not. It may be nil.
	falseAlarm *regexp.Regexp
}

const (
	goTest    = "go test -count=1 -v "
	longTest  = goTest + "-tags long "
	withKafka = "KAFKA_HOME=${KAFKA_HOME:-$(integration/install-kafka)} "
)

func seededJobs() []job {
	simulation := func(test string) string {
		return "SIM_SEED=%d SIM_HISTORIES=%d " + goTest + "./integration/simulation -run '^" + test + "$'"
	}
	return []job{
		histories("Simulation of faults", 60, simulation("TestHistories")),
		histories("Simulation of a healthy cluster", 40, simulation("TestNothingWaitsInAHealthyCluster")),
		histories("Simulation of copies put back", 40, simulation("TestPutBackHistories")),
		histories("Simulation of snapshots and resets", 10, simulation("TestHistoriesOfReplacements")),
		histories("Simulation of waits and explanations", 40, simulation("TestHistoriesOfVerdicts")),
		twin(50),
		histories("The audit's findings", 200, goTest+"./integration/audit -run OfAHistory -seed %d -histories %d"),
		applications(3),
		kills("Exactly-once under kills", "./integration/exactlyonce -run CopiedOnce"),
		kills("Acknowledged writes under kills", "./integration/replication -run SurviveRandomKills"),
	}
}

var seedResult = regexp.MustCompile(`(?m)^ *--- (PASS|FAIL): \w+/seed_(\d+) `)

// histories is a test with a subtest for each seed. Its command has places for the first seed and for their number.
func histories(name string, count int, command string) job {
	return job{
		row:     row{name, "histories"},
		command: func(seed uint64) string { return fmt.Sprintf(command, seed, count) },
		read: func(output string) (passed int, replays []string) {
			for _, result := range seedResult.FindAllStringSubmatch(output, -1) {
				if result[1] == "PASS" {
					passed++
				} else {
					replays = append(replays, fmt.Sprintf(command, number(result[2]), 1))
				}
			}
			return passed, replays
		},
	}
}

var (
	twinCounts  = regexp.MustCompile(`(?m)^(\d+) of \d+ histories alike, (\d+) with only deliberate`)
	twinFailure = regexp.MustCompile(`(?m)^seed (\d+) is unexplained`)
)

func twin(count int) job {
	const command = withKafka + "go run ./integration/cmd/twin -seed %d -histories %d"
	return job{
		row:     row{"The twin", "histories"},
		command: func(seed uint64) string { return fmt.Sprintf(command, seed, count) },
		read: func(output string) (passed int, replays []string) {
			if counts := twinCounts.FindStringSubmatch(output); counts != nil {
				passed = number(counts[1]) + number(counts[2])
			}
			for _, failed := range twinFailure.FindAllStringSubmatch(output, -1) {
				replays = append(replays, fmt.Sprintf(command, number(failed[1]), 1)+" -v")
			}
			return passed, replays
		},
	}
}

var (
	applicationPassed = regexp.MustCompile(`(?m)^ *--- PASS: \w+/[^/ ]+/\S+`)
	applicationFailed = regexp.MustCompile(`at -seed (\d+), kept`)
)

// applications are the rows of the audit's table in which a correct application meets chaos.
func applications(seeds int) job {
	const command = withKafka + longTest + "./integration/audit -run Truth//under_chaos -seed %d -seeds %d"
	return job{
		row:     row{"Correct applications under chaos", "runs"},
		command: func(seed uint64) string { return fmt.Sprintf(command, seed, seeds) },
		read: func(output string) (passed int, replays []string) {
			for _, failed := range applicationFailed.FindAllStringSubmatch(output, -1) {
				replays = append(replays, fmt.Sprintf(command, number(failed[1]), 1))
			}
			return len(applicationPassed.FindAllString(output, -1)), replays
		},
	}
}

// kills is a test that strikes real processes. Its faults count only if the check at its end holds.
func kills(name, test string) job {
	return job{
		row:     row{name, "faults"},
		command: func(seed uint64) string { return fmt.Sprintf("CHAOS_SEED=%d CHAOS_SECONDS=40 %s", seed, longTest+test) },
		read: func(output string) (int, []string) {
			if !strings.Contains(output, "\nPASS\n") {
				return 0, nil
			}
			return strings.Count(output, ": fault at "), nil
		},
	}
}

var (
	fuzzTarget   = regexp.MustCompile(`(?m)^func (Fuzz\w+)\(`)
	fuzzProgress = regexp.MustCompile(`(?:baseline coverage|execs): (\d+)`)
	fuzzFailure  = regexp.MustCompile(`go test -run=(\S+)`)
	// Now and then, Go reports the end of -fuzztime as the target's failure.
	fuzzTimeIsUp = regexp.MustCompile(`--- FAIL: \w+ \(10\.\d+s\)\n +context deadline exceeded\nFAIL\n`)
)

// fuzzJobs has a job for each fuzz target in the checkout.
func fuzzJobs(checkout fs.FS) (jobs []job, _ error) {
	err := fs.WalkDir(checkout, ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(checkout, file)
		for _, target := range fuzzTarget.FindAllStringSubmatch(string(source), -1) {
			jobs = append(jobs, fuzzer("./"+path.Dir(file), target[1]))
		}
		return err
	})
	return jobs, err
}

// fuzzer chooses its own seed. It leaves an input that fails in the package's testdata, where go test then finds it.
func fuzzer(pkg, target string) job {
	// By default, Go may spend a minute on shrinking one input that reaches new code, and so try no other in a turn.
	const command = "go test %s -run '^$' -fuzz '^%s$' -fuzztime 10s -fuzzminimizetime 20x"
	return job{
		row:        row{"The fuzzers", "inputs"},
		detail:     fmt.Sprintf(", %s in %s", target, pkg),
		falseAlarm: fuzzTimeIsUp,
		command:    func(uint64) string { return fmt.Sprintf(command, pkg, target) },
		read: func(output string) (passed int, replays []string) {
			for _, progress := range fuzzProgress.FindAllStringSubmatch(output, -1) {
				passed = number(progress[1])
			}
			if failed := fuzzFailure.FindStringSubmatch(output); failed != nil {
				replays = append(replays, fmt.Sprintf("go test %s -run %s", pkg, failed[1]))
			}
			return passed, replays
		},
	}
}

// number takes digits that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
