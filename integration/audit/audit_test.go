//go:build unix && long

// Package audit runs small applications under minikafka run --chaos --audit. For many seeds:
//
//	go test -tags long ./integration/audit -run Correct -seeds 200 -parallel 8 -timeout 1h
package audit

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

var seeds = flag.Int("seeds", 2, "how many seeds each correct application meets")

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "correct" {
		if err := goApp(context.Background()); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

func apps(t *testing.T) map[string][]string {
	t.Helper()
	home, err := exec.Command("../clients/install").Output()
	kit.Must(t, err)
	classes, jars := t.TempDir(), os.Getenv("KAFKA_HOME")+"/libs/*"
	if out, err := exec.Command("javac", "-proc:none", "-cp", jars, "-d", classes, "testdata/App.java").CombinedOutput(); err != nil {
		t.Fatal(err, "\n", string(out))
	}
	return map[string][]string{
		"go":     {os.Args[0]},
		"python": {strings.TrimSpace(string(home)) + "/venv/bin/python", "testdata/app.py"},
		"java":   {"java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classes + ":" + jars, "App"},
	}
}

func run(t *testing.T, flags string, app []string, mode string) (output string, status int) {
	t.Helper()
	binary, err := cluster.Minikafka()
	kit.Must(t, err)
	args := strings.Fields("run --audit --brokers 3 --topic in:3:3:min.insync.replicas=2 --topic out:1:3:min.insync.replicas=2 " +
		flags + " -- timeout 120")
	cmd := exec.Command(binary, append(append(args, app...), mode)...)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func TestCorrectApplicationsPassUnderChaosWithNoFinding(t *testing.T) {
	all := apps(t)
	for seed := 1; seed <= *seeds; seed++ {
		for name, app := range all {
			t.Run(fmt.Sprint(name, "-", seed), func(t *testing.T) {
				t.Parallel()
				if out, status := run(t, fmt.Sprint("--chaos ", seed), app, "correct"); status != 0 {
					t.Errorf("exit status %d:\n%s", status, out)
				}
			})
		}
	}
}

func TestEachMistakeIsCaughtAndNothingElse(t *testing.T) {
	all := apps(t)
	for _, c := range []struct{ app, code, flags string }{
		{"java", "duplicate-write", "--chaos 7 --chaos-kinds lost-reply"},
		{"python", "duplicate-write", "--chaos 7 --chaos-kinds lost-reply"},
		{"python", "reordered-write", "--chaos 7 --chaos-kinds error"},
		{"python", "acknowledged-then-lost", "--chaos 7 --chaos-kinds kill-node"},
		{"python", "skipped-by-commit", ""},
		{"python", "expired-unread", ""},
		{"python", "key-in-two-partitions", ""},
		{"python", "abandoned-transaction", ""},
	} {
		t.Run(c.app+"-"+c.code, func(t *testing.T) {
			t.Parallel()
			out, status := run(t, c.flags, all[c.app], c.code)
			codes := map[string]bool{}
			for _, match := range regexp.MustCompile(`(?m)^([a-z-]+): client `).FindAllStringSubmatch(out, -1) {
				codes[match[1]] = true
			}
			replays := strings.Contains(out, "Replay with: minikafka run --audit")
			t.Log(out)
			if status != 3 || len(codes) != 1 || !codes[c.code] || replays != (c.flags != "") {
				t.Errorf("exit status %d, with the codes %v", status, codes)
			}
		})
	}
}
