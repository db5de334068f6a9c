// Package nodes runs the nodes of one process: where they listen and keep their data, their start and end, and the
// verbs that break them, age them and reset them.
//
//   - One verb changes the cluster at a time, and it returns only when clients can see its effect.
//   - A node keeps its ports for as long as the Set is open, even while it is stopped.
package nodes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/internal/traffic/audit"
	"github.com/minikafka/minikafka/internal/traffic/fault"
	"github.com/minikafka/minikafka/replication"
)

// Options describe the nodes.
type Options struct {
	Config    *config.Static // Of the first node. The others derive their ids, ports and folders from it.
	Brokers   int
	Ephemeral bool // Config has the settings of TemporaryFolder. Syncs are skipped, and Close removes it.
	Audit     bool
	Waive     []string // Codes of the audit.
	Logger    *slog.Logger
	Events    slog.Handler // Gets the lines of the log from INFO up, whatever the level of Logger.

	// The seams, for tests. Each defaults to the real thing.
	FS   disk.FS
	Raft map[int32]*replication.RaftStorage // By node id.
}

// Set is the nodes of this process. With one process per node, that is one node of the whole cluster.
type Set struct {
	options  Options
	logger   *slog.Logger // Writes to both the Logger and the Events of the options.
	folder   *folder
	ports    *network.Keeper
	clock    clock.Wall
	faults   fault.Set
	chaos    Chaos
	auditor  *audit.Auditor // Nil if it is off.
	activity activity.Recorder
	nodes    []*node
	ready    chan struct{}
	failed   chan error

	deadLetters *broker.DeadLetterGate

	lastImage atomic.Pointer[metadata.Image]

	verbMu clock.Mutex // Held by the verb that is changing the cluster.
	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
}

// Open chooses the data folder, and starts nothing yet. The caller must Close the set.
func Open(o Options) (_ *Set, err error) {
	if o.Brokers < 1 || o.Brokers > api.MaxBrokers {
		return nil, fmt.Errorf("the number of brokers is %d; it must be from 1 to %d", o.Brokers, api.MaxBrokers)
	}
	if _, err := checkCodes(o.Waive); err != nil {
		return nil, err
	}
	s := &Set{
		options: o, logger: slog.New(slog.NewMultiHandler(o.Logger.Handler(), o.Events)), ports: network.NewKeeper(),
		ready: make(chan struct{}), failed: make(chan error, 1), verbMu: clock.NewMutex(),
		deadLetters: broker.NewDeadLetterGate(),
	}
	s.chaos.set = s
	if o.Audit {
		s.auditor = audit.New(leaderLogs{s})
	}
	if s.folder, s.options.Config, err = openFolder(o); err != nil {
		return nil, err
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.logSettings()
	if err := s.Time().loadSkips(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Set) logSettings() {
	s.logger.Info("data folder " + s.folder.String())
	for _, warning := range s.options.Config.Warnings() {
		s.logger.Warn(warning)
	}
	if keys := s.options.Config.NoEffect(); len(keys) > 0 {
		s.logger.Info("some settings have no effect in minikafka", "keys", keys)
	}
}

// Answerer replies, for one broker, to a question from a node in another process.
type Answerer func(ctx context.Context, b *broker.Broker, question []byte) ([]byte, error)

// Start starts the nodes side by side, as each waits for a quorum. It then finishes or undoes a replacement that a
// crash cut short. Clients are held until Admit.
func (s *Set) Start(ctx context.Context, answer Answerer) error {
	board := network.NewSwitchboard(s.ports)
	for i := range int32(s.options.Brokers) {
		s.nodes = append(s.nodes, &node{id: s.Settings().NodeID + i, brokerTap: board.NewTap(), voterTap: board.NewTap()})
	}
	configs, err := deriveConfigs(s.options.Config, s.nodes)
	if err != nil {
		return err
	}
	starts, starting := errgroup.WithContext(ctx)
	for i, n := range s.nodes {
		starts.Go(func() (err error) {
			if n.Node, err = broker.Start(starting, s.brokerOptions(n, configs[i], answer)); err == nil {
				s.tasks.Go(func() { s.watch(n) })
			} else if errors.Is(err, context.DeadlineExceeded) {
				err = fmt.Errorf("node %d could not register with a controller in time: the voters have elected none, "+
					"or cannot be reached; on a busy machine, start fewer clusters at once: %w", n.id, err)
			}
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	return s.resumeReplacement(ctx)
}

func (s *Set) brokerOptions(n *node, settings *config.Static, answer Answerer) broker.Options {
	o := broker.Options{
		Config: settings, Logger: s.options.Logger, FS: s.folder.fs, Clock: &s.clock, Raft: s.raftStorage(n.id),
		Network: n.brokerTap, VoterNetwork: n.voterTap, Colocated: len(s.nodes) > 1, Faults: &s.faults,
		Activity: &s.activity, Chaos: &s.chaos.on, Audit: s.auditor, DeadLetters: s.deadLetters,
		Ready: s.ready, Events: s.options.Events.WithAttrs([]slog.Attr{slog.Int("node", int(n.id))}),
	}
	if o.Colocated {
		o.Logger = o.Logger.With("node", n.id)
	}
	o.Report = func(ctx context.Context, question []byte) ([]byte, error) {
		if s.Admits() {
			if b := n.Broker(); b != nil {
				if order, isOrder := bytes.CutPrefix(question, []byte(groupOrderPrefix)); isOrder {
					return receiveOrder(ctx, b, order)
				}
				return answer(ctx, b, question)
			}
		}
		return nil, fmt.Errorf("node %d is not serving", n.id)
	}
	return o
}

func (s *Set) watch(n *node) {
	select {
	case err := <-n.Failed():
		s.logger.Error("the node cannot go on: "+err.Error(), "node", n.id)
		select {
		case s.failed <- err:
		default:
		}
	case <-s.ctx.Done():
	}
}

// Admit lets clients in.
func (s *Set) Admit() { close(s.ready) }

// Admits reports whether Admit has been called.
func (s *Set) Admits() bool {
	select {
	case <-s.ready:
		return true
	default:
		return false
	}
}

// Config is the settings that the first node was started with.
func (s *Set) Config() *config.Static { return s.options.Config }

// Activity is what the nodes have seen of clients.
func (s *Set) Activity() *activity.Recorder { return &s.activity }

// Clock tells ages with the time that was skipped.
func (s *Set) Clock() clock.Clock { return &s.clock }

// Closed is closed by Close.
func (s *Set) Closed() <-chan struct{} { return s.ctx.Done() }

// Failed delivers the reason why a node cannot go on.
func (s *Set) Failed() <-chan error { return s.failed }

// Close ends the verb in progress, stops every node cleanly, and removes an ephemeral folder. Call it once.
func (s *Set) Close() error {
	s.cancel()
	s.chaos.Stop()
	s.verbMu.Lock()
	s.ports.Close()
	var stops errgroup.Group
	for _, n := range s.nodes {
		stops.Go(func() error { return s.closeNode(n) })
	}
	err := stops.Wait()
	s.tasks.Wait()
	return errors.Join(err, s.folder.close())
}

func (s *Set) closeNode(n *node) error {
	defer n.voterTap.Release()
	switch {
	case n.Node == nil:
		return nil
	case len(s.nodes) == 1: // Any other nodes are in other processes, and go on.
		n.HandOver(context.Background())
	}
	if s.folder.ephemeral {
		return n.Kill()
	}
	return n.Close()
}
