// Package txn is the transaction coordinator. It gives each transactional id one producer at a time, tracks the
// partitions of its open transaction, and ends that with a two-phase commit:
//
//	Empty ─▶ Ongoing ─▶ PrepareCommit ─▶ CompleteCommit ─▶ Ongoing …
//	                 └▶ PrepareAbort  ─▶ CompleteAbort
//
// At all times:
//   - An id's state changes only by a record in __transaction_state, so a refused request changes nothing.
//   - No marker is written before its Prepare record is replicated. From then on the outcome is fixed, and whoever
//     coordinates the id writes markers until every partition has one.
//   - A producer's epoch never falls, and a request with an older one is refused.
package txn

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
)

// markerPatience is how long a request waits for the markers of an id's last transaction. They mostly take far less
// than the back-off that CONCURRENT_TRANSACTIONS costs a client.
const markerPatience = 250 * time.Millisecond

// Cluster is what the coordinator needs from the other brokers.
type Cluster interface {
	// NewProducerID returns an id that nobody has had.
	NewProducerID(ctx context.Context) (int64, error)
	// PredatesLoad reports whether a producer id was given out before the last reset or load of a snapshot.
	PredatesLoad(producerID int64) bool
	// Leader returns the broker that leads a partition, or -1 if none does now. A deleted partition does not exist.
	Leader(topic string, partition int32) (broker int32, exists bool)
	WriteMarkers(
		ctx context.Context, broker int32, req *kmsg.WriteTxnMarkersRequest,
	) (*kmsg.WriteTxnMarkersResponse, error)
}

// Options are what a Coordinator needs from its broker.
type Options struct {
	config.Transactions
	CommitTimeout time.Duration
	Cluster       Cluster
	Clock         clock.Clock
	Logger        *slog.Logger
}

// Coordinator serves the transactional ids whose partitions of __transaction_state this node leads.
type Coordinator struct {
	options Options
	shards  *shard.Runtime[*machine]
}

// machine is the transactional ids of one shard.
type machine struct {
	*Options
	env          *shard.Env
	transactions map[string]transaction
	// ending holds the ids whose markers are being written. Each channel is closed when that is over.
	ending                map[string]chan struct{}
	timeoutCheck, idCheck shard.Timer
}

// New returns a coordinator that leads nothing yet.
func New(options Options) *Coordinator {
	c := &Coordinator{options: options}
	c.shards = shard.New(shard.Options[*machine]{
		New: func(env *shard.Env) *machine {
			return &machine{
				Options: &c.options, env: env, transactions: map[string]transaction{}, ending: map[string]chan struct{}{},
			}
		},
		CommitTimeout: options.CommitTimeout,
		Logger:        options.Logger,
	})
	return c
}

// Lead says how many partitions __transaction_state has, and which of them this node leads.
func (c *Coordinator) Lead(partitions int32, led map[shard.Lease]shard.Journal) {
	c.shards.Lead(partitions, led)
}

// Close waits for the coordinator's goroutines.
func (c *Coordinator) Close() { c.shards.Close() }

// do runs an event. If the id's last transaction is still ending, it waits briefly for that and runs the event again.
func (c *Coordinator) do(ctx context.Context, id string, event func(*machine) error) error {
	for {
		var m *machine
		err := c.shards.Do(ctx, id, func(current *machine) error {
			m = current
			return event(m)
		})
		if !errors.Is(err, kerr.ConcurrentTransactions) || !m.awaitEnd(ctx, id) {
			return err
		}
	}
}

// awaitEnd is called between events. It reports whether the id has no markers left to write, or soon had none.
func (m *machine) awaitEnd(ctx context.Context, id string) bool {
	var ended chan struct{}
	if err := m.env.Run(func() { ended = m.ending[id] }); err != nil || ended == nil {
		return err == nil
	}
	select {
	case <-ended:
		return true
	case <-ctx.Done():
	case <-time.After(markerPatience):
	}
	return false
}

// propose makes next the state of its id, if it can be written.
func (m *machine) propose(next transaction) {
	next.updatedAt = m.Clock.Now().UnixMilli()
	m.env.Propose(shard.Batch{Records: []shard.Record{next.record()}}, func() { m.install(next) })
}

// install sets a state, and starts what that state calls for.
func (m *machine) install(t transaction) {
	m.transactions[t.id] = t
	if t.isEnding() {
		m.writeMarkers(t)
	} else {
		delete(m.ending, t.id)
	}
	m.scheduleChecks(t)
}

// Start resumes the work that the last coordinator left.
func (m *machine) Start() {
	for _, t := range m.transactions {
		m.install(t)
	}
}
