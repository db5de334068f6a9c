//go:build unix

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/integration/cluster"
)

// twins are the two brokers, and what their histories have shown so far.
type twins struct {
	steps        int
	restartEvery uint64
	verbose      bool

	ours, kafka *side
	findings    map[string]*finding
	requests    int
	trace       bytes.Buffer // The requests and answers of the history in progress.
	kept        []string     // Says where the evidence of each unexplained history is.
}

// finding is one kind of difference, with the shortest history that showed it.
type finding struct {
	count, step int
	example     string
}

// run returns a report, and how many histories had a difference that is not deliberate.
func (t *twins) run(broker string, first, histories uint64) (report string, unexplained int) {
	t.ours, t.kafka, t.findings = start(broker), start(os.Getenv("KAFKA_HOME")+"/bin/kafka-broker"), map[string]*finding{}
	defer t.ours.cluster.Close()
	defer t.kafka.cluster.Close()
	alike := 0
	for seed := first; seed < first+histories; seed++ {
		differs, explained := t.play(seed, "h")
		if !explained { // It counts if it comes again, since Kafka does some things in the background.
			differs, explained = t.play(seed, secondTry)
		}
		if !differs {
			alike++
		} else if !explained {
			unexplained++
		}
	}
	var out strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(t.findings)) {
		fmt.Fprintf(&out, "%4d  %s\n      %s\n", t.findings[kind].count, kind, t.findings[kind].example)
	}
	out.WriteString(strings.Join(t.kept, ""))
	fmt.Fprintf(&out, "%d of %d histories alike, %d with only deliberate differences, %d requests\n",
		alike, histories, int(histories)-alike-unexplained, t.requests)
	return out.String(), unexplained
}

// secondTry is the prefix of the names in a history that is played again.
const secondTry = "again"

// play runs one history. It reports whether that showed differences, and whether they were all deliberate.
func (t *twins) play(seed uint64, prefix string) (differs, explained bool) {
	explained = true
	for _, s := range []*side{t.ours, t.kafka} {
		s.begin(seed, prefix)
		defer s.end()
	}
	t.trace.Reset()
	choices, now := rand.New(rand.NewPCG(seed, 0)), time.Now().UnixMilli()
	for step := range t.steps {
		if step == t.steps/2 && t.restartEvery > 0 && seed%t.restartEvery == 0 {
			t.ours.restart()
			t.kafka.restart()
		}
		op, draw := pick(choices, step, seed), choices.Uint64()
		version := chooseVersion(choices, op.key, t.ours, t.kafka)
		_, got := t.ours.do(op, version, draw, now)
		asked, want := t.kafka.do(op, version, draw, now)
		t.requests++
		fmt.Fprintf(&t.trace, "%d %s v%d %s\n    ours  %s\n    Kafka %s\n", step, op.name(), version, asked, got, want)
		if t.verbose {
			fmt.Printf("%d %s v%d %s\n    %s\n", step, op.name(), version, asked, want)
		}
		d, found := compare(got, want)
		if !found {
			continue
		}
		kind := op.name() + " " + d.kind()
		differs = true
		if d.deliberate(op.key, asked, got, t.ours) {
			kind = "deliberate: " + kind
		} else {
			explained = false
		}
		f := cmp.Or(t.findings[kind], &finding{step: t.steps})
		f.count++
		if step < f.step {
			f.step, f.example = step, fmt.Sprintf("seed %d step %d v%d %s\n      %s: ours %s, Kafka %s",
				seed, step, version, asked, d.path, d.got, d.want)
		}
		t.findings[kind] = f
		if op.changes && !t.ours.damaged {
			break
		}
	}
	if !explained && prefix == secondTry { // Now, since the history's end deletes its topics.
		t.kept = append(t.kept, t.keep(seed))
	}
	return differs, explained
}

func start(command string) *side {
	c, err := cluster.Start(cluster.Options{Command: command, Props: settings})
	if err != nil {
		log.Fatal(err)
	}
	return newSide(c)
}
