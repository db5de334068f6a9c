//go:build unix

package main

import (
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

func TestABrokerKeepsItsDataAcrossCleanStops(t *testing.T) {
	s := newSandbox(t)
	for i, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		p := s.serve("--port 0 --topic orders")
		s.has(p.call("produce orders --null"), fmt.Sprint("from offset ", i))
		p.call("advance 1h --yes")
		p.stop(signal)
		log := p.stderr.String()
		s.has(strings.Split(log, "\n")[0], filepath.Join(filepath.Base(s.dir), "minikafka-data"))
		if strings.Contains(log, "WARN") || strings.Contains(log, "ERROR") {
			t.Errorf("the log of a healthy broker is:\n%s", log)
		}
	}
}

func TestAnEphemeralBrokerServesBothLoopbacksAndLeavesNothing(t *testing.T) {
	s := newSandbox(t)
	p := s.serve("--ephemeral --port 0")
	_, port, _ := net.SplitHostPort(p.addrs[0])
	for _, host := range loopbacks() {
		s.has(s.advertised(host+":"+port), " localhost:"+port)
	}
	p.stop(syscall.SIGTERM)
	s.leftNothing()
}

func TestClosingTheTerminalRemovesAnEphemeralFolder(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("under nohup, a broker is meant to outlive the terminal")
	}
	s := newSandbox(t)
	s.serve("--ephemeral --port 0").stop(syscall.SIGHUP)
	s.leftNothing()
}

func TestImportIsTheWayOutOfALostRaftLogAndLeavesItsSourceAlone(t *testing.T) {
	s := newSandbox(t)
	p := s.serve("--data old --port 0 --topic orders")
	p.call("produce orders --count 3")
	p.stop(syscall.SIGTERM)
	s.write("old/__cluster_metadata-raft/raft.db", "")
	old := filepath.Join(s.dir, "old")
	before := s.files(old)
	s.refuses("--data old --port 0 --http off", "raft.db", "minikafka import "+old+" --data NEW")
	s.has(s.launch("import old --data new").ends(0), "orders", "until you say so")
	if after := s.files(old); after != before {
		t.Fatalf("the source changed from\n%sto\n%s", before, after)
	}
	if out := s.serve("--data new --port 0").call("consume orders"); strings.Count(out, "\n") != 3 {
		t.Errorf("consumed %q, want three records", out)
	}
}

func TestATakenPortStopsTheStart(t *testing.T) {
	s := newSandbox(t)
	_, port := s.listen()
	s.refuses(fmt.Sprint("--http off --port ", port), fmt.Sprint(port), "in use", "--port")
	s.leftNothing()
}

func TestAFolderThatIsNotOursIsRefusedAndUntouched(t *testing.T) {
	s := newSandbox(t)
	const flags = "--data data --port 0 --topic orders"
	refused := func(more string, words ...string) {
		t.Helper()
		before := s.files(s.dir)
		s.refuses(flags+" --http off "+more, words...)
		if after := s.files(s.dir); after != before {
			t.Fatalf("%q changed the folder from\n%sto\n%s", more, before, after)
		}
	}
	p := s.serve(flags)
	refused("", "is in use by another broker")
	p.stop(syscall.SIGTERM)
	refused("--override node.id=2", "belongs to node 1")
	refused("--brokers 3", "made for --brokers 1, not 3")

	meta, err := os.ReadFile(filepath.Join(s.dir, "data", "meta.properties"))
	s.must(err)
	format := regexp.MustCompile(`(?m)^(minikafka.*format.*)=\d+$`)
	s.write("data/meta.properties", format.ReplaceAllString(string(meta), "$1=99"))
	refused("", "newer format")
}

func TestEachCountOfBrokersHasItsOwnDefaultFolder(t *testing.T) {
	s := newSandbox(t)
	s.refuses("--port 0 --http off --topic orders:1:3", "minikafka --brokers 3")
	s.serve("--port 0 --brokers 3 --topic orders:1:3").stop(syscall.SIGTERM)
	s.has(s.files(s.dir), "minikafka-data/meta.properties", "minikafka-data-3/node-3/meta.properties")
	s.refuses("--port 0 --http off --data minikafka-data-3", "made for --brokers 3, not 1")
}

// stockFile has the keys of the server.properties that comes with Kafka 4.
func stockFile(port, controllerPort int) string {
	return fmt.Sprintf(`process.roles=broker,controller
node.id=5
controller.quorum.bootstrap.servers=localhost:%[2]d
listeners=PLAINTEXT://:%[1]d,CONTROLLER://:%[2]d
inter.broker.listener.name=PLAINTEXT
advertised.listeners=PLAINTEXT://localhost:%[1]d,CONTROLLER://localhost:%[2]d
controller.listener.names=CONTROLLER
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL
log.dirs=logs
offsets.topic.replication.factor=1
`, port, controllerPort)
}

func TestBrokersDeriveIdsPortsAndFoldersFromAFile(t *testing.T) {
	s := newSandbox(t)
	port := freePorts(3)
	s.write("server.properties", stockFile(port, port+1))
	p := s.serve("server.properties --brokers 3 --topic orders:1:3")
	s.has(strings.Join(p.addrs, ","), fmt.Sprintf("localhost:%d,localhost:%d,localhost:%d", port, port+1, port+2))
	p.call("produce orders --null")
	s.has(p.call("status"), fmt.Sprint("7     localhost:", port+2))
	p.stop(syscall.SIGTERM)
	s.has(s.files(s.dir), "logs/node-5/meta.properties", "logs/node-7/orders-0")
}

func TestOneProcessForEachNode(t *testing.T) {
	s := newSandbox(t)
	port := freePorts(1)
	node := func(id int, role, dir string) string {
		listener := "PLAINTEXT://127.0.0.1:0"
		if role == "controller" {
			listener = fmt.Sprint("CONTROLLER://127.0.0.1:", port)
		}
		s.write(dir+".properties", fmt.Sprintf("node.id=%d\nprocess.roles=%s\nlisteners=%s\nlog.dirs=%s\n"+
			"controller.listener.names=CONTROLLER\ncontroller.quorum.voters=9@127.0.0.1:%d\n", id, role, listener, dir, port))
		return dir + ".properties" + freeHTTP
	}
	first, second := s.launch(node(1, "broker", "one")+" --topic orders:1:2"), s.launch(node(2, "broker", "two"))
	controller := s.launch(node(9, "controller", "nine")).ready()
	first.ready()
	second.ready().call("produce orders --null")
	s.has(second.call("status"), "Node 9 is the controller", "orders-0", second.addrs[0], first.addrs[0])
	s.has(controller.call("status"), "Node 9 is the controller", "orders-0")
	if status := controller.call("status"); strings.Contains(status, "offline") {
		t.Errorf("a controller's status is:\n%s", status)
	}
	for _, verb := range []string{"advance 1d", "reset", "node kill 1", "fault add --api Fetch --drop request"} {
		s.refuses(verb+" --http "+first.http, "needs all nodes in one process")
	}

	const impatient = " --override initial.broker.registration.timeout.ms=2000"
	s.refuses(node(2, "broker", "twin")+impatient, "node.id 2 is in use")
	s.serve("--port 0 --data stranger --override node.id=3").stop(syscall.SIGTERM)
	s.refuses(node(3, "broker", "stranger"), "node 3 belongs to cluster")
}

func TestWaitReturnsOnceTheDeclaredTopicsExist(t *testing.T) {
	s := newSandbox(t)
	addr := fmt.Sprint("127.0.0.1:", freePorts(1))
	waiting := s.launch("wait " + addr)
	s.launch("--ephemeral --http off --topic orders:50 --override listeners=PLAINTEXT://" + addr)
	waiting.ends(0)
	topics, err := kadm.NewClient(s.client(addr)).ListTopics(s.ctx)
	s.must(err)
	if len(topics["orders"].Partitions) != 50 {
		t.Errorf("the topics are %v", topics)
	}
}

func TestWaitGivesUpOnAPortThatOnlyAccepts(t *testing.T) {
	s := newSandbox(t)
	mute, _ := s.listen()
	s.refuses("wait --timeout 50ms "+mute.Addr().String(), "no broker answered", "within 50ms")
}
