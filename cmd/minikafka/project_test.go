//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/minikafka/minikafka/internal/project"
)

func TestEachFlagOfServeIsAKeyOfTheFile(t *testing.T) {
	line, err := parse(nil)
	if err != nil {
		t.Fatal(err)
	}
	ofOneProcess := []string{"chaos-test", "exit-with-parent", "exit-with-stdin", "no-project"}
	for _, flag := range line.Selected().Flags {
		if !flag.Hidden && slices.Contains(project.Keys(), flag.Name) == slices.Contains(ofOneProcess, flag.Name) {
			t.Errorf("--%s", flag.Name)
		}
	}
}

func TestTestsTakeAProjectsContentsButNotItsPortsOrData(t *testing.T) {
	s := newSandbox(t)
	_, taken := s.listen()
	s.write("minikafka.toml", fmt.Sprintf("port = %d\nhttp = '127.0.0.1:%[1]d'\nschema-registry = '127.0.0.1:%[1]d'\n"+
		"audit = true\nfixtures = 'testdata'\n[topics.orders]\npartitions = 6\n", taken))
	s.must(os.Mkdir(filepath.Join(s.dir, "testdata"), 0o700))
	s.write("testdata/orders.jsonl", `{"value":"first"}`)
	s.dir = filepath.Join(s.dir, "testdata")

	s.has(s.launch("run -- minikafka consume orders").ends(0), "first")
	s.launch("run -- minikafka audit").ends(0)
	s.launch("run --audit=false -- minikafka audit").ends(1)
	s.launch("run --no-project -- minikafka topic describe orders").ends(1)
	asAPackage := s.serve("--ephemeral --port=0 --schema-registry --topic orders:2")
	s.has(asAPackage.call("topic list --json"), `"partitions": 2`)
	asAPackage.stop(os.Interrupt)
	if left, _ := os.ReadDir(filepath.Dir(s.dir)); len(left) != 2 {
		t.Errorf("the project holds %v", left)
	}
}

func TestNoProjectReachesTheBrokersThatARunsCommandStarts(t *testing.T) {
	s := newSandbox(t)
	s.write("minikafka.toml", "no-such-key = 1")
	s.launch("run --no-project -- minikafka --ephemeral --port=0 --http=off --exit-with-stdin").ends(0)
}
