package broker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/internal/traffic/audit"
	"github.com/minikafka/minikafka/internal/traffic/chaos"
	"github.com/minikafka/minikafka/internal/traffic/fault"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/replication"
)

// Options describe a node. Only Config is required.
type Options struct {
	Config *config.Static
	Logger *slog.Logger
	// Events also gets each line of the log that it enables, whatever the levels of Logger. It may be nil.
	Events slog.Handler

	// The seams. Each defaults to the real thing.
	FS           disk.FS
	Clock        clock.Clock
	Network      network.Network
	VoterNetwork network.Network          // Lets a test cut off the broker and spare the voter. Defaults to Network.
	Raft         *replication.RaftStorage // Defaults to files in metadata.log.dir.
	BootID       string                   // Defaults to the operating system's.

	// Colocated says that all nodes share this process. They then reach each other at the addresses that they bound,
	// since the advertised ones may only work from outside.
	Colocated bool

	// Ready holds back the requests of clients, though not those of other nodes, until it is closed. It may be nil.
	Ready <-chan struct{}
	// Faults are applied to the requests of clients.
	Faults *fault.Set
	// Chaos, while it holds a plan, draws further faults for them. It may be nil.
	Chaos *atomic.Pointer[chaos.Plan]
	// Audit, unless it is nil, is told of the requests of clients.
	Audit *audit.Auditor
	// DeadLetters lets a reset stop the dead letters of share groups. It may be nil.
	DeadLetters *DeadLetterGate
	// Activity is told of the requests of clients. The default is one that nobody reads, which still logs refusals.
	Activity *activity.Recorder

	// Report answers the body of another node's AskPeer.
	Report func(ctx context.Context, question []byte) ([]byte, error)
}

// Node is one process of a Kafka cluster: a broker, a Raft voter, or both, over one set of data folders.
// Either role can be stopped and started again alone. Calls that start or stop must not overlap.
type Node struct {
	options    Options
	logger     *slog.Logger
	levels     *logging.Levels
	firstLevel slog.Level
	security   atomic.Pointer[security]
	dials      dialFailures
	folders    *log.Folders
	raft       *replication.RaftStorage
	ports      *ports
	failed     chan error

	listenerSettings map[string]string // The dynamic ones, as the last view had them.

	broker     atomic.Pointer[Broker]
	controller atomic.Pointer[controllerRole]
}

var bootID = sync.OnceValue(systemBootID)

// Start returns a node that serves. In a cluster it waits for a quorum, for as long as ctx allows.
func Start(ctx context.Context, o Options) (*Node, error) {
	o.FS, o.Clock = cmp.Or[disk.FS](o.FS, disk.OS{}), cmp.Or[clock.Clock](o.Clock, &clock.Wall{})
	o.Network = cmp.Or[network.Network](o.Network, network.OS{})
	o.VoterNetwork, o.BootID = cmp.Or(o.VoterNetwork, o.Network), cmp.Or(o.BootID, bootID())
	o.Activity = cmp.Or(o.Activity, new(activity.Recorder))
	n := &Node{options: o, raft: o.Raft, ports: newPorts(), failed: make(chan error, 1)}
	n.logger, n.levels = logging.Control(o.Logger)
	if o.Events != nil {
		n.logger = slog.New(slog.NewMultiHandler(n.logger.Handler(), o.Events))
	}
	n.firstLevel, _ = logging.ParseLevel(n.levels.All()[logging.Root]) // It is a name that the package gave.
	if err := n.start(ctx); err != nil {
		return nil, errors.Join(err, n.Kill())
	}
	return n, nil
}

// start binds its ports first. A taken one then leaves the data folder untouched, and an early client is held until
// the node is ready, which costs it less than a refusal and a retry.
func (n *Node) start(ctx context.Context) (err error) {
	settings := n.Config()
	n.dials.logger, n.dials.byAddr = n.named("network"), map[string]*dialFailure{}
	secured, err := newSecurity(settings)
	if err != nil {
		return err
	}
	n.security.Store(secured)
	for _, l := range settings.Listeners {
		if err := n.ports.reserve(n.networkOf(l), l); err != nil {
			return err
		}
	}
	if n.folders, err = log.OpenFolders(n.options.FS, settings.LogDirs, settings.NodeID); err != nil {
		return err
	}
	if isAlone := settings.IsBroker && settings.IsController && len(settings.Voters) <= 1; !isAlone {
		if err := n.folders.Label(); err != nil { // A node that is a cluster by itself joins that at once.
			return err
		}
	}
	if err := n.StartVoter(); err != nil {
		return err
	}
	return n.unlessFailed(ctx, n.StartBroker)
}

// unlessFailed runs a step that may wait for a quorum, and ends it with the reason if the voter gives up meanwhile.
func (n *Node) unlessFailed(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	failure := make(chan error, 1)
	go func() {
		defer cancel()
		select {
		case err := <-n.failed:
			failure <- err
		case <-ctx.Done():
			failure <- nil
		}
	}()
	err := step(ctx)
	cancel()
	return cmp.Or(<-failure, err)
}

func (n *Node) networkOf(l config.Listener) network.Network {
	if l.Controller {
		return n.options.VoterNetwork
	}
	return n.options.Network
}

func (n *Node) openRaft() (err error) {
	if n.raft == nil {
		n.raft, err = replication.OpenNodeRaftStorage(n.options.FS, n.Config(), n.folders, n.named("controller"))
	}
	return err
}

// Config is the node's settings as it started.
func (n *Node) Config() *config.Broker { return n.options.Config.Broker() }

// Folders is the node's data folders.
func (n *Node) Folders() *log.Folders { return n.folders }

// Broker is nil while the broker is stopped, and on a node that is only a controller.
func (n *Node) Broker() *Broker { return n.broker.Load() }

// Voter is nil while the voter is stopped, and on a node that is only a broker.
func (n *Node) Voter() *replication.Voter {
	if c := n.controller.Load(); c != nil {
		return c.voter
	}
	return nil
}

// Listeners are the node's listeners, with the ports that were bound.
func (n *Node) Listeners() []config.Listener {
	return n.ports.resolve(n.security.Load().settings.Listeners)
}

// Failed delivers the reason why the node cannot go on, should one arise. The node still needs closing.
func (n *Node) Failed() <-chan error { return n.failed }

func (n *Node) fail(err error) {
	select {
	case n.failed <- err:
	default:
	}
}

func (n *Node) named(logger string) *slog.Logger { return n.logger.With("logger", logger) }

// StartVoter starts the node's voter, if it has one that is not running.
func (n *Node) StartVoter() error {
	if !n.Config().IsController || n.controller.Load() != nil {
		return nil
	}
	if err := n.openRaft(); err != nil {
		return err
	}
	c, err := startController(n)
	n.controller.Store(c)
	return err
}

// StopVoter stops the voter. To Raft, stopping and crashing are the same.
func (n *Node) StopVoter() {
	if c := n.controller.Swap(nil); c != nil {
		c.close()
	}
}

// StartBroker starts the node's broker, if it has one that is not running, and returns when it serves.
func (n *Node) StartBroker(ctx context.Context) error {
	if !n.Config().IsBroker || n.Broker() != nil {
		return nil
	}
	b, err := startBroker(ctx, n)
	n.broker.Store(b)
	return err
}

// Advertise changes the address that clients of a listener are given. It lasts until the node closes.
func (n *Node) Advertise(ctx context.Context, listener, host string, port int) error {
	n.ports.advertise(listener, host, port)
	if b := n.Broker(); b != nil {
		return b.member.Advertise(ctx, n.endpoints())
	}
	return nil
}

func (n *Node) endpoints() (endpoints []metadata.Endpoint) {
	for _, l := range n.Listeners() {
		if !l.Controller && l.AdvertisedPort != 0 {
			endpoints = append(endpoints,
				metadata.Endpoint{Listener: l.Name, Host: l.AdvertisedHost, Port: int32(l.AdvertisedPort)})
		}
	}
	return endpoints
}

// ResetLogLevels undoes the changes made through the broker-loggers settings.
func (n *Node) ResetLogLevels() {
	for name := range n.levels.All() {
		n.levels.Unset(name)
	}
	n.levels.Set(logging.Root, n.firstLevel)
}

// HandOver moves the broker's leaderships to other brokers, ahead of a stop.
func (n *Node) HandOver(ctx context.Context) {
	if b := n.Broker(); b != nil {
		b.member.Leave(ctx)
	}
}

// StopBroker stops the broker, syncs its logs and marks them as clean.
func (n *Node) StopBroker() error {
	b := n.broker.Swap(nil)
	if b == nil {
		return nil
	}
	b.halt()
	return b.store.Close()
}

// KillBroker stops the broker as kill -9 would.
func (n *Node) KillBroker() {
	if b := n.broker.Swap(nil); b != nil {
		b.halt()
		b.store.Kill()
	}
}

// Close stops both roles cleanly and releases the folders. Call HandOver first if other brokers go on.
func (n *Node) Close() error { return errors.Join(n.StopBroker(), n.Kill()) }

// Kill stops both roles as kill -9 would, and releases the folders.
func (n *Node) Kill() (err error) {
	n.KillBroker()
	n.StopVoter()
	n.ports.release()
	if n.raft != nil && n.options.Raft == nil {
		err, n.raft = n.raft.Close(), nil
	}
	if n.folders != nil {
		err = errors.Join(err, n.folders.Close())
	}
	return err
}
