//go:build unix

package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestProduceMakesAMissingTopicWhereTheBrokerWould(t *testing.T) {
	s := newSandbox(t)
	p := s.launch("run -- sh -c", `minikafka produce unused </dev/null && printf 'a\t1\rb\t2\r\n' |
		minikafka produce orders --key-separator '\t' && minikafka topic list && minikafka consume orders`)
	if out := p.ends(0); !strings.HasSuffix(out, "\n1\n2\n") || strings.Contains(out, "unused") {
		t.Error(out)
	}
	s.has(p.stderr.String(), "made the topic orders")

	p = s.launch("run --override auto.create.topics.enable=false -- minikafka produce orders --count 1")
	p.ends(1)
	s.has(p.stderr.String(), `there is no topic "orders"`)
}

func TestManyLinesKeepTheirOrderThroughEachForm(t *testing.T) {
	s := newSandbox(t)
	var lines strings.Builder
	for i := range 40_000 { // Several calls, and several pages.
		fmt.Fprintf(&lines, "{\"n\":\"%0100d\"}\n", i)
	}
	s.write("lines", lines.String())
	p := s.launch("run -- sh -c", `minikafka produce a <lines && minikafka consume a --json >dump &&
		cat dump | minikafka produce b --format jsonl && minikafka consume b | cmp - lines &&
		minikafka consume b --count 30000 | wc -l && echo '{"value": }' >>dump && minikafka produce c --format jsonl <dump`)
	out := p.ends(1)
	s.has(out, "a-0: wrote 40,000 records from offset 0.", "b-0: wrote 40,000 records", "30000\n")
	s.has(p.stderr.String(), "line 40001: it is not JSON")
	if strings.Contains(out, "c-0") || strings.Contains(p.stderr.String(), "\r") {
		t.Errorf("a bad file was written, or progress went into a pipe:\n%s%q", out, &p.stderr)
	}
}

func TestALineIsSentAndRefusedWhileTheInputStaysOpen(t *testing.T) {
	s := newSandbox(t)
	broker := s.serve("--ephemeral --port 0 --topic t:1:1:max.message.bytes=100")
	p := &process{sandbox: s, cmd: exec.CommandContext(s.ctx, "minikafka", "produce", "t", "--http", broker.http)}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = s.env, &p.stderr, &p.stderr
	stdin, err := p.cmd.StdinPipe()
	s.must(err)
	s.must(p.cmd.Start())
	fmt.Fprintln(stdin, "first")
	s.has(broker.call("consume t --timeout 30s"), "first")
	fmt.Fprintln(stdin, strings.Repeat("x", 100))
	if err := p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != 1 {
		t.Fatal(err)
	}
	s.has(p.stderr.String(), "MESSAGE_TOO_LARGE", "t-0: wrote 1 record from offset 0.")
}
