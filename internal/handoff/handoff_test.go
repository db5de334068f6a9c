package handoff

import (
	"os"
	"strings"
	"testing"
)

func TestOptionsGoOutAndResultsComeBackInOrder(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	run, err := Create(Options{Brokers: 3})
	if err != nil {
		t.Fatal(err)
	}
	child, err := Open(run.Dir)
	if err != nil || child.Brokers != 3 {
		t.Fatalf("got %+v, %v", child, err)
	}
	for _, name := range []string{"b", "a"} {
		if err := child.Report(Result{Test: name}); err != nil {
			t.Fatal(err)
		}
	}
	if results, err := run.Results(); err != nil || len(results) != 2 || results[0].Test != "b" {
		t.Errorf("got %+v, %v", results, err)
	}

	if err := os.RemoveAll(run.Dir); err != nil {
		t.Fatal(err)
	}
	if err := child.Report(Result{}); err != nil {
		t.Errorf("a cluster that outlives its run: %v", err)
	}
	if _, err := Open(run.Dir); err == nil || !strings.Contains(err.Error(), Variable) {
		t.Errorf("opening a run that has ended: %v", err)
	}
}
