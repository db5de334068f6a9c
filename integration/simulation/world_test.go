package simulation

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/internal/testkit/evidence"
	"github.com/minikafka/minikafka/internal/testkit/fake"
	"github.com/minikafka/minikafka/replication"
)

const (
	nodeCount  = 3
	partitions = 3
	topic      = "orders"
	timeSkip   = time.Hour // Enough to end transactions and tombstones, but no producer.
)

// The addresses exist only on the fake network.
var clientHost = netip.MustParseAddr("127.0.1.100")

func hostOf(id int32) netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 1, byte(id)}) }
func addrOf(id int32) string     { return hostOf(id).String() + ":9092" }

// world is the machines and the network between them.
type world struct {
	t        *testing.T
	network  *fake.Network
	machines map[int32]*machine
	syncs    bool // Every write is synced, as with flush.messages=1.
	clock    clock.Wall
	logger   *slog.Logger
	log      lockedBuffer
	history  *history
}

type lockedBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.Write(p)
}

// machine outlives the runs of its node. Its Raft storage stands for files that are synced on every write.
type machine struct {
	id    int32
	disk  *breakableDisk
	raft  *replication.RaftStorage
	boots int

	abort   context.CancelFunc
	started chan *broker.Node           // Nil while it is down. It holds nil if the start was aborted.
	running atomic.Pointer[broker.Node] // Clients look at it too.
}

func newWorld(t *testing.T, syncs bool) *world {
	w := &world{t: t, network: fake.NewNetwork(), machines: map[int32]*machine{}, syncs: syncs, history: newHistory()}
	w.logger = logging.New(&w.log, slog.LevelInfo)
	for id := int32(1); id <= nodeCount; id++ {
		w.machines[id] = &machine{id: id, disk: newDisk(), raft: replication.MemoryRaftStorage()}
		w.start(id)
	}
	return w
}

func (w *world) forAll(do func(int32)) {
	for id := int32(1); id <= nodeCount; id++ {
		do(id)
	}
}

// close kills the nodes. If the history has failed, it prints their log and keeps the evidence.
func (w *world) close(seed uint64) {
	w.forAll(w.kill)
	if evidence.Wanted(w.t) {
		w.saveEvidence()
	}
	if w.t.Failed() {
		w.t.Logf("%s\nreplay with: SIM_SEED=%d SIM_HISTORIES=1 go test ./integration/simulation", &w.log, seed)
	}
}

func (w *world) notef(format string, args ...any) {
	w.logger.Info("== " + fmt.Sprintf(format, args...))
}

func (w *world) config(id int32) *config.Static {
	values := map[string]string{
		"node.id":                              fmt.Sprint(id),
		"process.roles":                        "broker,controller",
		"listeners":                            fmt.Sprintf("PLAINTEXT://%s,CONTROLLER://%s:9093", addrOf(id), hostOf(id)),
		"controller.listener.names":            "CONTROLLER",
		"controller.quorum.voters":             fmt.Sprintf("1@%s:9093,2@%s:9093,3@%s:9093", hostOf(1), hostOf(2), hostOf(3)),
		"log.dirs":                             firstFolder + "," + secondFolder,
		"log.cleaner.backoff.ms":               "300",
		"log.segment.bytes":                    "4096",
		"min.insync.replicas":                  "2",
		"replica.lag.time.max.ms":              "1500",
		"offsets.topic.num.partitions":         "1",
		"offsets.topic.replication.factor":     "3",
		"transaction.state.log.num.partitions": "1",

		"share.coordinator.state.topic.num.partitions":                "1",
		"share.coordinator.state.topic.replication.factor":            "3",
		"group.share.delivery.count.limit":                            "10",
		"transaction.state.log.replication.factor":                    "3",
		"transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
	}
	if w.syncs {
		values["log.flush.interval.messages"] = "1"
	}
	static, err := config.New(values)
	if err != nil {
		w.t.Fatal(err)
	}
	return static
}

// start does not wait, since a node cannot start without a quorum.
func (w *world) start(id int32) {
	m := w.machines[id]
	if m.started != nil {
		return
	}
	ctx, abort := context.WithCancel(context.Background())
	started := make(chan *broker.Node, 1)
	m.abort, m.started = abort, started
	options := broker.Options{
		Config: w.config(id), Logger: w.logger.With("node", id), FS: m.disk, Clock: &w.clock, Raft: m.raft,
		Network: w.network.Host(hostOf(id)), BootID: fmt.Sprint(id, "-", m.boots),
	}
	go func() {
		node, err := broker.Start(ctx, options)
		if err != nil && ctx.Err() == nil {
			w.t.Errorf("node %d did not start: %v", id, err)
		}
		m.running.Store(node)
		started <- node
	}()
}

// end stops a node's run in the given way, if it has got as far as running.
func (w *world) end(id int32, how func(*broker.Node) error) {
	m := w.machines[id]
	if m.started == nil {
		return
	}
	m.abort()
	if node := <-m.started; node != nil {
		m.running.Store(nil)
		select {
		case err := <-node.Failed():
			w.t.Errorf("node %d gave up: %v", id, err)
		default:
		}
		if err := how(node); err != nil && !m.disk.broken.Load() {
			w.t.Errorf("node %d: %v", id, err)
		}
	}
	m.started = nil
	m.disk.broken.Store(false)
	m.disk.Crash()
}

func (w *world) kill(id int32) { w.end(id, (*broker.Node).Kill) }

// killBroker leaves the node's voter running, so that there is a controller even if two brokers are down.
func (w *world) killBroker(id int32) {
	if node := w.node(id); node != nil {
		node.KillBroker()
	}
}

// repair ends the run of a node that has lost its broker or a folder, so that it can be started again.
func (w *world) repair(id int32) {
	if w.broker(id) == nil && w.node(id) != nil || w.machines[id].disk.broken.Load() {
		w.kill(id)
	}
}

func (w *world) skipTime() { w.clock.SetSkips(append(w.clock.Skips(), clock.NewSkip(timeSkip))) }

func (w *world) stop(id int32) {
	w.end(id, func(n *broker.Node) error {
		n.HandOver(context.Background())
		return n.Close()
	})
}

// losePower leaves the machine cut off, because it sends neither a goodbye nor a refusal.
func (w *world) losePower(id int32) {
	w.setLinks(id, fake.Link{Cut: true}, true)
	w.kill(id)
	w.machines[id].disk.LosePower()
	w.machines[id].boots++
}

func (w *world) wipe(id int32) {
	w.kill(id)
	w.machines[id].disk, w.machines[id].raft = newDisk(), replication.MemoryRaftStorage()
}

// setLinks changes both ways between a machine and the others, and the clients if asked.
func (w *world) setLinks(id int32, link fake.Link, clients bool) {
	others := []netip.Addr{hostOf(id%nodeCount + 1), hostOf((id+1)%nodeCount + 1)}
	if clients {
		others = append(others, clientHost)
	}
	for _, other := range others {
		w.network.SetLink(hostOf(id), other, link)
		w.network.SetLink(other, hostOf(id), link)
	}
}

// broker is nil unless the machine's broker runs.
func (w *world) broker(id int32) *broker.Broker {
	if node := w.node(id); node != nil {
		return node.Broker()
	}
	return nil
}

// node is nil unless the machine's node has started.
func (w *world) node(id int32) *broker.Node { return w.machines[id].running.Load() }
