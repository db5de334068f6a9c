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

func TestCtrlCEndsARunThatIsStarting(t *testing.T) {
	s := newSandbox(t)
	voter, port := s.listen() // It never answers, so the start would go on for a minute.
	s.write("server.properties", fmt.Sprintf("node.id=1\nprocess.roles=broker\ncontroller.listener.names=CONTROLLER\n"+
		"controller.quorum.voters=9@127.0.0.1:%d\n", port))
	p := s.launch("run --config server.properties -- echo too late")
	conn, err := voter.Accept()
	s.must(err)
	defer conn.Close()
	s.must(p.cmd.Process.Signal(syscall.SIGINT))
	s.same("stdout", p.ends(128+2), "")
	s.same("temporary files", s.files(s.temp), "")
}

func TestRunStopsItsCommandWhenANodeFails(t *testing.T) {
	s := newSandbox(t)
	port := freePorts(1)
	quorum := fmt.Sprintf("controller.listener.names=CONTROLLER\ncontroller.quorum.voters=9@127.0.0.1:%d\n"+
		"broker.session.timeout.ms=300\nbroker.heartbeat.interval.ms=50\n", port)
	s.write("voter.properties", fmt.Sprint(quorum, "node.id=9\nprocess.roles=controller\nlisteners=CONTROLLER://127.0.0.1:", port))
	s.write("broker.properties", quorum+"node.id=1\nprocess.roles=broker\n")
	s.serve("voter.properties")
	p := s.launch("run --config broker.properties -- sh -c", "echo started; exec sleep 60")
	_, err := p.stdout.ReadString('\n')
	s.must(err)
	s.must(p.cmd.Process.Signal(syscall.SIGSTOP))
	s.serve("broker.properties --ephemeral --port 0") // It takes the id once the session is over.
	s.must(p.cmd.Process.Signal(syscall.SIGCONT))
	p.ends(1)
	s.has(p.stderr.String(), "a node has failed, so the command was stopped")
}
