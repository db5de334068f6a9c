//go:build unix && long

package ecosystem

import (
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func TestStreamsCountsEachWordOnceAndRestoresItsCounts(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	input, output, app := e.Topic(2, 1), e.Topic(1, 1), e.Name()
	run := func(want ...string) {
		t.Helper()
		p := script.Start(e, nil, "kafka-run-class.sh testdata/WordCount.java %s %s %s %s %s classic", script.Bootstrap(e), app, t.TempDir(), input, output)
		p.Until(func() error {
			var got []string
			for _, r := range script.Committed(e, output) {
				got = append(got, string(r.Key)+"="+string(r.Value))
			}
			return script.Differ("counts", script.Sorted(got), want...)
		})
		p.Stop()
	}

	// Every step of every count is sent on, so a word counted twice or not at all would show.
	script.Fill(e, input, 0, "red green red")
	script.Fill(e, input, 1, "blue red")
	run("blue=1", "green=1", "red=1", "red=2", "red=3")

	// The second run has an empty state folder, and only the changelog topic to go by.
	script.Fill(e, input, 1, "red blue")
	run("blue=1", "blue=2", "green=1", "red=1", "red=2", "red=3", "red=4")
}
