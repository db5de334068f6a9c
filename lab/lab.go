// Package lab runs minikafka inside a Go program: one broker or a cluster, with time, faults and reset at hand.
//
//	c := lab.New(t, lab.Options{Brokers: 3})
//	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...))
//
// Each verb returns only when clients can see its effect, so tests need no sleeps. The HTTP API and the minikafka
// command call the same methods. A Cluster is safe for concurrent use, never reads the environment, and leaves
// signals and exits to its host.
package lab

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/fault"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/lab/internal/feed"
)

// Options describe a cluster. The zero value is one broker on a free port, in a temporary folder.
type Options struct {
	// Brokers is the number of nodes. The first three are also the Raft voters.
	Brokers int
	// Settings are keys of server.properties, for every node.
	Settings map[string]string
	// Topics exist from the start, and again after Reset. One that a Dir holds already is left as it is.
	Topics []Topic
	// Dir keeps the data for a later start. Without it and without Config, the cluster is ephemeral.
	Dir string
	// Logger takes the brokers' log. Start discards it by default, and New gives it to the test.
	Logger *slog.Logger

	// Users turns on SASL (PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512) with these names and passwords.
	Users map[string]string
	// TLS encrypts every listener, with a certificate from a throwaway authority. See TLSConfig and CAFile.
	TLS bool

	// Config replaces the free port and the temporary folder with a whole configuration, such as one from a file.
	// Settings and Dir go on top of it. Further nodes derive their ids, ports and folders from it.
	Config *config.Static
	// Ephemeral uses a temporary folder whatever Config says, skips syncs, and removes the folder on Close.
	Ephemeral bool
}

// Cluster is the nodes that run in this process. With one process per node, that is one node of the whole cluster.
type Cluster struct {
	logger *slog.Logger // Writes to both of the next two.
	output *slog.Logger
	feed   feed.Feed
	folder *folder
	clock  clock.Wall
	nodes  []*node
	web    web
	ready  chan struct{}
	failed chan error

	authority authority

	lastImage atomic.Pointer[metadata.Image]
	declared  []Topic
	faults    fault.Set
	keyless   atomic.Uint32 // How many records without a key Produce has placed.

	turn   chan struct{} // Held by a verb that changes the cluster.
	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
	close  func() error
}

// New starts a cluster for a test, and closes it when the test ends. If it cannot start, the test fails.
func New(t testing.TB, o Options) *Cluster {
	t.Helper()
	if o.Logger == nil {
		o.Logger = logging.New(t.Output(), slog.LevelInfo)
	}
	c, err := Start(t.Context(), o)
	if err != nil {
		t.Fatal("minikafka: ", err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error("minikafka: ", err)
		}
	})
	return c
}

// Start returns a cluster that serves, which the caller must Close. ctx bounds only the start.
func Start(ctx context.Context, o Options) (*Cluster, error) {
	c := &Cluster{
		output: cmp.Or(o.Logger, slog.New(slog.DiscardHandler)), failed: make(chan error, 1), turn: make(chan struct{}, 1),
		ready: make(chan struct{}),
	}
	c.logger = slog.New(slog.NewMultiHandler(c.output.Handler(), c.feed.Handler()))
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.close = sync.OnceValue(c.shutDown)
	if err := c.start(ctx, o); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.web.ready.Store(true)
	close(c.ready)
	return c, nil
}

func (c *Cluster) start(ctx context.Context, o Options) error {
	base, err := baseConfig(o)
	if err != nil {
		return err
	}
	if base, err = c.secure(base, o); err != nil {
		return err
	}
	count := cmp.Or(o.Brokers, 1)
	if c.folder, base, err = openFolder(base, count, o.Ephemeral || o.Config == nil && o.Dir == ""); err != nil {
		return err
	}
	c.logSettings(base)
	if err := c.loadSkips(); err != nil {
		return err
	}
	if err := c.startHTTP(ctx, base.Broker(), o.Config == nil || o.Ephemeral); err != nil {
		return err
	}
	board := network.NewSwitchboard(network.OS{})
	for i := range count {
		c.nodes = append(c.nodes, &node{
			id: base.Broker().NodeID + int32(i), brokerTap: board.NewTap(), voterTap: board.NewTap(),
		})
	}
	configs, err := deriveConfigs(base, c.nodes)
	if err != nil {
		return err
	}
	if err := c.startNodes(ctx, configs); err != nil {
		return err
	}
	c.declared = slices.Clone(o.Topics)
	return c.verb(ctx, func(ctx context.Context) error {
		if err := c.declareTopics(ctx); err != nil {
			return err
		}
		return c.restoreLeaders(ctx)
	})
}

func (c *Cluster) logSettings(base *config.Static) {
	c.logger.Info("data folder " + c.folder.String())
	for _, warning := range base.Warnings() {
		c.logger.Warn(warning)
	}
	if keys := base.NoEffect(); len(keys) > 0 {
		c.logger.Info("some settings have no effect in minikafka", "keys", keys)
	}
}

// startNodes starts them side by side, as each waits for a quorum.
func (c *Cluster) startNodes(ctx context.Context, configs []*config.Static) error {
	starts, ctx := errgroup.WithContext(ctx)
	for i, n := range c.nodes {
		o := broker.Options{
			Config: configs[i], Logger: c.output, FS: c.folder.fs, Clock: &c.clock, Raft: c.folder.raftStorage(),
			Network: n.brokerTap, VoterNetwork: n.voterTap, Colocated: len(c.nodes) > 1, Faults: &c.faults,
			Ready: c.ready, Events: c.feed.Handler().WithAttrs([]slog.Attr{slog.Int("node", int(n.id))}),
			Report: func(ctx context.Context, question []byte) ([]byte, error) { return c.answerPeer(ctx, n, question) },
		}
		if o.Colocated {
			o.Logger = c.output.With("node", n.id)
		}
		starts.Go(func() (err error) {
			if n.Node, err = broker.Start(ctx, o); err == nil {
				c.tasks.Go(func() { c.watch(n) })
			}
			return err
		})
	}
	return starts.Wait()
}

// restoreLeaders follows the restart of a whole cluster, after which the last broker to register leads everything.
func (c *Cluster) restoreLeaders(ctx context.Context) error {
	if len(c.nodes) == 1 || len(c.image().Topics) == 0 {
		return nil
	}
	req := &kmsg.ElectLeadersRequest{TimeoutMillis: adminTimeoutMs}
	if _, err := send[*kmsg.ElectLeadersResponse](ctx, c, req); err != nil {
		return err
	}
	return c.settle(ctx)
}

func (c *Cluster) watch(n *node) {
	select {
	case err := <-n.Failed():
		c.logger.Error("the node cannot go on: "+err.Error(), "node", n.id)
		select {
		case c.failed <- err:
		default:
		}
	case <-c.ctx.Done():
	}
}

// Addrs are the bootstrap addresses, in the order of the node ids. They stay the same when a node is stopped.
func (c *Cluster) Addrs() []string {
	var addrs []string
	for _, n := range c.nodes {
		l := n.clientListener()
		if l.Host == "" || net.ParseIP(l.Host).IsUnspecified() {
			l.Host = "localhost"
		}
		addrs = append(addrs, net.JoinHostPort(l.Host, strconv.Itoa(l.Port)))
	}
	return addrs
}

// clientListener is the first that is not a controller's, if the node has one.
func (n *node) clientListener() config.Listener {
	listeners := n.Listeners()
	for _, l := range listeners {
		if !l.Controller {
			return l
		}
	}
	return listeners[0]
}

// Failed delivers the reason why a node cannot go on, such as another node having taken its id.
func (c *Cluster) Failed() <-chan error { return c.failed }

// Close stops every node cleanly, and waits for all goroutines. It removes the folder of an ephemeral cluster.
func (c *Cluster) Close() error { return c.close() }

func (c *Cluster) shutDown() error {
	c.cancel()
	c.web.close()
	c.turn <- struct{}{} // A verb in progress ends with the context.
	var stops errgroup.Group
	for _, n := range c.nodes {
		stops.Go(func() error { return c.closeNode(n) })
	}
	err := errors.Join(stops.Wait(), c.authority.remove())
	c.tasks.Wait()
	if c.folder != nil {
		err = errors.Join(err, c.folder.close())
	}
	return err
}

func (c *Cluster) closeNode(n *node) error {
	defer n.voterTap.Release()
	switch {
	case n.Node == nil:
		return nil
	case len(c.nodes) == 1: // Any other nodes are in other processes, and go on.
		n.HandOver(context.Background())
	}
	if c.folder.ephemeral {
		return n.Kill()
	}
	return n.Close()
}
