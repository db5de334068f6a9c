//go:build unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

// TestASuiteThatStartsItsOwnCluster is the command of the runs below. Its producer writes a record twice if the reply
// is lost.
func TestASuiteThatStartsItsOwnCluster(t *testing.T) {
	if os.Getenv("BE_THE_SUITE") == "" {
		t.Skip("the other tests of this file run it")
	}
	c := lab.New(t, lab.Options{Chaos: &lab.ChaosOptions{Kinds: []string{"lost-reply"}}}) // The run's replaces it.
	if len(c.Addrs()) != 2 || c.Topics()[0].Name != "orders" {
		t.Fatalf("the run's options have not come: %v, %v", c.Addrs(), c.Topics())
	}
	t.Run("sends nothing", func(t *testing.T) { c.Test(t) })
	t.Run("sends", func(t *testing.T) {
		c.Test(t)
		sendTwelve(t, c.Addrs())
	})
}

// TestASuiteUsingTheRunsCluster is another such command. It pays no heed to its test's verdict.
func TestASuiteUsingTheRunsCluster(t *testing.T) {
	if os.Getenv("BE_THE_SUITE") == "" {
		t.Skip("the other tests of this file run it")
	}
	post := func(path, body string) {
		reply, err := http.Post(os.Getenv("MINIKAFKA_HTTP")+path, "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		reply.Body.Close()
	}
	post("/v1/tests", `{"name": "sends"}`)
	sendTwelve(t, []string{os.Getenv("KAFKA_BOOTSTRAP_SERVERS")})
	post("/v1/tests/1/end", "{}")
}

func sendTwelve(t *testing.T, brokers []string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.DisableIdempotentWrite(),
		kgo.RetryBackoffFn(func(int) time.Duration { return time.Millisecond }), kgo.MetadataMinAge(10*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for i := range 12 {
		record := &kgo.Record{Topic: "orders", Value: fmt.Append(nil, i)}
		if err := client.ProduceSync(t.Context(), record).FirstErr(); err != nil {
			t.Fatal(err)
		}
	}
}

func (s *sandbox) runSuite(flags string, status int) (stdout, stderr string) {
	s.t.Helper()
	self, err := os.Executable()
	s.must(err)
	p := s.launch("run --brokers 2 --topic orders "+flags+" -- env BE_THE_SUITE=1", self, "-test.run=ASuiteThat")
	stdout = p.ends(status)
	return stdout, p.stderr.String()
}

func TestARunsOptionsReachTheClustersThatItsCommandStarts(t *testing.T) {
	s := newSandbox(t)
	stdout, stderr := s.runSuite("--chaos-faults lost-reply:Produce:2 --audit", 1)
	s.has(stdout, "--- FAIL: TestASuiteThatStartsItsOwnCluster/sends ", "finding: duplicate-write",
		"replay: minikafka run --chaos-faults lost-reply:Produce:2 --brokers 2 --topic orders --audit -- go test")
	s.has(stderr, "The first test that failed is TestASuiteThatStartsItsOwnCluster/sends.", "duplicate-write")
	s.runSuite("--chaos-faults lost-reply:Produce:2", 0)
	s.runSuite("--chaos-faults lost-reply:Produce:99", 3)
	s.leftNothing()
}

func TestASearchFindsASeedAndShrinksItsFaults(t *testing.T) {
	s := newSandbox(t)
	stdout, stderr := s.runSuite("--audit --chaos 1..50 --chaos-kinds lost-reply,error --chaos-intensity high --shrink", 1)
	s.has(stdout, "finding: duplicate-write")
	s.has(stderr, "Seed 1 failed.", "The fewest faults that fail: 1 of ", "failed again in 3 of 3", "Produce was lost",
		"--chaos-test TestASuiteThatStartsItsOwnCluster/sends", "pin the faults: lost-reply:Produce:")
	_, stderr = s.runSuite("--audit --chaos 4..5 --chaos-kinds error", 0)
	s.has(stderr, "Seed 4 passed.\nSeed 5 passed.\nNo seed failed.")
	s.leftNothing()
}

func TestASearchSaysWhyItFoundNothing(t *testing.T) {
	s := newSandbox(t)
	for _, c := range []struct {
		line   string
		status int
		want   string
	}{
		{"--chaos 1..2 -- true", 3, "not-shaken"},
		{"--chaos 1..2 --shrink -- false", 1, "it fails with no fault at all"},
		{"--chaos 1..2 --max-time 100ms -- sleep 60", 124, "Seed 1 did not finish"},
		{"--chaos 1..2 -- no-such-command", 127, "not found"},
		{"--chaos 2..1 -- true", 1, "the lower one first"},
		{"--shrink -- true", 1, "--shrink needs --chaos"},
	} {
		p := s.launch("run " + c.line)
		p.ends(c.status)
		s.has(p.stderr.String(), c.want)
	}
	s.leftNothing()
}

func TestARunCountsTheFindingsOfTestsOnItsOwnCluster(t *testing.T) {
	s := newSandbox(t)
	self, err := os.Executable()
	s.must(err)
	p := s.launch("run --topic orders --audit --chaos-faults lost-reply:Produce:1 -- env BE_THE_SUITE=1",
		self, "-test.run=ASuiteUsing")
	p.ends(3)
	s.has(p.stderr.String(), "The first test that failed is sends.", "duplicate-write")
}
