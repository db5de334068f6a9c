//go:build unix

package main

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"
)

func TestRunLeavesStdoutAndTheStatusToItsCommand(t *testing.T) {
	s := newSandbox(t)
	p := s.launch("run --brokers 2 --topic orders:1:2 -- sh -c",
		"minikafka wait && echo book | minikafka produce orders >&2 && minikafka consume orders; exit 7")
	if out := p.ends(7); out != "book\n" {
		t.Errorf("stdout is %q", out)
	}
	s.launch("run -- no-such-command").ends(127)
	s.launch("run -- sh -c", "kill -9 $$").ends(128 + 9)
	s.has(s.launch("run echo --brokers --help").ends(0), "--brokers --help")
	s.leftNothing()
}

func TestRunFailsIfItsChaosReachedNoClient(t *testing.T) {
	s := newSandbox(t)
	s.launch("run --chaos 7 -- true").ends(3)
	s.launch("run --chaos 7 -- false").ends(1)
	s.launch("run --chaos 7 --waive not-shaken -- true").ends(0)
}

func TestRunForwardsSignalsAndKeepsTheBrokerForTheCleanUp(t *testing.T) {
	s := newSandbox(t)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		p := s.launch("run -- sh -c", fmt.Sprintf(
			`trap 'minikafka wait && exit 3' %d; echo $KAFKA_BOOTSTRAP_SERVERS; while :; do sleep 0.05; done`, signal))
		addr, err := p.stdout.ReadString('\n')
		s.must(err)
		_, _, err = net.SplitHostPort(strings.TrimSpace(addr))
		s.must(err)
		s.must(p.cmd.Process.Signal(signal))
		p.ends(3)
		s.leftNothing()
	}
}

func TestRunUsesNoAddressOfItsConfiguration(t *testing.T) {
	s := newSandbox(t)
	_, port := s.listen()
	_, controllerPort := s.listen()
	_, mapped := s.listen()
	s.write("server.properties", stockFile(port, controllerPort))
	s.env = append(s.env, fmt.Sprint("KAFKA_ADVERTISED_LISTENERS=PLAINTEXT://localhost:", mapped),
		fmt.Sprint("KAFKA_CONTROLLER_QUORUM_VOTERS=5@localhost:", controllerPort))
	out := s.launch("run --config server.properties -- sh -c", "echo $KAFKA_BOOTSTRAP_SERVERS; minikafka status").ends(0)
	addr, status, _ := strings.Cut(out, "\n")
	s.has(status, "5     "+addr)
}
